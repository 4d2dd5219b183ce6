import { useEffect } from "preact/hooks";
import { api, call, type SearchPath, searchUrl } from "../../api/client";
import { useQuery } from "../../api/query";
import { bytes, count } from "../../format";
import { searchLink } from "../../shell/links";
import { DownloadLink } from "../../ui/Button";
import { FactList } from "../../ui/FactList";
import { LoadedPage } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { liveOf } from "../../upload/live";
import { BATCHES, UploadRoutes } from "../../upload/routes";
import { type Batch, hasEnded, type Upload } from "../../upload/snapshot";
import { trailTo, useSearch } from "../search/useSearch";
import { Outcomes } from "./Outcomes";
import { Following } from "./Progress";
import { Result } from "./Result";
import { folderStatus, POLICIES } from "./wording";

/** A folder that took several uploads, with what became of each of its files. */
export function BatchPage({ path, b }: { path: SearchPath; b: string }) {
  const live = liveOf(path);
  useEffect(() => live.watch(), [live]);
  const latest = live.latest.value;
  const place = useSearch(path);
  const query = useQuery(() => new UploadRoutes(path).batch(b), [latest?.id, latest && hasEnded(latest)]);
  return (
    <LoadedPage query={place}>
      {({ project, search }) => (
        <LoadedPage query={query}>
          {(batch) => (
            <Page
              title="Combined report"
              trail={[...trailTo(project), { label: search.name, href: searchLink(path) }]}
              actions={
                <DownloadLink href={searchUrl(path, `bulkPdfUpload/batches/${b}/report`)}>Download CSV</DownloadLink>
              }
            >
              <Summary batch={batch} latest={latest} />
              <Outcomes
                key={JSON.stringify(batch.counts)}
                counts={batch.counts}
                load={(query) => call(api.GET(`${BATCHES}/{b}/outcomes`, { params: { path: { ...path, b }, query } }))}
              />
            </Page>
          )}
        </LoadedPage>
      )}
    </LoadedPage>
  );
}

function Summary({ batch, latest }: { batch: Batch; latest: Upload | null | undefined }) {
  const { lastUpload, plan } = batch;
  // An ending is shown only with the batch that knows of it.
  const upload = latest && latest.id === lastUpload?.id && !hasEnded(latest) ? latest : lastUpload;
  const facts = {
    "Uploaded by": lastUpload?.createdByName,
    Uploads: `${batch.doneUploads} of ${plan.uploads} complete`,
    Sent: bytes(batch.doneBytes),
    Unchanged: plan.unchangedFiles > 0 && `${count(plan.unchangedFiles, "file")}, not sent again`,
    "On a name clash": POLICIES[batch.conflictPolicy].label,
  };
  return (
    <section class="card stack">
      <h2 aria-live="polite">{upload ? folderStatus(upload, batch).headline : "No upload has begun"}</h2>
      {upload && (hasEnded(upload) ? <Result upload={upload} batch={batch} /> : <Following upload={upload} />)}
      <FactList facts={facts} />
    </section>
  );
}
