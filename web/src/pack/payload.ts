import { signal } from "@preact/signals";
import type { Entry } from "../folder/read";
import type { Packed } from "./pack";
import type { Job, Reply } from "./worker";
import { packedSize } from "./zip";

/** The page's handle on a folder that a worker packs. Packing starts at once, while the user reads the preview. */
export class Payload {
  readonly size: number;
  readonly hashedBytes = signal(0);
  readonly packed: Promise<Packed>;
  /** A file could not be read, so the folder has to be chosen again. */
  broken = false;
  private readonly worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });

  constructor(entries: Entry[]) {
    this.size = packedSize(entries);
    this.packed = this.run({ entries });
    this.packed.catch(() => undefined); // whoever sends it reports the failure
  }

  /** Reads a part from disk and hashes it. The browser refuses to read a file that has changed since it was chosen. */
  digest(part: Blob): Promise<string> {
    return this.run<string>({ part }).catch((cause: unknown) => {
      this.broken = true;
      throw new Error("A file was changed, moved or deleted after you chose the folder.", { cause });
    });
  }

  dispose(): void {
    this.worker.terminate();
  }

  private run<T>(job: Job): Promise<T> {
    return new Promise((resolve, reject) => {
      const { port1, port2 } = new MessageChannel();
      this.worker.onerror = () => reject(new Error("Part of this page could not be loaded. Reload it."));
      port1.onmessage = ({ data }: MessageEvent<Reply<T>>) => {
        if ("hashed" in data) {
          this.hashedBytes.value = data.hashed;
          return;
        }
        port1.close();
        if ("result" in data) resolve(data.result);
        else reject(new Error(data.error));
      };
      this.worker.postMessage(job, [port2]);
    });
  }
}
