import { api, call, type Schemas, type SearchPath } from "../../api/client";
import { allPages, useQuery } from "../../api/query";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form } from "../../ui/Form";
import { Loaded } from "../../ui/Loaded";
import { titleOf } from "./study";

interface Props {
  path: SearchPath;
  study: Schemas["Study"];
  onLinked: (study: Schemas["Study"]) => void;
  onClose: () => void;
}

/** Links a study by hand to a stored file that no study has. */
export function LinkDialog({ path, study, onLinked, onClose }: Props) {
  const files = useQuery(async () => {
    const all = await allPages((cursor) => {
      const query = { cursor, limit: 1000, unlinked: true };
      return call(api.GET("/api/projects/{p}/searches/{s}/files", { params: { path, query } }));
    });
    return all.filter(({ linkable }) => linkable).map((file) => ({ value: file.path, label: file.path }));
  }, []);
  const link = async (field: (name: string) => string) => {
    const request = { params: { path: { ...path, study: study.id } }, body: { path: field("file") } };
    onLinked(await call(api.PUT("/api/projects/{p}/searches/{s}/studies/{study}/link", request)));
    onClose();
  };
  return (
    <Dialog title="Link a PDF" onClose={onClose}>
      <div class="stack">
        <p>{titleOf(study)}</p>
        <Loaded query={files}>
          {(options) =>
            options.length > 0 ? (
              <Form submit="Link" onSubmit={link} onCancel={onClose}>
                <Field label="File" name="file" options={options} hint="The stored files that no study is linked to." />
              </Form>
            ) : (
              <div class="row">
                <p class="grow muted">No stored file is free to link. Upload this study's PDF first.</p>
                <Button onClick={onClose}>Close</Button>
              </div>
            )
          }
        </Loaded>
      </div>
    </Dialog>
  );
}
