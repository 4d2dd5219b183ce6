import type { ComponentChildren } from "preact";
import { Icon } from "./Icon";

export type Tone = "neutral" | "info" | "good" | "warn" | "bad";

export function Notice({
  tone,
  action,
  children,
}: {
  tone: Tone;
  action?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon name={tone === "good" ? "ok" : tone === "warn" || tone === "bad" ? "alert" : "info"} />
      <div class="grow">{children}</div>
      {action}
    </div>
  );
}

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}
