import { api, call, type Schemas } from "../../api/client";
import { usePages } from "../../api/query";
import { dateTime, number, percent } from "../../format";
import { searchLink } from "../../shell/links";
import { navigate } from "../../shell/router";
import { ProgressBar } from "../../ui/Bar";
import { Button } from "../../ui/Button";
import { useDialog } from "../../ui/Dialog";
import { Empty } from "../../ui/Empty";
import { type Column, PagedTable } from "../../ui/Table";
import { NameDialog } from "../naming";
import { ProjectFrame } from "./ProjectFrame";

const COLUMNS: Column<Schemas["Search"]>[] = [
  {
    heading: "Search",
    width: "1fr",
    cell: ({ id, projectId, name }) => <a href={searchLink({ p: projectId, s: id })}>{name}</a>,
  },
  {
    heading: "Studies with a PDF",
    width: "1fr",
    cell: ({ studies, studiesWithPdf }) =>
      studies === 0 ? (
        <span class="muted">No studies yet</span>
      ) : (
        <div class="coverage">
          <ProgressBar label="Studies with a PDF" tone="good" done={studiesWithPdf} total={studies} />
          {number(studiesWithPdf)} of {number(studies)} ({percent(studiesWithPdf, studies)}%)
        </div>
      ),
  },
  { heading: "Created", width: "11rem", cell: ({ createdAt }) => <span class="muted">{dateTime(createdAt)}</span> },
];

export function SearchesPage({ p }: { p: string }) {
  const path = { p };
  const searches = usePages(
    (cursor) => call(api.GET("/api/projects/{p}/searches", { params: { path, query: { cursor } } })),
    [p],
  );
  const [dialog, open] = useDialog();
  const create = async (name: string) => {
    const search = await call(api.POST("/api/projects/{p}/searches", { params: { path }, body: { name } }));
    navigate(searchLink({ p, s: search.id }));
  };
  const ask = () => open((close) => <NameDialog title="New search" submit="Create" save={create} onClose={close} />);
  return (
    <ProjectFrame p={p}>
      {({ role }) => (
        <>
          <div class="row">
            <p class="grow muted">A search is one list of studies, with its PDFs.</p>
            {role === "designer" && (
              <Button kind="primary" icon="plus" onClick={ask}>
                New search
              </Button>
            )}
          </div>
          <PagedTable
            label="Searches"
            columns={COLUMNS}
            pages={searches}
            empty={<Empty icon="list" title="No searches yet" />}
          />
          {dialog}
        </>
      )}
    </ProjectFrame>
  );
}
