import { useState } from "preact/hooks";
import { api, call, type Schemas } from "../api/client";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Field, Form } from "../ui/Form";
import { Notice } from "../ui/Notice";

/** Asks what a token is for, makes it, and shows its secret for the only time. */
export function NewTokenDialog({ user, onClose }: { user: Schemas["User"]; onClose: () => void }) {
  const [secret, setSecret] = useState<string>();
  const issue = async (field: (name: string) => string) => {
    setSecret((await call(api.POST("/api/tokens", { body: { name: field("name"), userId: user.id } }))).secret);
  };
  return (
    <Dialog title={`New token for ${user.name}`} onClose={onClose}>
      {secret ? (
        <Secret secret={secret} onClose={onClose} />
      ) : (
        <Form submit="Create token" onSubmit={issue} onCancel={onClose}>
          <Field
            label="What is it for?"
            name="name"
            initial="Signing in"
            hint="A token signs in here, and works with the command line and the API."
          />
        </Form>
      )}
    </Dialog>
  );
}

function Secret({ secret, onClose }: { secret: string; onClose: () => void }) {
  const [copied, setCopied] = useState(false);
  const copy = () => void navigator.clipboard.writeText(secret).then(() => setCopied(true));
  return (
    <div class="stack">
      <Notice tone="warn">Copy it now: it is not shown again.</Notice>
      <input class="secret" aria-label="Token" readOnly value={secret} ref={selectAll} />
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
