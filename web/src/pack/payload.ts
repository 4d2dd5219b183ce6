import { signal } from "@preact/signals";
import type { Entry } from "../folder/read";
import { Jobs } from "./jobs";
import type { Packed } from "./pack";
import { packedSize } from "./zip";

/** The page's handle on one upload's files, which a worker packs. Packing starts at once. */
export class Payload {
  readonly size: number;
  readonly hashedBytes = signal(0);
  readonly packed: Promise<Packed>;
  /** A file could not be read, so the folder has to be chosen again. */
  broken = false;
  private readonly jobs = new Jobs();

  constructor(entries: Entry[]) {
    this.size = packedSize(entries);
    this.packed = this.jobs.run({ entries }, (bytes) => (this.hashedBytes.value = bytes));
    this.packed.catch(() => (this.broken = true)); // whoever sends it reports the failure
  }

  /** Reads a part from disk and hashes it. The browser refuses to read a file that has changed since it was chosen. */
  digest(part: Blob): Promise<string> {
    return this.jobs.run<string>({ part }).catch((cause: unknown) => {
      this.broken = true;
      throw new Error("A file was changed, moved or deleted after you chose the folder.", { cause });
    });
  }

  dispose(): void {
    this.jobs.dispose();
  }
}
