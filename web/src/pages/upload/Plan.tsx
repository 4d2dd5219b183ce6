import type { Schemas } from "../../api/client";
import { bytes, count, number } from "../../format";
import type { Listing } from "../../pack/listing";
import { ProgressBar } from "../../ui/Bar";
import { Notice } from "../../ui/Notice";

export function Reading({ listing: { hashedBytes, size } }: { listing: Listing }) {
  return (
    <div>
      <ProgressBar label="Reading the files" done={hashedBytes.value} total={size} />
      <p class="readout">Reading the files, to see which the search has already</p>
    </div>
  );
}

/** What would travel, where that is not simply everything in one upload. */
export function Plan({ plan: { unchangedFiles, sendFiles, sendBytes, uploads } }: { plan: Schemas["BatchPlan"] }) {
  return (
    <>
      {unchangedFiles > 0 && (
        <Notice tone="good">
          The search already has {number(unchangedFiles)} of these files. The server will only confirm that it still
          does. {sendFiles > 0 ? `To send: ${count(sendFiles, "file")}, ${bytes(sendBytes)}.` : "Nothing is new."}
        </Notice>
      )}
      {uploads > 1 && (
        <Notice tone="info">
          This folder takes {number(uploads)} uploads, one after another, so keep this tab open. All-or-nothing holds
          for each upload, not for the folder: if one is infected or fails, those before it stay stored, and those after
          it are not sent.
        </Notice>
      )}
    </>
  );
}
