// Cancels and abandons that the server doesn't have yet. They are kept across reloads until it does.

import { signal } from "@preact/signals";
import { isTransient, messageOf, newId, type SearchPath } from "../api/client";
import { UploadRoutes } from "./routes";

// A key for each upload, so that two tabs never overwrite each other's.
const KEY_PREFIX = "intake.abort.v1.";
const RESEND_MS = 5_000;

export interface QueuedAbort {
  how: "abandon" | "cancel";
  commandId: string;
  userId: string;
  search: SearchPath;
  uploadId: string;
}

/** The signed-in user's queued aborts. */
export const queuedAborts = signal<QueuedAbort[]>([]);
/** The last cancel that the server turned down. */
export const refusedCancel = signal<{ uploadId: string; reason: string } | undefined>(undefined);

const sending = new Set<string>();

/** Sends what an earlier visit left, and keeps trying until the returned function is called. */
export function openOutbox(userId: string): () => void {
  queuedAborts.value = stored().filter((abort) => abort.userId === userId);
  const timer = setInterval(flush, RESEND_MS);
  addEventListener("online", flush);
  flush();
  return () => {
    clearInterval(timer);
    removeEventListener("online", flush);
  };
}

export function queueAbort(wanted: Omit<QueuedAbort, "commandId">): void {
  const abort = { ...wanted, commandId: newId() };
  queuedAborts.value = [...except(abort.uploadId), abort];
  withStorage((storage) => storage.setItem(KEY_PREFIX + abort.uploadId, JSON.stringify(abort)));
  flush();
}

function flush(): void {
  for (const abort of queuedAborts.peek()) if (!sending.has(abort.uploadId)) void send(abort);
}

async function send({ how, commandId, search, uploadId }: QueuedAbort): Promise<void> {
  const routes = new UploadRoutes(search);
  sending.add(uploadId);
  try {
    // After a time away, anything may have become of the upload: ask first.
    if (how === "cancel" || (await routes.get(uploadId)).status === "uploading") {
      await routes.abort(uploadId, how, commandId);
    }
  } catch (error) {
    if (isTransient(error)) return;
    if (how === "cancel") refusedCancel.value = { uploadId, reason: messageOf(error) };
  } finally {
    sending.delete(uploadId);
  }
  queuedAborts.value = except(uploadId);
  withStorage((storage) => storage.removeItem(KEY_PREFIX + uploadId));
}

function except(uploadId: string): QueuedAbort[] {
  return queuedAborts.peek().filter((abort) => abort.uploadId !== uploadId);
}

function stored(): QueuedAbort[] {
  const read = (storage: Storage) =>
    Object.entries<string>(storage)
      .filter(([key]) => key.startsWith(KEY_PREFIX))
      .map(([, json]) => JSON.parse(json) as QueuedAbort);
  return withStorage(read) ?? [];
}

// Storage can be blocked or full. The abort then lasts as long as the page, and after that the lease ends the upload.
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
