// The columns that a preview and a report share.

import type { Schemas } from "../../api/client";
import { sentence } from "../../format";
import type { Column } from "../../ui/Table";
import { titleOf } from "../search/study";

type Row = Schemas["PreviewRow"];

export const FILE_COLUMN: Column<{ path: string }> = { heading: "File", width: "1fr", cell: ({ path }) => path };

export const STUDY_COLUMN: Column<Row> = {
  heading: "Study",
  width: "1fr",
  cell: ({ studies, detail }) => (
    <div class="muted">
      {studies.map((study) => (
        <p key={study.id}>{titleOf(study)}</p>
      ))}
      {detail ? <p class="hint">{sentence(detail)}</p> : studies.length === 0 && "None"}
    </div>
  ),
};
