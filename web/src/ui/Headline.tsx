import type { ComponentChildren, RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Icon, type IconName } from "./Icon";
import type { Tone } from "./Notice";

const TONE_ICONS = { neutral: "close", info: "upload", good: "check", warn: "alert", bad: "alert" } as const;

export interface HeadlineProps {
  headline: string;
  tone: Tone;
  icon?: IconName;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  headingRef?: RefObject<HTMLHeadingElement | null>;
}

/** The top of a card that says how something stands. Its heading is read out whenever it changes. */
export function Headline({ headline, tone, icon = TONE_ICONS[tone], about, actions, headingRef }: HeadlineProps) {
  const own = useRef<HTMLHeadingElement>(null);
  const heading = headingRef ?? own;
  // An action can take its own button away, and the focus must not be left nowhere.
  const acted = useRef(false);
  useEffect(() => {
    if (!acted.current || document.activeElement !== document.body) return;
    acted.current = false;
    heading.current?.focus({ preventScroll: true });
  });
  return (
    <div class="row">
      <span class={`emblem ${tone}`}>
        <Icon name={icon} />
      </span>
      <div class="grow">
        <h2 ref={heading} tabIndex={-1} aria-live="polite">
          {headline}
        </h2>
        {about && <p class="hint">{about}</p>}
      </div>
      <div class="actions" onClick={() => (acted.current = true)}>
        {actions}
      </div>
    </div>
  );
}
