import { signal } from "@preact/signals";
import { Icon } from "./Icon";

const SHOWN_MS = 6_000;
const current = signal<{ text: string; tone: "good" | "bad" } | undefined>(undefined);

/** Says how an action went. Good news goes away by itself; bad news stays until it is closed. */
export function toast(text: string, tone: "good" | "bad" = "good"): void {
  const shown = (current.value = { text, tone });
  if (tone === "bad") return;
  setTimeout(() => {
    if (current.peek() === shown) current.value = undefined;
  }, SHOWN_MS);
}

export function Toasts() {
  const shown = current.value;
  return (
    <div class="toasts" aria-live="polite">
      {shown && (
        <p class={`toast ${shown.tone}`}>
          <Icon name={shown.tone === "good" ? "ok" : "alert"} />
          <span>{shown.text}</span>
          <button class="button quiet icon-only" aria-label="Close message" onClick={() => (current.value = undefined)}>
            <Icon name="close" />
          </button>
        </p>
      )}
    </div>
  );
}
