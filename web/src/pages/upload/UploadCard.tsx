import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { pickedFolder } from "../../folder/read";
import { bytes, count, dateTime, time } from "../../format";
import { batchLink, uploadLink } from "../../shell/links";
import { ProgressBar } from "../../ui/Bar";
import { Button } from "../../ui/Button";
import { pickFiles } from "../../ui/DropZone";
import { Headline, type HeadlineProps } from "../../ui/Headline";
import { Notice } from "../../ui/Notice";
import { refusedCancel } from "../../upload/outbox";
import type { Run } from "../../upload/run";
import { type Situation, troubleIn } from "../../upload/situation";
import { type Batch, hasEnded, hasReport, isRetryable, type Upload } from "../../upload/snapshot";
import { type Draft, type Sequel, sequelTo, type Uploader } from "../../upload/uploader";
import { Following, Sending, WholeFolder } from "./Progress";
import { Result } from "./Result";
import { Review } from "./Review";
import { useBatch } from "./useBatch";
import { explainSetback, folderStatus, STATUSES } from "./wording";

interface CardProps {
  uploader: Uploader;
  situation: Exclude<Situation, { kind: "none" }>;
  canUpload: boolean;
  /** Changes when the study list does, so that a preview is made again. */
  listVersion: unknown;
}

interface View extends HeadlineProps {
  body?: ComponentChildren;
}

export function chooseFolder(uploader: Uploader, sequel?: Sequel): void {
  pickFiles({ webkitdirectory: true }, (files) => void uploader.choose(pickedFolder(files), sequel));
}

/** The search's upload, from a chosen folder to its result. Its heading is read out whenever it changes. */
export function UploadCard(props: CardProps) {
  const { uploader, situation } = props;
  const followed = useBatch(uploader.search, "upload" in situation ? situation.upload : undefined);
  const running = situation.kind === "sending" ? situation.run.batch.value : undefined;
  const batch = running && running.plan.uploads > 1 ? running : followed;
  const { body, ...head } = viewOf(props, batch);
  const trouble = troubleIn(situation, uploader.trouble.value);
  const refused = refusedCancel.value;
  const tooLate = "upload" in situation && refused?.uploadId === situation.upload.id;

  // A step takes away the button that led to it, and the focus must not be left nowhere.
  const heading = useRef<HTMLHeadingElement>(null);
  const shown = useRef<Situation["kind"] | undefined>(undefined);
  useEffect(() => {
    const moved = shown.current !== undefined || situation.kind === "checking" || situation.kind === "review";
    shown.current = situation.kind;
    if (moved && document.activeElement === document.body) heading.current?.focus({ preventScroll: true });
    if (situation.kind === "sending") heading.current?.scrollIntoView({ block: "nearest" });
  }, [situation.kind]);

  return (
    <section class="card stack" aria-label="Upload">
      <Headline {...head} headingRef={heading} />
      {trouble && <Notice tone="bad">{trouble}</Notice>}
      {tooLate && <Notice tone="warn">It was not cancelled. {refused.reason}</Notice>}
      {(situation.kind === "following" ||
        batch === undefined ||
        (situation.kind === "sending" && situation.run.waiting.value)) &&
        uploader.live.stale.value && (
          <Notice tone="warn">The server can't be reached, so this may be out of date. Retrying.</Notice>
        )}
      <WholeFolder.Provider value={batch}>{body}</WholeFolder.Provider>
    </section>
  );
}

function viewOf({ uploader, situation, canUpload, listVersion }: CardProps, batch: Batch | null | undefined): View {
  switch (situation.kind) {
    case "checking": {
      const body = <ProgressBar label="Checking files" done={situation.done} total={situation.total} />;
      return { headline: "Checking the folder", tone: "info", icon: "folder", body };
    }
    case "review":
      return {
        headline: "Review before uploading",
        tone: "info",
        icon: "folder",
        about: `${describe(situation.draft)} · no file has been sent`,
        actions: (
          <Button
            onClick={() => chooseFolder(uploader, { retryOf: situation.draft.retryOf, policy: situation.draft.policy })}
          >
            Choose again
          </Button>
        ),
        body: <Review uploader={uploader} draft={situation.draft} listVersion={listVersion} />,
      };
    case "sending":
      return sending(uploader, situation.draft, situation.run);
    case "stopping":
      return {
        headline: situation.how === "cancel" ? "Cancelling" : "Upload interrupted",
        tone: "warn",
        about: "This page has stopped sending. It will tell the server as soon as it can, even after a reload.",
      };
    case "following":
      return following(uploader, situation.upload, batch, canUpload);
    case "ended":
      return ended(uploader, situation.upload, batch, canUpload);
  }
}

function sending(uploader: Uploader, draft: Draft, run: Run): View {
  const sender = run.sender.value;
  const latest = uploader.live.latest.value;
  const about = `${describe(draft)} · keep this tab open`;
  const waiting = run.waiting.value;
  const setback = (sender && !waiting ? sender : run).setback.value;
  const actions = (
    <Button onClick={() => uploader.cancel()}>{waiting ? "Stop after this upload" : "Cancel upload"}</Button>
  );
  if (waiting && latest && !setback) {
    const upload = hasEnded(latest) ? ({ ...latest, status: "finalizing" } as const) : latest;
    return { ...STATUSES[upload.status], about, actions, body: <Following upload={upload} /> };
  }
  const lost = setback?.kind === "network" || setback?.kind === "stalled";
  const working = !sender || sender.phase.value === "packing" ? "Packing the folder" : "Uploading";
  return {
    headline: lost ? "Connection lost, retrying" : setback ? "Retrying" : working,
    tone: setback ? "warn" : "info",
    about,
    actions,
    body: (
      <>
        {!waiting && (sender ? <Sending sender={sender} /> : <ProgressBar label="Starting" />)}
        {setback && <Notice tone="warn">{explainSetback(setback, latest?.partRequestMaxSeconds ?? 0)}</Notice>}
      </>
    ),
  };
}

function following(uploader: Uploader, upload: Upload, batch: Batch | null | undefined, canUpload: boolean): View {
  const view = { ...STATUSES[upload.status], body: <Following upload={upload} /> };
  const started = `Started by ${upload.createdByName}, ${dateTime(upload.createdAt)}`;
  if (upload.status === "aborting") return { ...view, about: started };
  if (upload.status !== "uploading") {
    const more = batch && upload.batchStep !== batch.plan.uploads;
    const rest = more ? "this page is not sending the rest of the folder" : "it goes on if you close this page";
    return { ...view, about: `${started} · ${rest}` };
  }

  const resumable = canUpload && upload.createdBy === uploader.userId;
  const deadline = upload.leaseExpiresAt ? ` by ${time(upload.leaseExpiresAt)}` : "";
  return {
    ...view,
    about: resumable
      ? `This page is not sending it. Choose the same folder${deadline}, and only the rest is sent.`
      : `${started}. It is abandoned unless the sender is heard from${deadline}.`,
    actions: canUpload && (
      <>
        <Button onClick={() => uploader.cancel()}>Cancel upload</Button>
        {resumable && (
          <Button kind="primary" icon="folder" onClick={() => chooseFolder(uploader)}>
            Choose the same folder
          </Button>
        )}
      </>
    ),
  };
}

function ended(uploader: Uploader, upload: Upload, batch: Batch | null | undefined, canUpload: boolean): View {
  // Only its batch can say whether a complete upload was the folder's last, or an infected one its first.
  if (batch === undefined && (upload.status === "complete" || upload.status === "infected")) {
    return { headline: "Fetching the result", tone: "info", body: <ProgressBar label="Fetching the result" /> };
  }
  const goOn = () => {
    if (!uploader.goOn(upload)) chooseFolder(uploader, sequelTo(upload));
  };
  const unfinished = batch?.status === "open" && upload.status === "complete";
  const report = batch ? batchLink(uploader.search, batch.id) : uploadLink(uploader.search, upload.id);
  const by = `${upload.createdByName} · ${dateTime(upload.completedAt ?? upload.createdAt)}`;
  return {
    ...folderStatus(upload, batch),
    about: unfinished ? `${by} · upload the same folder, and only the rest is sent` : by,
    actions: (
      <>
        {(hasReport(upload) || Boolean(batch?.doneUploads)) && (
          <a class="button plain" href={report}>
            View report
          </a>
        )}
        {canUpload && (unfinished || isRetryable(upload)) && (
          <Button kind="primary" onClick={goOn}>
            {unfinished ? "Go on" : "Retry"}
          </Button>
        )}
      </>
    ),
    body: <Result upload={upload} batch={batch} />,
  };
}

function describe({ name, accepted, listing }: Draft): string {
  return [name, count(accepted.length, "PDF"), listing && bytes(listing.size)].filter(Boolean).join(" · ");
}
