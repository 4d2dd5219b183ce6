// Sends one part to the object store. It uses XMLHttpRequest because fetch can't report upload progress.

/** A request that has moved no bytes for this long is cut off. After sleep, one can hang without any error. */
const STALL_MS = 45_000;

export type PartFaultKind = "network" | "stalled" | "timeout" | "expired" | "refused";

/** A failed try at a part. Another try, with a fresh signature, may succeed. */
export class PartFault extends Error {
  constructor(readonly kind: PartFaultKind) {
    super(kind);
  }
}

export interface Put {
  url: string;
  headers: Record<string, string>;
  body: Blob;
  /** When the signature lapses, by this computer's clock. It limits when the request may start. */
  expiresAt: number;
  /** How long the request may last once it has started. */
  maxMs: number;
  stop: AbortSignal;
  onProgress: (sent: number) => void;
}

/** Resolves to the part's ETag. */
export function putPart({ url, headers, body, expiresAt, maxMs, stop, onProgress }: Put): Promise<string> {
  return new Promise((resolve, reject) => {
    stop.throwIfAborted();
    const request = new XMLHttpRequest();
    const cutOff = (reason: Error) => {
      reject(reason);
      request.abort();
    };
    const onStop = () => cutOff(stop.reason as Error);
    const watchForStall = () => setTimeout(() => cutOff(new PartFault("stalled")), STALL_MS);
    const limit = setTimeout(() => cutOff(new PartFault("timeout")), maxMs);
    let stall = watchForStall();
    let startedAt: number | undefined;

    request.upload.onprogress = ({ loaded }) => {
      if (loaded === 0) return;
      startedAt ??= Date.now();
      clearTimeout(stall);
      stall = watchForStall();
      onProgress(loaded);
    };
    request.onload = () => {
      const etag = request.getResponseHeader("ETag");
      if (request.status !== 200) reject(new PartFault(/expired/i.test(request.responseText) ? "expired" : "refused"));
      else if (etag) resolve(etag);
      else reject(new Error("The file store hides its ETag header. Ask the operator to expose it in the CORS rules."));
    };
    // Some stores refuse without CORS headers, which looks like a dead network. The clock tells the two apart.
    request.onerror = () => reject(new PartFault((startedAt ?? Date.now()) > expiresAt ? "expired" : "network"));
    request.onloadend = () => {
      clearTimeout(limit);
      clearTimeout(stall);
      stop.removeEventListener("abort", onStop);
    };

    stop.addEventListener("abort", onStop);
    request.open("PUT", url);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.send(body);
  });
}
