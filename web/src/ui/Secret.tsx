import { useState } from "preact/hooks";
import { Button } from "./Button";
import { Notice } from "./Notice";

/** A dialog's content for something that is shown only once. */
export function Secret({ label, secret, onClose }: { label: string; secret: string; onClose: () => void }) {
  const [copied, setCopied] = useState(false);
  const copy = () => void navigator.clipboard.writeText(secret).then(() => setCopied(true));
  return (
    <div class="stack">
      <Notice tone="warn">Copy it now: it is not shown again.</Notice>
      <input class="secret" aria-label={label} readOnly value={secret} ref={selectAll} />
      <div class="actions end">
        {isSecureContext && (
          <Button icon={copied ? "check" : undefined} onClick={copy}>
            {copied ? "Copied" : "Copy"}
          </Button>
        )}
        <Button kind="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </div>
  );
}

function selectAll(input: HTMLInputElement | null): void {
  input?.focus();
  input?.select();
}
