import { useState } from "preact/hooks";
import { api, call, isTransient, messageOf, type Schemas, type SearchPath } from "../../api/client";
import { useQuery } from "../../api/query";
import { count, number, sentence, studies } from "../../format";
import { Shares } from "../../ui/Bar";
import { Dialog } from "../../ui/Dialog";
import { FactList } from "../../ui/FactList";
import { Field, Form } from "../../ui/Form";
import { Notice } from "../../ui/Notice";
import { toast } from "../../ui/toast";
import { titleOf } from "./study";

const WARNINGS_SHOWN = 5;

const ENCODINGS = [
  { value: "utf-8", label: "Unicode (UTF-8)" },
  { value: "windows-1252", label: "Western European, from Windows" },
  { value: "macintosh", label: "Western European, from an older Mac" },
  { value: "windows-1250", label: "Central European" },
  { value: "windows-1251", label: "Cyrillic" },
  { value: "gb18030", label: "Simplified Chinese" },
  { value: "big5", label: "Traditional Chinese" },
  { value: "shift_jis", label: "Japanese" },
  { value: "euc-kr", label: "Korean" },
  { value: "utf-16le", label: "Unicode (UTF-16)" },
];

interface Props {
  path: SearchPath;
  file: File;
  onImported: () => void;
  onClose: () => void;
}

/** Shows what a study list would change, from a dry run, and imports it on the user's word. */
export function ImportDialog({ path, file, onImported, onClose }: Props) {
  const [options, setOptions] = useState<{ encoding?: string; sheet?: string }>({});
  const send = (dryRun: boolean) =>
    call(
      api.POST("/api/projects/{p}/searches/{s}/studies/import", {
        params: { path, query: { ...options, dryRun } },
        headers: { "Content-Type": "application/octet-stream" },
        body: "", // the generated type is a string, and the serializer puts the file in its place
        bodySerializer: () => file,
      }),
    );
  const trial = useQuery(() => send(true), [options]);

  const confirm = async () => {
    const { created, updated, linked } = await send(false);
    const links = linked > 0 ? ` ${studies(linked)} found a PDF that was stored already.` : "";
    toast(`Added ${studies(created)}${updated > 0 ? ` and updated ${number(updated)}` : ""}.${links}`);
    onImported();
    onClose();
  };
  const readAgain = (field: (name: string) => string) =>
    setOptions({ encoding: field("encoding") || undefined, sheet: field("sheet") || undefined });

  return (
    <Dialog title={`Import ${file.name}`} onClose={onClose}>
      {trial.loading ? (
        <p class="loading">Reading the list…</p>
      ) : trial.error !== undefined || !trial.data ? (
        <Form key="refused" submit="Read it again" onSubmit={readAgain} onCancel={onClose}>
          <Notice tone="bad">{withoutFlags(messageOf(trial.error))} Nothing was imported.</Notice>
          {isTransient(trial.error) ? null : /\.xls[xm]$/i.test(file.name) ? (
            <Field label="Sheet to read" name="sheet" initial={options.sheet} optional />
          ) : (
            <Field label="Text encoding" name="encoding" initial={options.encoding} options={ENCODINGS} />
          )}
        </Form>
      ) : (
        <Form submit={`Import ${studies(trial.data.records)}`} onSubmit={confirm} onCancel={onClose}>
          <Outlook result={trial.data} />
        </Form>
      )}
    </Dialog>
  );
}

// The server's advice names the command's flags, and here there is a field for each.
function withoutFlags(advice: string): string {
  return advice.replace(/ with --(encoding|sheet)( \([^)]*\))?/, " below");
}

function Outlook({ result }: { result: Schemas["ImportResult"] }) {
  const { created, updated, unchanged, records, withPath, columns, sample, warnings, warningCount } = result;
  return (
    <>
      <Shares
        shares={[
          { label: "new", count: created, tone: "good" },
          { label: "changed", count: updated, tone: "info" },
          { label: "unchanged", count: unchanged, tone: "neutral" },
        ]}
      />
      <FactList
        facts={{
          "First study": sample[0] && titleOf(sample[0]),
          "With a PDF path": `${number(withPath)} of ${number(records)}`,
          "Columns ignored": columns.flatMap(({ name, field }) => (field ? [] : name)).join(", "),
        }}
      />
      {withPath === 0 && (
        <Notice tone="info">
          No study names a PDF file, so uploaded files will be suggested by the DOI or title in them.
        </Notice>
      )}
      {warningCount > 0 && (
        <Notice tone="warn">
          <ul>
            {warnings.slice(0, WARNINGS_SHOWN).map(({ line, message }, i) => (
              <li key={i}>{sentence(line > 0 ? `line ${line}: ${message}` : message)}</li>
            ))}
            {warningCount > WARNINGS_SHOWN && <li>And {count(warningCount - WARNINGS_SHOWN, "more warning")}.</li>}
          </ul>
        </Notice>
      )}
    </>
  );
}
