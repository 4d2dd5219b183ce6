import type { QueuedAbort } from "./outbox";
import { hasEnded, isAborted, type Upload } from "./snapshot";
import type { Step, Trouble } from "./uploader";

/** The one thing that is true of a search's upload just now. */
export type Situation =
  | Exclude<Step, { kind: "idle" }>
  | { kind: "none" }
  | { kind: "stopping"; how: QueuedAbort["how"] }
  | { kind: "following" | "ended"; upload: Upload };

/** Weighs what this page is doing, what it has yet to tell the server, and what the server last said. */
export function situationOf(step: Step, queued: QueuedAbort | undefined, latest: Upload | null | undefined): Situation {
  if (step.kind !== "idle") return step;
  // A queued abort is only a wish: once the server says that the upload has moved on, that is what is shown.
  if (queued && (latest?.id !== queued.uploadId || latest.status === "uploading")) {
    return { kind: "stopping", how: queued.how };
  }
  if (!latest) return { kind: "none" };
  return { kind: hasEnded(latest) ? "ended" : "following", upload: latest };
}

/** Why this page stopped, unless that no longer matters: the upload went through after all, or another followed it. */
export function troubleIn(situation: Situation, trouble: Trouble | undefined): string | undefined {
  if (!trouble?.uploadId || !("upload" in situation)) return trouble?.reason;
  return situation.upload.id === trouble.uploadId && isAborted(situation.upload) ? trouble.reason : undefined;
}
