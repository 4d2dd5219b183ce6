import { useState } from "preact/hooks";
import { api, call, type Schemas } from "../../api/client";
import { useQuery } from "../../api/query";
import type { Offender } from "../../folder/check";
import { count, time } from "../../format";
import { Button } from "../../ui/Button";
import { Choices } from "../../ui/Form";
import { Loaded } from "../../ui/Loaded";
import { Notice } from "../../ui/Notice";
import { type Column, Table } from "../../ui/Table";
import { Filter } from "../../ui/Tabs";
import { hasEnded, type Policy } from "../../upload/snapshot";
import type { Draft, Uploader } from "../../upload/uploader";
import { FILE_COLUMN, STUDY_COLUMN } from "./columns";
import { Plan, Reading } from "./Plan";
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

/** What would happen to a chosen folder. Nothing but its paths, sizes and hashes has left the computer. */
export function Review({ uploader, draft, listVersion }: { uploader: Uploader; draft: Draft; listVersion: unknown }) {
  const { accepted, offenders, listing } = draft;
  const latest = uploader.live.latest.value;
  const unfinished = latest?.status === "uploading" && latest.createdBy === uploader.userId ? latest : undefined;
  const busy = Boolean(latest && !hasEnded(latest) && !unfinished);
  const freeAt = latest?.status === "aborting" ? latest.cleanupNotBefore : undefined;
  const [chosen, setChosen] = useState<Policy>(draft.policy ?? "skip-existing");
  const policy = unfinished?.conflictPolicy ?? chosen;
  const [leaveOut, setLeaveOut] = useState(false);
  const ask = (body: Schemas["PreviewRequest"]) =>
    call(api.POST("/api/projects/{p}/searches/{s}/bulkPdfUpload/preview", { params: { path: uploader.search }, body }));
  // The matches need only the paths, so they are shown while the files are still being read for the plan.
  const preview = useQuery(
    async () => (listing ? ask({ files: accepted.map(({ path }) => ({ path })) }) : null),
    [accepted, listVersion],
  );
  const planning = useQuery(
    async () => (listing ? (await ask({ files: await listing.files, conflictPolicy: policy })).plan : null),
    [listing, policy === "replace-always", busy],
  );
  const plan = planning.error === undefined ? planning.data : undefined;
  const ready = preview.data && plan && !planning.loading && !busy && (leaveOut || offenders.length === 0);
  const toSend = plan?.sendFiles ?? accepted.length;
  const verb = toSend > 0 ? `Upload ${count(toSend, "file")}` : "Confirm the stored files";

  return (
    <>
      {!listing && <Notice tone="bad">{draft.obstacle}</Notice>}
      {offenders.length > 0 && (
        <section class="stack tight">
          <h3>{count(offenders.length, "file")} can't be uploaded</h3>
          <Table label="Files that can't be uploaded" columns={[FILE_COLUMN, REASON_COLUMN]} rows={offenders} boxed />
          {listing && (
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
      {listing && !unfinished && (
        <Choices
          legend="If a file of the same name is stored already"
          name="policy"
          choices={POLICIES}
          initial={policy}
          onChange={setChosen}
        />
      )}
      {listing && planning.data === undefined && planning.loading ? (
        <Reading listing={listing} />
      ) : (
        preview.error === undefined && <Loaded query={planning}>{(plan) => plan && <Plan plan={plan} />}</Loaded>
      )}
      {busy && (
        <Notice tone="warn">
          {freeAt
            ? `The server is cleaning up after a stopped upload. Yours can start shortly after ${time(freeAt)}.`
            : "This search is busy with another upload. Yours can start when that has ended."}
        </Notice>
      )}
      <div class="actions end">
        {listing && offenders.length > 0 && !leaveOut && (
          <p class="grow hint">Fix the files listed above and choose the folder again, or leave them out.</p>
        )}
        <Button onClick={() => uploader.discard()}>Discard</Button>
        {listing && (
          <Button kind="primary" icon="upload" disabled={!ready} onClick={() => void uploader.send(draft, policy)}>
            {unfinished ? "Resume upload" : verb}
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
