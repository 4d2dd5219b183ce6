import { useState } from "preact/hooks";
import { api, call, type Schemas } from "../../api/client";
import { useQuery } from "../../api/query";
import type { Offender } from "../../folder/check";
import { count } from "../../format";
import { Button } from "../../ui/Button";
import { Choices } from "../../ui/Form";
import { Loaded } from "../../ui/Loaded";
import { Notice } from "../../ui/Notice";
import { type Column, Table } from "../../ui/Table";
import { Filter } from "../../ui/Tabs";
import { hasEnded, type Policy } from "../../upload/snapshot";
import type { Draft, Uploader } from "../../upload/uploader";
import { FILE_COLUMN, STUDY_COLUMN } from "./columns";
import { POLICIES } from "./wording";

const GROUPS = {
  matched: { label: "Matched", about: "These files will be linked to their studies." },
  unmatched: {
    label: "Unmatched",
    about: "No study names these files. They will be stored, and may get a suggested study.",
  },
  missing: { label: "Missing", about: "These studies name a file that is neither here nor stored already." },
  invalid: { label: "Invalid", about: "The server will not store these files." },
};

type Group = keyof typeof GROUPS;

const REASON_COLUMN: Column<Offender> = {
  heading: "Reason",
  width: "1fr",
  cell: ({ reason }) => <span class="muted">{reason}</span>,
};

/** What would happen to a chosen folder. Nothing but its paths has left the computer. */
export function Review({ uploader, draft, listVersion }: { uploader: Uploader; draft: Draft; listVersion: unknown }) {
  const { accepted, offenders, payload } = draft;
  const latest = uploader.live.latest.value;
  const unfinished = latest?.status === "uploading" && latest.createdBy === uploader.userId ? latest : undefined;
  const busy = latest && !hasEnded(latest) && !unfinished;
  const [policy, setPolicy] = useState<Policy>("skip-existing");
  const [leaveOut, setLeaveOut] = useState(false);
  const preview = useQuery(async () => {
    if (!payload) return null;
    const request = { params: { path: uploader.search }, body: { files: accepted.map(({ path }) => ({ path })) } };
    return call(api.POST("/api/projects/{p}/searches/{s}/bulkPdfUpload/preview", request));
  }, [accepted, listVersion]);
  const ready = preview.data && !busy && (leaveOut || offenders.length === 0);

  return (
    <>
      {!payload && <Notice tone="bad">{draft.obstacle}</Notice>}
      {offenders.length > 0 && (
        <section class="stack tight">
          <h3>{count(offenders.length, "file")} can't be uploaded</h3>
          <Table label="Files that can't be uploaded" columns={[FILE_COLUMN, REASON_COLUMN]} rows={offenders} boxed />
          {payload && (
            <label class="check">
              <input
                type="checkbox"
                checked={leaveOut}
                onChange={(event) => setLeaveOut(event.currentTarget.checked)}
              />
              Leave {offenders.length === 1 ? "it" : "them"} out and upload the rest
            </label>
          )}
        </section>
      )}
      <Loaded query={preview}>{(groups) => groups && <Matches preview={groups} />}</Loaded>
      {payload && !unfinished && (
        <Choices
          legend="If a file of the same name is stored already"
          name="policy"
          choices={POLICIES}
          initial={policy}
          onChange={setPolicy}
        />
      )}
      {busy && (
        <Notice tone="warn">This search is busy with another upload. Yours can start when that has ended.</Notice>
      )}
      <div class="actions end">
        {payload && offenders.length > 0 && !leaveOut && (
          <p class="grow hint">Fix the files listed above and choose the folder again, or leave them out.</p>
        )}
        <Button onClick={() => uploader.discard()}>Discard</Button>
        {payload && (
          <Button
            kind="primary"
            icon="upload"
            disabled={!ready}
            onClick={() => void uploader.send(draft, unfinished?.conflictPolicy ?? policy)}
          >
            {unfinished ? "Resume upload" : `Upload ${count(accepted.length, "file")}`}
          </Button>
        )}
      </div>
    </>
  );
}

function Matches({ preview }: { preview: Schemas["Preview"] }) {
  const [group, setGroup] = useState<Group>(preview.matched.length > 0 ? "matched" : "unmatched");
  const options = (Object.keys(GROUPS) as Group[])
    .filter((value) => value !== "invalid" || preview.invalid.length > 0)
    .map((value) => ({ value, label: GROUPS[value].label, count: preview[value].length }));
  const { label, about } = GROUPS[group];
  const rows = preview[group];
  return (
    <section class="stack tight">
      <h3 class="unseen">Preview</h3>
      <div class="row">
        <Filter label="Preview" options={options} value={group} onChange={setGroup} />
        <p class="grow hint">{rows.length > 0 ? about : `Nothing is ${group}.`}</p>
      </div>
      {rows.length > 0 && (
        <Table key={group} label={`${label} files`} columns={[FILE_COLUMN, STUDY_COLUMN]} rows={rows} boxed />
      )}
    </section>
  );
}
