import type { ComponentChildren } from "preact";
import { Icon, type IconName } from "./Icon";

/** Stands in for a list that has nothing in it, and says what would fill it. */
export function Empty({ icon, title, children }: { icon: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <span class="emblem">
        <Icon name={icon} />
      </span>
      <p class="lead">{title}</p>
      {children && <div class="muted">{children}</div>}
    </div>
  );
}
