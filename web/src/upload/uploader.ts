import { signal } from "@preact/signals";
import { messageOf, type SearchPath } from "../api/client";
import { type Checked, checkFolder } from "../folder/check";
import type { Folder } from "../folder/read";
import { bytes, count, number } from "../format";
import { Payload } from "../pack/payload";
import { packedSize } from "../pack/zip";
import { warnOnLeaving } from "./leaving";
import { type Live, liveOf } from "./live";
import { queueAbort } from "./outbox";
import { Sender } from "./sender";
import type { Policy, Upload } from "./snapshot";

const MAX_PAYLOAD_BYTES = 2 ** 30;
const MAX_FILES = 10_000;

/** A checked folder that waits for the user's word. It has a payload, or the reason why it can't be sent. */
export type Draft = Checked & { retryOf?: string } & ({ payload: Payload } | { payload?: never; obstacle: string });

/** What this page is doing about a search's upload. When it is idle, the server's snapshot is the whole story. */
export type Step =
  | { kind: "idle" }
  | { kind: "checking"; done: number; total: number }
  | { kind: "review"; draft: Draft }
  | { kind: "sending"; draft: Draft; sender: Sender };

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
  private lastSent?: { draft: Draft; sender: Sender };
  private payload?: Payload;
  private choices = 0;

  constructor(
    readonly search: SearchPath,
    readonly userId: string,
  ) {
    this.live = liveOf(search);
  }

  async choose(reading: Folder | Promise<Folder>, retryOf?: string): Promise<void> {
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
      const outlook = obstacle ? { obstacle } : { payload: (this.payload = new Payload(checked.accepted)) };
      show({ kind: "review", draft: { ...checked, ...outlook, retryOf } });
    } catch (error) {
      show({ kind: "idle" });
      this.trouble.value = { reason: `The folder could not be read: ${messageOf(error)}` };
    }
  }

  /** Forgets the chosen folder. */
  discard(): void {
    this.choices++;
    this.payload?.dispose();
    this.payload = this.lastSent = this.trouble.value = undefined;
    this.step.value = { kind: "idle" };
  }

  async send(draft: Draft, policy: Policy): Promise<void> {
    const { payload, retryOf } = draft;
    if (!payload) return;
    const sender = new Sender({ search: this.search, userId: this.userId, payload, policy, retryOf });
    const step = { kind: "sending", draft, sender } as const;
    this.trouble.value = undefined;
    this.step.value = this.lastSent = step;
    const stopWarning = warnOnLeaving();
    let next: Step = { kind: "idle" };
    try {
      await sender.run();
    } catch (error) {
      this.trouble.value = { reason: messageOf(error), uploadId: sender.uploadId };
      if (sender.uploadId) this.abort("abandon", sender.uploadId);
      else next = { kind: "review", draft };
    }
    stopWarning();
    if (this.step.peek() === step) this.step.value = next;
  }

  /** Stops this page's send, or else cancels the search's live upload. */
  cancel(): void {
    const step = this.step.peek();
    const uploadId = step.kind === "sending" ? step.sender.uploadId : this.live.latest.peek()?.id;
    if (uploadId) this.abort("cancel", uploadId);
    if (step.kind !== "sending") return;
    step.sender.stop();
    this.step.value = uploadId ? { kind: "idle" } : { kind: "review", draft: step.draft };
  }

  /** Sends an ended upload's files again. It gives false if this page doesn't hold them. */
  retry(upload: Upload): boolean {
    const last = this.lastSent;
    if (last?.sender.uploadId !== upload.id || last.sender.order.payload.broken) return false;
    void this.send({ ...last.draft, retryOf: upload.id }, upload.conflictPolicy);
    return true;
  }

  private abort(how: "abandon" | "cancel", uploadId: string): void {
    queueAbort({ how, uploadId, search: this.search, userId: this.userId });
  }
}

function obstacleTo({ accepted }: Checked): string | undefined {
  const size = packedSize(accepted);
  const split = "Split the folder, keeping the same subfolders, and upload one half after the other.";
  if (accepted.length === 0) return "There is no PDF here that can be uploaded.";
  if (accepted.length > MAX_FILES) {
    return `This is ${count(accepted.length, "file")}, and one upload takes ${number(MAX_FILES)}. ${split}`;
  }
  if (size > MAX_PAYLOAD_BYTES) return `This is over the ${bytes(MAX_PAYLOAD_BYTES)} that one upload takes. ${split}`;
  return undefined;
}

const uploaders = new Map<string, Uploader>();

export function uploaderOf(search: SearchPath, userId: string): Uploader {
  const key = `${userId} ${search.s}`;
  const uploader = uploaders.get(key) ?? new Uploader(search, userId);
  uploaders.set(key, uploader);
  return uploader;
}
