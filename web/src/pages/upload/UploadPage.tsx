import { useEffect } from "preact/hooks";
import { api, call, type SearchPath, searchUrl } from "../../api/client";
import { useQuery } from "../../api/query";
import { bytes, dateTime } from "../../format";
import { batchLink, searchLink, uploadLink } from "../../shell/links";
import { DownloadLink } from "../../ui/Button";
import { FactList } from "../../ui/FactList";
import { LoadedPage } from "../../ui/Loaded";
import { Notice } from "../../ui/Notice";
import { Page } from "../../ui/Page";
import { liveOf } from "../../upload/live";
import { UploadRoutes } from "../../upload/routes";
import { hasEnded, hasReport, type Upload } from "../../upload/snapshot";
import { Jobs } from "../Jobs";
import { trailTo, useSearch } from "../search/useSearch";
import { Outcomes } from "./Outcomes";
import { Following } from "./Progress";
import { Result } from "./Result";
import { useBatch } from "./useBatch";
import { POLICIES, STATUSES } from "./wording";

const OUTCOMES = "/api/projects/{p}/searches/{s}/bulkPdfUpload/uploads/{u}/outcomes";

/** One upload, with what became of each of its files. */
export function UploadPage({ path, u }: { path: SearchPath; u: string }) {
  const live = liveOf(path);
  useEffect(() => live.watch(), [live]);
  const latest = live.latest.value;
  const place = useSearch(path);
  const fetched = useQuery(() => new UploadRoutes(path).get(u), [u, latest?.id]);
  const query = latest?.id === u ? { ...fetched, data: latest } : fetched;
  const batch = useBatch(path, query.data);
  return (
    <LoadedPage query={place}>
      {({ project, search }) => (
        <LoadedPage query={query}>
          {(upload) => (
            <Page
              title={`Upload of ${dateTime(upload.createdAt)}`}
              trail={[...trailTo(project), { label: search.name, href: searchLink(path) }]}
              actions={
                hasReport(upload) && (
                  <DownloadLink href={searchUrl(path, `bulkPdfUpload/${u}/report`)}>Download CSV</DownloadLink>
                )
              }
            >
              {batch && (
                <Notice tone="info">
                  This is upload {upload.batchStep} of {batch.plan.uploads} for one folder.{" "}
                  <a href={batchLink(path, batch.id)}>View the combined report</a>
                </Notice>
              )}
              <section class="card stack">
                <h2 aria-live="polite">{STATUSES[upload.status].headline}</h2>
                {hasEnded(upload) ? <Result upload={upload} /> : <Following upload={upload} />}
                <Facts path={path} upload={upload} />
              </section>
              {hasReport(upload) && (
                <Outcomes
                  counts={upload.counts}
                  load={(query) => call(api.GET(OUTCOMES, { params: { path: { ...path, u }, query } }))}
                />
              )}
              <Jobs of={upload} />
            </Page>
          )}
        </LoadedPage>
      )}
    </LoadedPage>
  );
}

function Facts({ path, upload }: { path: SearchPath; upload: Upload }) {
  const facts = {
    "Uploaded by": upload.createdByName,
    Ended: upload.completedAt && dateTime(upload.completedAt),
    Size: bytes(upload.sizeBytes),
    "On a name clash": POLICIES[upload.conflictPolicy].label,
    Scanner: upload.scanner,
    "SHA-256": <code>{upload.sha256}</code>,
    "Retry of": upload.retryOf && <a href={uploadLink(path, upload.retryOf)}>an earlier upload</a>,
  };
  return <FactList facts={facts} />;
}
