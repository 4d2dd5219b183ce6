import { api, call, type Schemas } from "../../api/client";
import { allPages, useQuery } from "../../api/query";
import { type Document, DOCUMENTS } from "../../documents/send";
import { documentLink } from "../../shell/links";
import { navigate } from "../../shell/router";
import { Button } from "../../ui/Button";
import { Dialog, FormDialog } from "../../ui/Dialog";
import { Choices, Field, Form } from "../../ui/Form";
import { Loaded } from "../../ui/Loaded";
import { toast } from "../../ui/toast";

type Action = Schemas["DocumentReview"]["action"];

const ACTIONS: Record<Action, { label: string; about: string }> = {
  rescan: { label: "Scan it again", about: "It becomes usable only if the scanner now finds it clean." },
  reject: { label: "Reject it", about: "It stays on record, and can never be opened." },
};

interface Props {
  document: Document;
  onClose: () => void;
}

const pathOf = ({ projectId, id }: Document) => ({ path: { p: projectId, id } });

export function ReviewDialog({ document, onDone, onClose }: Props & { onDone: () => void }) {
  // A refusal means that the document has changed too, so it is loaded again either way.
  const review = (field: (name: string) => string) => {
    const body = { action: field("action") as Action, reason: field("reason") };
    return call(api.POST(`${DOCUMENTS}/{id}/review`, { params: pathOf(document), body })).finally(onDone);
  };
  return (
    <FormDialog title="Review this document" submit="Confirm" onSubmit={review} onClose={onClose}>
      <Choices legend="What should happen" name="action" choices={ACTIONS} initial="rescan" />
      <Field label="Reason" name="reason" maxLength={1000} hint="It goes into the custody record." />
    </FormDialog>
  );
}

export function CopyDialog({ document, onClose }: Props) {
  const targets = useQuery(async () => {
    const all = await allPages((cursor) => call(api.GET("/api/projects", { params: { query: { cursor } } })));
    return all
      .filter(({ id, role }) => id !== document.projectId && role === "designer")
      .map(({ id, name }) => ({ value: id, label: name }));
  }, []);
  const copy = async (field: (name: string) => string) => {
    const body = { projectId: field("project") };
    const made = await call(api.POST(`${DOCUMENTS}/{id}/copy`, { params: pathOf(document), body }));
    navigate(documentLink(made.projectId, made.id));
    toast(`Copied “${made.filename}”.`);
  };
  return (
    <Dialog title="Copy to another project" onClose={onClose}>
      <Loaded query={targets}>
        {(options) =>
          options.length > 0 ? (
            <Form submit="Copy" onSubmit={copy} onCancel={onClose}>
              <Field label="Project" name="project" options={options} hint="Both custody records will show the copy." />
            </Form>
          ) : (
            <div class="row">
              <p class="grow muted">There is no other project that you can add documents to.</p>
              <Button onClick={onClose}>Close</Button>
            </div>
          )
        }
      </Loaded>
    </Dialog>
  );
}
