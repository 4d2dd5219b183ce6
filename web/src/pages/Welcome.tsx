import { useRef } from "preact/hooks";
import { api, call } from "../api/client";
import { searchLink } from "../shell/links";
import { navigate } from "../shell/router";
import { Field, Form } from "../ui/Form";
import { useTitle } from "../ui/Page";
import { Steps } from "../ui/Steps";

export const FIRST_STEPS = ["Name your review", "Add your studies", "Drop your PDFs"];

/** The home page of an empty account: one press makes a project and a search, whose page leads on. */
export function Welcome() {
  useTitle("Welcome");
  const made = useRef<string | undefined>(undefined); // the project, if only the search failed
  const start = async (field: (name: string) => string) => {
    const p = (made.current ??= (await call(api.POST("/api/projects", { body: { name: field("project") } }))).id);
    const body = { name: field("search") };
    const search = await call(api.POST("/api/projects/{p}/searches", { params: { path: { p } }, body }));
    navigate(searchLink({ p, s: search.id }));
  };
  return (
    <div class="solo wide stack">
      <div>
        <h1>Welcome to intake</h1>
        <p class="muted">Drop a folder of PDFs, and each is scanned for malware and linked to its study.</p>
      </div>
      <div class="card stack">
        <Steps label="Getting started" steps={FIRST_STEPS} current={0} />
        <Form submit="Get started" onSubmit={start}>
          <Field label="Project" name="project" initial="My review" hint="Your team shares a project." />
          <Field label="Search" name="search" initial="First search" hint="One list of studies, with its PDFs." />
        </Form>
      </div>
      <p class="hint">
        A project also keeps documents, such as a legal matter's evidence. Archives start at{" "}
        <a href="/transfers">Transfers</a>.
      </p>
    </div>
  );
}
