import { api, call, promptly, type Schemas } from "../api/client";
import { usePages, usePolling } from "../api/query";
import { count, exactTime } from "../format";
import { currentUser } from "../shell/session";
import { Badge } from "../ui/Notice";
import { type Column, PagedTable } from "../ui/Table";

const COLUMNS: Column<Schemas["Job"]>[] = [
  { heading: "Job", width: "2fr", cell: ({ id, kind }) => <a href={`/riverui/jobs/${id}`}>{kind}</a> },
  {
    heading: "State",
    width: "2fr",
    cell: ({ state, failures }) => (
      <div class="actions">
        <Badge tone={state === "completed" ? "good" : "neutral"}>{state}</Badge>
        {failures > 0 && <Badge tone="warn">{count(failures, "failure")}</Badge>}
      </div>
    ),
  },
  { heading: "Created", width: "12rem", cell: ({ createdAt }) => <span class="muted">{exactTime(createdAt)}</span> },
];

interface Props {
  of: { id: string; status: string };
}

/** For operators: the jobs of an upload, a document or a transfer, each a link into River UI. */
export function Jobs(props: Props) {
  return currentUser().operator ? <JobList {...props} /> : null;
}

function JobList({ of: { id, status } }: Props) {
  const jobs = usePages(
    () => call(api.GET("/api/jobs", { params: { query: { subjectId: id } }, signal: promptly() })),
    [id, status],
  );
  usePolling(jobs, false);
  const empty = <p class="muted">None. A job is forgotten a day after it has succeeded.</p>;
  return (
    <>
      <h2>Jobs</h2>
      <PagedTable label="Jobs" columns={COLUMNS} pages={jobs} empty={empty} />
    </>
  );
}
