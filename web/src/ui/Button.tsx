import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../api/client";
import { Icon, type IconName } from "./Icon";
import { toast } from "./toast";

interface ButtonProps {
  kind?: "primary" | "plain" | "quiet" | "danger";
  icon?: IconName;
  /** The name for screen readers, where the text is absent or doesn't say enough. */
  label?: string;
  submit?: boolean;
  disabled?: boolean;
  /** Ignores presses but, unlike `disabled`, keeps the keyboard's focus. */
  busy?: boolean;
  onClick?: () => void;
  children?: ComponentChildren;
}

export function Button({ kind = "plain", icon, label, submit, disabled, busy, onClick, children }: ButtonProps) {
  return (
    <button
      type={submit ? "submit" : "button"}
      class={`button ${kind}${children ? "" : " icon-only"}`}
      aria-label={label}
      title={children ? undefined : label}
      disabled={disabled}
      aria-disabled={busy ? true : undefined}
      onClick={(event) => (busy ? event.preventDefault() : onClick?.())}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** A button that calls the server. It is busy until the answer, and a failure is shown as a toast. */
export function ActionButton({ action, ...props }: ButtonProps & { action: () => unknown }) {
  const [busy, setBusy] = useState(false);
  const run = () => {
    setBusy(true);
    void Promise.resolve(action())
      .catch((error: unknown) => toast(messageOf(error), "bad"))
      .finally(() => setBusy(false));
  };
  return <Button {...props} busy={busy || props.busy} onClick={run} />;
}

export function DownloadLink({ href, children }: { href: string; children: ComponentChildren }) {
  return (
    <a class="button plain" href={href} download>
      <Icon name="download" />
      {children}
    </a>
  );
}
