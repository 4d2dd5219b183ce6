import { signal } from "@preact/signals";
import { messageOf, type SearchPath } from "../api/client";
import { type Checked, checkFolder } from "../folder/check";
import type { Folder } from "../folder/read";
import { count, number } from "../format";
import { Listing } from "../pack/listing";
import { warnOnLeaving } from "./leaving";
import { type Live, liveOf } from "./live";
import { queueAbort } from "./outbox";
import { GaveUp } from "./retry";
import { Run } from "./run";
import { isRetryable, type Policy, type Upload } from "./snapshot";

const MAX_FILES = 100_000;

/** The upload that a folder was chosen to go on from. */
export interface Sequel {
  retryOf?: string;
  policy?: Policy;
}

/** A checked folder that waits for the user's word. It has a listing, or the reason why it can't be sent. */
export type Draft = Checked & Sequel & ({ listing: Listing } | { listing?: never; obstacle: string });

export function sequelTo(upload: Upload): Sequel {
  return { retryOf: isRetryable(upload) ? upload.id : undefined, policy: upload.conflictPolicy };
}

/** What this page is doing about a search's upload. When it is idle, the server's snapshot is the whole story. */
export type Step =
  | { kind: "idle" }
  | { kind: "checking"; done: number; total: number }
  | { kind: "review"; draft: Draft }
  | { kind: "sending"; draft: Draft; run: Run; before: Step };

export interface Trouble {
  reason: string;
  uploadId?: string;
}

/** Takes a search from a chosen folder to a finished send. It outlives the search's page, so users can look around. */
export class Uploader {
  readonly step = signal<Step>({ kind: "idle" });
  /** Why this page stopped, and which upload it then gave up on. */
  readonly trouble = signal<Trouble | undefined>(undefined);
  readonly live: Live;
  private lastSent?: { draft: Draft; run: Run };
  private listing?: Listing;
  private choices = 0;

  constructor(
    readonly search: SearchPath,
    readonly userId: string,
  ) {
    this.live = liveOf(search);
  }

  async choose(reading: Folder | Promise<Folder>, sequel?: Sequel): Promise<void> {
    this.discard();
    const choice = this.choices;
    const show = (step: Step) => {
      if (choice === this.choices) this.step.value = step;
    };
    show({ kind: "checking", done: 0, total: 0 });
    try {
      const checked = await checkFolder(await reading, (done, total) => {
        if (done % 50 === 1) show({ kind: "checking", done, total });
      });
      if (choice !== this.choices) return;
      const obstacle = obstacleTo(checked);
      const outlook = obstacle ? { obstacle } : { listing: (this.listing = new Listing(checked.accepted)) };
      show({ kind: "review", draft: { ...checked, ...outlook, ...sequel } });
    } catch (error) {
      show({ kind: "idle" });
      this.trouble.value = { reason: `The folder could not be read: ${messageOf(error)}` };
    }
  }

  /** Forgets the chosen folder. */
  discard(): void {
    this.choices++;
    this.listing?.dispose();
    this.listing = this.lastSent = this.trouble.value = undefined;
    this.step.value = { kind: "idle" };
  }

  async send(draft: Draft, policy: Policy): Promise<void> {
    const { listing, retryOf } = draft;
    if (!listing) return;
    const run = new Run({ search: this.search, userId: this.userId, listing, policy, retryOf });
    const reviewed = this.step.peek().kind === "review";
    const before: Step = reviewed ? { kind: "review", draft: { ...draft, policy } } : { kind: "idle" };
    const step = { kind: "sending", draft, run, before } as const;
    this.trouble.value = undefined;
    this.step.value = this.lastSent = step;
    const stopWarning = warnOnLeaving();
    let next: Step = { kind: "idle" };
    try {
      await run.run();
    } catch (error) {
      this.trouble.value = troubleOf(run, error);
      if (run.unfinishedId) this.abort("abandon", run.unfinishedId);
      if (!run.begun) next = before;
    }
    stopWarning();
    if (this.step.peek() === step) this.step.value = next;
  }

  /** Stops this page's run, or else cancels the search's live upload. One that the server is at work on goes on. */
  cancel(): void {
    const step = this.step.peek();
    const uploadId = step.kind === "sending" ? step.run.unfinishedId : this.live.latest.peek()?.id;
    if (uploadId) this.abort("cancel", uploadId);
    if (step.kind !== "sending") return;
    step.run.stop();
    this.step.value = step.run.begun ? { kind: "idle" } : step.before;
  }

  /** Goes on with the folder of an ended upload. It gives false if this page doesn't hold its files. */
  goOn(upload: Upload): boolean {
    const last = this.lastSent;
    if (!last || last.run.batch.peek()?.id !== upload.batchId) return false;
    if (last.run.sender.peek()?.order.payload.broken) return false;
    void this.send({ ...last.draft, ...sequelTo(upload) }, upload.conflictPolicy);
    return true;
  }

  private abort(how: "abandon" | "cancel", uploadId: string): void {
    queueAbort({ how, uploadId, search: this.search, userId: this.userId });
  }
}

function troubleOf(run: Run, error: unknown): Trouble | undefined {
  // Between uploads nothing is lost, and there may be nothing left to send. The server's word on the folder will tell.
  if (run.waiting.peek() && error instanceof GaveUp) return undefined;
  const [reason, uploadId] = [messageOf(error), run.unfinishedId];
  // The card may go on to show someone else's upload, whose result says nothing of this folder.
  return { reason: run.begun && !uploadId ? `The rest of your folder was not sent. ${reason}` : reason, uploadId };
}

function obstacleTo({ accepted }: Checked): string | undefined {
  if (accepted.length === 0) return "There is no PDF here that can be uploaded.";
  if (accepted.length > MAX_FILES) {
    const split = "Split the folder, keeping the same subfolders, and upload one half after the other.";
    return `This is ${count(accepted.length, "file")}, and a folder may have ${number(MAX_FILES)}. ${split}`;
  }
  return undefined;
}

const uploaders = new Map<string, Uploader>();

export function uploaderOf(search: SearchPath, userId: string): Uploader {
  const key = `${userId} ${search.s}`;
  const uploader = uploaders.get(key) ?? new Uploader(search, userId);
  uploaders.set(key, uploader);
  return uploader;
}
