// Runs packing and hashing off the page's thread. Each job answers on the port that came with it.

import type { Entry } from "../folder/read";
import { digest, list, pack } from "./pack";

export type Job = { list: Entry[] } | { entries: Entry[] } | { part: Blob };
export type Reply<T> = { hashed: number } | { result: T } | { error: string };

const PROGRESS_EVERY_MS = 100;

addEventListener("message", ({ data: job, ports: [port] }: MessageEvent<Job>) => {
  const reply = (message: Reply<unknown>) => port?.postMessage(message);
  let reportedAt = 0;
  const onHashed = (hashed: number) => {
    if (performance.now() - reportedAt < PROGRESS_EVERY_MS) return;
    reportedAt = performance.now();
    reply({ hashed });
  };
  work(job, onHashed).then(
    (result) => reply({ result }),
    (error: unknown) => reply({ error: (error as Error).message }),
  );
});

function work(job: Job, onHashed: (bytes: number) => void): Promise<unknown> {
  if ("part" in job) return digest(job.part);
  return "list" in job ? list(job.list, onHashed) : pack(job.entries, onHashed);
}
