// Questions about the server's snapshot of an upload.

import type { Schemas } from "../api/client";

export type Upload = Schemas["Upload"];
export type Batch = Schemas["Batch"];
export type Policy = Upload["conflictPolicy"];

/** Whether the upload has ended and freed its search. */
export function hasEnded({ status }: Upload): boolean {
  return ["complete", "failed", "infected", "abandoned", "cancelled"].includes(status);
}

export function isAborted({ status }: Upload): boolean {
  return ["aborting", "abandoned", "cancelled"].includes(status);
}

export function hasReport({ status }: Upload): boolean {
  return ["complete", "failed", "infected"].includes(status);
}

export function isRetryable({ status }: Upload): boolean {
  return ["failed", "abandoned", "cancelled"].includes(status);
}

/** Whether `next` is news to someone who has `known`. Answers, events and polls arrive in any order. */
export function supersedes(next: Upload, known: Upload): boolean {
  return next.id === known.id
    ? next.revision > known.revision
    : Date.parse(next.createdAt) >= Date.parse(known.createdAt);
}

export function partBounds({ partSize, sizeBytes }: Upload, part: number): [start: number, end: number] {
  return [(part - 1) * partSize, Math.min(part * partSize, sizeBytes)];
}

export function verifiedBytes(upload: Upload): number {
  return upload.verifiedParts.map((part) => partBounds(upload, part)).reduce((n, [start, end]) => n + end - start, 0);
}
