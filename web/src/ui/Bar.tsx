import type { ComponentChildren } from "preact";
import { number, percent } from "../format";
import type { Tone } from "./Notice";

/** How far a piece of work has got. Without a total, it only shows that work is going on. */
export function ProgressBar({
  label,
  done,
  total,
  tone = "info",
}: {
  label: string;
  done?: number;
  total?: number;
  tone?: Tone;
}) {
  const value = total ? percent(done ?? 0, total) : undefined;
  return (
    <div class="bar" role="progressbar" aria-label={label} aria-valuenow={value}>
      <span class={value === undefined ? `${tone} endless` : tone} style={{ width: `${value ?? 30}%` }} />
    </div>
  );
}

export interface Share {
  label: string;
  count: number;
  tone: Tone;
}

/** A whole, split into its shares. The legend says in words what the bar shows. */
export function Shares({ shares, children }: { shares: Share[]; children?: ComponentChildren }) {
  const shown = shares.filter(({ count }) => count > 0);
  return (
    <div class="shares">
      <div class="bar">
        {shown.map(({ label, count, tone }) => (
          <span key={label} class={tone} style={{ flexGrow: String(count) }} />
        ))}
      </div>
      <ul class="legend">
        {shown.map(({ label, count, tone }) => (
          <li key={label} class={tone}>
            <strong>{number(count)}</strong> {label}
          </li>
        ))}
        {children && <li class="remark">{children}</li>}
      </ul>
    </div>
  );
}
