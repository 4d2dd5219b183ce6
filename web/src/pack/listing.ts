import { signal } from "@preact/signals";
import type { Schemas } from "../api/client";
import type { Entry } from "../folder/read";
import { Jobs } from "./jobs";

/** A folder's files with their hashes, by which the server tells what it lacks. Reading starts at once. */
export class Listing {
  readonly size: number;
  readonly hashedBytes = signal(0);
  readonly files: Promise<Schemas["BatchFile"][]>;
  private readonly jobs = new Jobs();

  constructor(private readonly entries: Entry[]) {
    this.size = entries.reduce((n, { file }) => n + file.size, 0);
    this.files = this.jobs
      .run<Schemas["BatchFile"][]>({ list: entries }, (bytes) => (this.hashedBytes.value = bytes))
      .finally(() => this.dispose());
    this.files.catch(() => undefined); // the review reports the failure
  }

  /** The files that the server has asked for. */
  pick(paths: string[]): Entry[] {
    const wanted = new Set(paths);
    return this.entries.filter(({ path }) => wanted.has(path));
  }

  dispose(): void {
    this.jobs.dispose();
  }
}
