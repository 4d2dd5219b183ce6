import { signal } from "@preact/signals";
import { api, call, promptly, type SearchPath, searchUrl } from "../api/client";
import { hasEnded, supersedes, type Upload } from "./snapshot";

const POLL_BUSY_MS = 3_000;
const POLL_IDLE_MS = 15_000;

/** What the server last said about a search's newest upload. Events keep it quick, and polling keeps it right. */
export class Live {
  /** Undefined until the server has answered; null if the search has had no upload. */
  readonly latest = signal<Upload | null | undefined>(undefined);
  /** The last poll failed, so `latest` may be out of date. */
  readonly stale = signal(false);
  private watchers = 0;
  private events?: EventSource;
  private timer?: ReturnType<typeof setInterval>;
  private polledAt = 0;

  constructor(private readonly path: SearchPath) {}

  accept(upload: Upload): void {
    const known = this.latest.peek();
    if (!known || supersedes(upload, known)) this.latest.value = upload;
  }

  /** Follows the search until the returned function is called. */
  watch(): () => void {
    if (++this.watchers === 1) {
      this.timer = setInterval(this.tick, POLL_BUSY_MS);
      addEventListener("online", this.refresh);
      addEventListener("visibilitychange", this.refresh);
      this.refresh();
    }
    return () => {
      if (--this.watchers > 0) return;
      clearInterval(this.timer);
      removeEventListener("online", this.refresh);
      removeEventListener("visibilitychange", this.refresh);
      this.events?.close();
    };
  }

  private readonly tick = () => {
    const known = this.latest.peek();
    const busy = this.stale.peek() || (known && !hasEnded(known));
    if (busy || Date.now() - this.polledAt >= POLL_IDLE_MS) this.refresh();
  };

  private readonly refresh = () => {
    this.listen();
    void this.poll();
  };

  // A browser allows six connections to a host, so hidden tabs give theirs up and only poll.
  private listen(): void {
    if (document.hidden) {
      this.events?.close();
    } else if (!this.events || this.events.readyState === EventSource.CLOSED) {
      this.events = new EventSource(searchUrl(this.path, "events"));
      this.events.addEventListener("upload", ({ data }: MessageEvent<string>) =>
        this.accept(JSON.parse(data) as Upload),
      );
    }
  }

  private async poll(): Promise<void> {
    this.polledAt = Date.now();
    try {
      const params = { path: this.path, query: { limit: 1 } };
      const { items } = await call(
        api.GET("/api/projects/{p}/searches/{s}/bulkPdfUpload/history", { params, signal: promptly() }),
      );
      if (items[0]) this.accept(items[0]);
      else this.latest.value ??= null;
      this.stale.value = false;
    } catch {
      this.stale.value = true;
    }
  }
}

const bySearch = new Map<string, Live>();

export function liveOf(path: SearchPath): Live {
  const live = bySearch.get(path.s) ?? new Live(path);
  bySearch.set(path.s, live);
  return live;
}
