import { api, call, type SearchPath } from "../../api/client";
import { usePages } from "../../api/query";
import { bytes, count, dateTime } from "../../format";
import { uploadLink } from "../../shell/links";
import { Empty } from "../../ui/Empty";
import { Badge } from "../../ui/Notice";
import { type Column, PagedTable } from "../../ui/Table";
import { liveOf } from "../../upload/live";
import type { Upload } from "../../upload/snapshot";
import { STATUSES } from "../upload/wording";

export function History({ path }: { path: SearchPath }) {
  const latest = liveOf(path).latest.value;
  const uploads = usePages(
    (cursor) =>
      call(api.GET("/api/projects/{p}/searches/{s}/bulkPdfUpload/history", { params: { path, query: { cursor } } })),
    [latest?.id, latest?.status],
  );
  const columns: Column<Upload>[] = [
    {
      heading: "Started",
      width: "1fr",
      cell: ({ id, createdAt, batchStep = 1 }) => (
        <>
          <a href={uploadLink(path, id)}>{dateTime(createdAt)}</a>
          {batchStep > 1 && <span class="hint">Upload {batchStep} of its folder</span>}
        </>
      ),
    },
    {
      heading: "Status",
      width: "1fr",
      cell: ({ status }) => <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>,
    },
    {
      heading: "Contents",
      width: "1fr",
      cell: ({ counts, sizeBytes }) => (counts?.total ? `${count(counts.total, "file")}, ` : "") + bytes(sizeBytes),
    },
    { heading: "By", width: "1fr", cell: ({ createdByName }) => <span class="muted">{createdByName}</span> },
  ];
  return (
    <PagedTable
      label="Uploads"
      columns={columns}
      pages={uploads}
      empty={<Empty icon="upload" title="No uploads yet" />}
    />
  );
}
