// The pieces of a study that several views show.

import type { ComponentChildren } from "preact";
import { Icon } from "../../ui/Icon";

export function titleOf({ title, customId }: { title: string; customId: string }): string {
  return title || customId || "Untitled study";
}

/** "Alder, J. and 2 more · 2019 · id". */
export function citationOf({
  authors,
  year,
  customId,
}: {
  authors: string[];
  year: number | null;
  customId: string;
}): string {
  const who = authors.length > 2 ? `${authors[0] ?? ""} and ${authors.length - 1} more` : authors.join("; ");
  return [who, year, customId].filter(Boolean).join(" · ");
}

/** Opens a PDF in a new tab, so that an upload under way is not lost. */
export function PdfLink({ url, external, children }: { url: string; external?: boolean; children: ComponentChildren }) {
  return (
    <a class="pdf-link" href={url} target="_blank" rel="noreferrer">
      <Icon name={external ? "external" : "file"} />
      {children}
    </a>
  );
}
