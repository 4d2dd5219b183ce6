import { Icon } from "./Icon";

/** A row of stages, with the earlier ones ticked. */
export function Steps({ label, steps, current }: { label: string; steps: string[]; current: number }) {
  return (
    <ol class="steps" aria-label={label}>
      {steps.map((name, i) => (
        <li key={name} class={i < current ? "done" : undefined} aria-current={i === current ? "step" : undefined}>
          <span class="mark" aria-hidden="true">
            {i < current ? <Icon name="check" /> : i + 1}
          </span>
          <span class="name">{name}</span>
          {i < current && <span class="unseen">(done)</span>}
        </li>
      ))}
    </ol>
  );
}
