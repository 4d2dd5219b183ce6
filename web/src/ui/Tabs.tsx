import { useId } from "preact/hooks";
import { number } from "../format";
import { currentPath } from "../shell/router";
import type { Link } from "./Page";

/** Links to the sections of one thing, each with an address of its own. */
export function Tabs({ label, tabs }: { label: string; tabs: Link[] }) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ label, href }) => (
        <a key={href} href={href} aria-current={href === currentPath.value ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}

interface FilterProps<T> {
  label: string;
  options: { value: T; label: string; count?: number }[];
  value: T;
  onChange: (value: T) => void;
}

/** Chooses which rows a table shows. */
export function Filter<T>({ label, options, value, onChange }: FilterProps<T>) {
  const name = useId();
  return (
    <div class="filter" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.label}>
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          {option.label} {option.count !== undefined && <span class="tally">{number(option.count)}</span>}
        </label>
      ))}
    </div>
  );
}
