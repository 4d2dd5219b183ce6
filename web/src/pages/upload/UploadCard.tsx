import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { pickedFolder } from "../../folder/read";
import { bytes, count, dateTime, time } from "../../format";
import { uploadLink } from "../../shell/links";
import { ProgressBar } from "../../ui/Bar";
import { Button } from "../../ui/Button";
import { pickFiles } from "../../ui/DropZone";
import { Headline, type HeadlineProps } from "../../ui/Headline";
import { Notice } from "../../ui/Notice";
import { refusedCancel } from "../../upload/outbox";
import type { Sender } from "../../upload/sender";
import { type Situation, troubleIn } from "../../upload/situation";
import { hasReport, isRetryable, type Upload } from "../../upload/snapshot";
import type { Draft, Uploader } from "../../upload/uploader";
import { Following, Sending } from "./Progress";
import { Result } from "./Result";
import { Review } from "./Review";
import { STATUSES } from "./wording";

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

export function chooseFolder(uploader: Uploader, retryOf?: string): void {
  pickFiles({ webkitdirectory: true }, (files) => void uploader.choose(pickedFolder(files), retryOf));
}

/** The search's upload, from a chosen folder to its result. Its heading is read out whenever it changes. */
export function UploadCard(props: CardProps) {
  const { uploader, situation } = props;
  const { body, ...head } = viewOf(props);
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
      {situation.kind === "following" && uploader.live.stale.value && (
        <Notice tone="warn">The server can't be reached, so this may be out of date. Retrying.</Notice>
      )}
      {body}
    </section>
  );
}

function viewOf({ uploader, situation, canUpload, listVersion }: CardProps): View {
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
        actions: <Button onClick={() => chooseFolder(uploader, situation.draft.retryOf)}>Choose again</Button>,
        body: <Review uploader={uploader} draft={situation.draft} listVersion={listVersion} />,
      };
    case "sending":
      return sending(uploader, situation.draft, situation.sender);
    case "stopping":
      return {
        headline: situation.how === "cancel" ? "Cancelling" : "Upload interrupted",
        tone: "warn",
        about: "This page has stopped sending. It will tell the server as soon as it can, even after a reload.",
      };
    case "following":
      return following(uploader, situation.upload, canUpload);
    case "ended":
      return ended(uploader, situation.upload, canUpload);
  }
}

function sending(uploader: Uploader, draft: Draft, sender: Sender): View {
  const setback = sender.setback.value;
  const latest = uploader.live.latest.value;
  const lost = setback?.kind === "network" || setback?.kind === "stalled";
  const working = sender.phase.value === "packing" ? "Packing the folder" : "Uploading";
  return {
    headline: lost ? "Connection lost, retrying" : setback ? "Retrying" : working,
    tone: setback ? "warn" : "info",
    about: `${describe(draft)} · keep this tab open`,
    actions: <Button onClick={() => uploader.cancel()}>Cancel upload</Button>,
    body: <Sending sender={sender} upload={latest ?? undefined} />,
  };
}

function following(uploader: Uploader, upload: Upload, canUpload: boolean): View {
  const view = { ...STATUSES[upload.status], body: <Following upload={upload} /> };
  const started = `Started by ${upload.createdByName}, ${dateTime(upload.createdAt)}`;
  if (upload.status === "aborting") return { ...view, about: started };
  if (upload.status !== "uploading") return { ...view, about: `${started} · it goes on if you close this page` };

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

function ended(uploader: Uploader, upload: Upload, canUpload: boolean): View {
  const retry = () => {
    if (!uploader.retry(upload)) chooseFolder(uploader, upload.id);
  };
  return {
    ...STATUSES[upload.status],
    about: `${upload.createdByName} · ${dateTime(upload.completedAt ?? upload.createdAt)}`,
    actions: (
      <>
        {hasReport(upload) && (
          <a class="button plain" href={uploadLink(uploader.search, upload.id)}>
            View report
          </a>
        )}
        {canUpload && isRetryable(upload) && (
          <Button kind="primary" onClick={retry}>
            Retry
          </Button>
        )}
      </>
    ),
    body: <Result upload={upload} />,
  };
}

function describe({ name, accepted, payload }: Draft): string {
  return [name, count(accepted.length, "PDF"), payload && bytes(payload.size)].filter(Boolean).join(" · ");
}
