import type { Job, Reply } from "./worker";

/** A worker, as the page sees it. */
export class Jobs {
  private readonly worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });

  run<T>(job: Job, onHashed?: (bytes: number) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      const { port1, port2 } = new MessageChannel();
      this.worker.onerror = () => reject(new Error("Part of this page could not be loaded. Reload it."));
      port1.onmessage = ({ data }: MessageEvent<Reply<T>>) => {
        if ("hashed" in data) {
          onHashed?.(data.hashed);
          return;
        }
        port1.close();
        if ("result" in data) resolve(data.result);
        else reject(new Error(data.error));
      };
      this.worker.postMessage(job, [port2]);
    });
  }

  dispose(): void {
    this.worker.terminate();
  }
}
