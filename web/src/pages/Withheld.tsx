// What an audit has found damaged, wherever it is shown.

import { api, call, type Schemas } from "../api/client";
import { usePages } from "../api/query";
import { dateTime, sentence } from "../format";
import { documentLink, searchLink, transferLink } from "../shell/links";
import { Badge, Notice } from "../ui/Notice";
import { type Column, Table } from "../ui/Table";

export type Damage = Schemas["Damage"];

const KINDS = { pdf: "PDF", document: "Document", bag: "Bag" };
const FAULTS = { changed: "Changed", missing: "Missing", infected: "Malware found" };

export const HOW_TO_MEND = "Upload a sound copy to mend one, or have the operator restore it from a backup.";

function linkOf({ projectId: p = "", searchId, documentId, transferId = "" }: Damage): string {
  if (searchId) return searchLink({ p, s: searchId });
  return documentId ? documentLink(p, documentId) : transferLink(transferId);
}

export const DAMAGE_COLUMNS: Column<Damage>[] = [
  {
    heading: "File",
    width: "1fr",
    cell: (damage) => (
      <>
        <a href={linkOf(damage)}>
          <bdi>{damage.name}</bdi>
        </a>
        <span class="hint">
          {KINDS[damage.kind]} · found {dateTime(damage.foundAt)}
        </span>
      </>
    ),
  },
  {
    heading: "What is wrong",
    width: "1fr",
    cell: ({ fault, detail }) => (
      <>
        <Badge tone="bad">{FAULTS[fault]}</Badge>
        <span class="hint">{sentence(detail)}</span>
      </>
    ),
  },
];

/** A project's withheld files. It shows nothing while there are none. */
export function Withheld({ p }: { p: string }) {
  const damage = usePages(
    (cursor) => call(api.GET("/api/projects/{p}/damage", { params: { path: { p }, query: { cursor } } })),
    [p],
  );
  if (!damage.data?.length) return null;
  return (
    <>
      <Notice tone="bad">These files are damaged, and so are withheld. {HOW_TO_MEND}</Notice>
      <Table label="Withheld files" columns={DAMAGE_COLUMNS} rows={damage.data} onMore={damage.loadMore} boxed />
    </>
  );
}
