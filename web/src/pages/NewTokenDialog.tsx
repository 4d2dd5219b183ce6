import { useState } from "preact/hooks";
import { api, call, type Schemas } from "../api/client";
import { Dialog } from "../ui/Dialog";
import { Field, Form } from "../ui/Form";
import { Secret } from "../ui/Secret";

const DAY_SECONDS = 86_400;
const LIFETIMES = [
  { value: "0", label: "Never" },
  { value: "1", label: "In a day" },
  { value: "30", label: "In 30 days" },
  { value: "90", label: "In 90 days" },
  { value: "365", label: "In a year" },
];

/** Asks what a token is for, makes it, and shows its secret for the only time. */
export function NewTokenDialog({ user, onClose }: { user: Schemas["User"]; onClose: () => void }) {
  const [secret, setSecret] = useState<string>();
  const issue = async (field: (name: string) => string) => {
    const body = { name: field("name"), userId: user.id, lifetimeSeconds: Number(field("days")) * DAY_SECONDS };
    setSecret((await call(api.POST("/api/tokens", { body }))).secret);
  };
  return (
    <Dialog title={`New token for ${user.name}`} onClose={onClose}>
      {secret ? (
        <Secret label="Token" secret={secret} onClose={onClose} />
      ) : (
        <Form submit="Create token" onSubmit={issue} onCancel={onClose}>
          <Field
            label="What is it for?"
            name="name"
            initial="Signing in"
            hint="A token signs in here, and works with the command line and the API."
          />
          <Field label="Expires" name="days" options={LIFETIMES} initial="0" />
        </Form>
      )}
    </Dialog>
  );
}
