// The calls that carry a folder. Every snapshot that they bring back, in a refusal too, goes to the live state.

import { api, call, promptly, Refusal, type Schemas, type SearchPath } from "../api/client";
import { liveOf } from "./live";
import { localExpiry } from "./put";
import type { Batch, Upload } from "./snapshot";

const UPLOADS = "/api/projects/{p}/searches/{s}/bulkPdfUpload/uploads";
export const BATCHES = "/api/projects/{p}/searches/{s}/bulkPdfUpload/batches";

export class UploadRoutes {
  constructor(
    private readonly search: SearchPath,
    private readonly stop?: AbortSignal,
  ) {}

  /** Has no time limit, since the list can be megabytes on a slow link. */
  openBatch(body: Schemas["NewBatch"]): Promise<Batch> {
    return this.heeding(call(api.POST(BATCHES, { ...this.at({}), signal: this.stop, body })));
  }

  batch(b: string): Promise<Batch> {
    return call(api.GET(`${BATCHES}/{b}`, this.at({ b })));
  }

  start(body: Schemas["NewUpload"], retryOf?: string): Promise<Upload> {
    return this.snapshot(
      retryOf
        ? api.POST(`${UPLOADS}/{u}/retry`, { ...this.at({ u: retryOf }), body })
        : api.POST(UPLOADS, { ...this.at({}), body }),
    );
  }

  get(u: string): Promise<Upload> {
    return this.snapshot(api.GET(`${UPLOADS}/{u}`, this.at({ u })));
  }

  /** Signs a part, and gives the expiry by this computer's clock. */
  async sign(u: string, n: number, sha256: string) {
    const askedAt = Date.now();
    const request = api.POST(`${UPLOADS}/{u}/parts/{n}/signature`, { ...this.at({ u, n }), body: { sha256 } });
    const signed = await this.heeding(call(request));
    liveOf(this.search).accept(signed.upload);
    const expiresAt = localExpiry(signed.expiresAt, askedAt, (await request).response);
    return { url: signed.url, headers: signed.requiredHeaders, expiresAt };
  }

  acknowledge(u: string, n: number, etag: string): Promise<Upload> {
    return this.snapshot(api.POST(`${UPLOADS}/{u}/parts/{n}/completed`, { ...this.at({ u, n }), body: { etag } }));
  }

  heartbeat(u: string): Promise<Upload> {
    return this.snapshot(api.POST(`${UPLOADS}/{u}/heartbeat`, this.at({ u })));
  }

  complete(u: string): Promise<Upload> {
    return this.snapshot(api.POST(`${UPLOADS}/{u}/complete`, this.at({ u })));
  }

  abort(u: string, how: "abandon" | "cancel", commandId: string): Promise<Upload> {
    return this.snapshot(api.POST(`${UPLOADS}/{u}/${how}`, { ...this.at({ u }), body: { commandId } }));
  }

  private at<P>(rest: P) {
    return { params: { path: { ...this.search, ...rest } }, signal: promptly(this.stop) };
  }

  private async snapshot(request: Parameters<typeof call<Upload>>[0]): Promise<Upload> {
    const upload = await this.heeding(call(request));
    liveOf(this.search).accept(upload);
    return upload;
  }

  private heeding<T>(answer: Promise<T>): Promise<T> {
    return answer.catch((error: unknown) => {
      if (error instanceof Refusal && error.problem.upload) liveOf(this.search).accept(error.problem.upload);
      throw error;
    });
  }
}
