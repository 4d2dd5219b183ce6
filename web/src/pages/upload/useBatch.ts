import { useEffect } from "preact/hooks";
import { isTransient, type SearchPath } from "../../api/client";
import { useQuery } from "../../api/query";
import { UploadRoutes } from "../../upload/routes";
import { type Batch, hasEnded, type Upload } from "../../upload/snapshot";

const RETRY_MS = 3_000;

/** An upload's batch, once that is known to be as new as the upload. Null if the upload is all there is to its folder. */
export function useBatch(path: SearchPath, upload: Upload | undefined): Batch | null | undefined {
  const batchId = upload?.batchId;
  const asOf = upload && `${upload.id} ${String(hasEnded(upload))}`;
  const { data, error, reload } = useQuery(
    async () => ({ asOf, batch: batchId ? await new UploadRoutes(path).batch(batchId) : undefined }),
    [asOf],
  );
  useEffect(() => {
    const timer = isTransient(error) ? setTimeout(reload, RETRY_MS) : undefined;
    return () => clearTimeout(timer);
  }, [error]);
  if (!batchId) return null;
  if (!data?.batch || data.asOf !== asOf) return undefined;
  return data.batch.plan.uploads > 1 ? data.batch : null;
}
