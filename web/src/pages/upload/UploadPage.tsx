import { useEffect, useState } from "preact/hooks";
import { api, call, type Schemas, type SearchPath, searchUrl } from "../../api/client";
import { usePages, useQuery } from "../../api/query";
import { bytes, dateTime } from "../../format";
import { searchLink, uploadLink } from "../../shell/links";
import { DownloadLink } from "../../ui/Button";
import { Empty } from "../../ui/Empty";
import { FactList } from "../../ui/FactList";
import { LoadedPage } from "../../ui/Loaded";
import { Badge } from "../../ui/Notice";
import { Page } from "../../ui/Page";
import { type Column, PagedTable } from "../../ui/Table";
import { Filter } from "../../ui/Tabs";
import { liveOf } from "../../upload/live";
import { UploadRoutes } from "../../upload/routes";
import { hasEnded, hasReport, type Upload } from "../../upload/snapshot";
import { trailTo, useSearch } from "../search/useSearch";
import { FILE_COLUMN, STUDY_COLUMN } from "./columns";
import { Following } from "./Progress";
import { Result } from "./Result";
import { type Outcome, OUTCOMES, POLICIES, STATUSES } from "./wording";

const COLUMNS: Column<Schemas["ReportRow"]>[] = [
  FILE_COLUMN,
  {
    heading: "Outcome",
    width: "6.5rem",
    cell: ({ outcome }) => <Badge tone={OUTCOMES[outcome].tone}>{OUTCOMES[outcome].label}</Badge>,
  },
  STUDY_COLUMN,
];

/** One upload, with what became of each of its files. */
export function UploadPage({ path, u }: { path: SearchPath; u: string }) {
  const live = liveOf(path);
  useEffect(() => live.watch(), [live]);
  const latest = live.latest.value;
  const place = useSearch(path);
  const fetched = useQuery(() => new UploadRoutes(path).get(u), [u, latest?.id]);
  const query = latest?.id === u ? { ...fetched, data: latest } : fetched;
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
              <section class="card stack">
                <h2 aria-live="polite">{STATUSES[upload.status].headline}</h2>
                {hasEnded(upload) ? <Result upload={upload} /> : <Following upload={upload} />}
                <Facts path={path} upload={upload} />
              </section>
              {hasReport(upload) && <Outcomes path={path} upload={upload} />}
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

function Outcomes({ path, upload: { id, counts } }: { path: SearchPath; upload: Upload }) {
  const [outcome, setOutcome] = useState<Outcome>();
  const rows = usePages(
    (cursor) => {
      const params = { path: { ...path, u: id }, query: { outcome, cursor, limit: 500 } };
      return call(api.GET("/api/projects/{p}/searches/{s}/bulkPdfUpload/uploads/{u}/outcomes", { params }));
    },
    [id, outcome],
  );
  const options = (Object.keys(OUTCOMES) as Outcome[])
    .map((value) => ({ value, label: OUTCOMES[value].label, count: counts?.[value] ?? 0 }))
    .filter(({ count }) => count > 0);
  return (
    <>
      <div class="row">
        <Filter
          label="Outcome"
          options={[{ value: undefined, label: "All" }, ...options]}
          value={outcome}
          onChange={setOutcome}
        />
        {outcome && <p class="grow hint">{OUTCOMES[outcome].about}</p>}
      </div>
      <PagedTable
        label="Outcomes"
        columns={COLUMNS}
        pages={rows}
        empty={<Empty icon="file" title="No file was reached" />}
      />
    </>
  );
}
