// Folders that the search has most of already, and folders too large for one upload.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { button, download, drop, expect, hold, inspect, MIB, pdf, pick, rows, test, writeFolder } from "./harness";
import type { Search } from "./harness/search";
import { MARKER, type Stack } from "./harness/stack";

const STUDIES = ["a", "b", "c"].map((name) => ({ Title: `Study ${name}`, PdfRelativePath: `${name}.pdf` }));

/** Uploads a.pdf, which is large, and b.pdf. It gives the folder, and where the server keeps its files. */
async function uploadTwo(search: Search, stack: Stack) {
  const folder = writeFolder({ "a.pdf": pdf(["Study a"], MIB), "b.pdf": pdf(["Study b"]) });
  await search.open(STUDIES);
  await search.upload(folder);
  await search.agreesOn("complete");
  return { folder, stored: join(stack.data, "files", search.path, "pdfs") };
}

test("the same folder again sends only what is new, unless everything is to be replaced", async ({
  page,
  stack,
  search,
}) => {
  const { folder } = await uploadTwo(search, stack);
  await pick(button(page, "Choose a folder"), folder);
  await button(page, "Confirm the stored files").click();
  await expect(search.card).toContainText("2 skipped");
  expect(await search.agreesOn("complete")).toMatchObject({ sizeBytes: 22 });

  await pick(button(page, "Choose a folder"), writeFolder({ "c.pdf": pdf(["Study c"]) }));
  await expect(search.card).toContainText("The search already has 2 of these files");
  await inspect(page, "only-new");
  await page.getByLabel("Always replace it").check();
  await expect(button(page, "Upload 3 files")).toBeEnabled();
  await page.getByLabel("Keep the stored file").check();
  await button(page, "Upload 1 file").click();
  await expect(search.card).toContainText("1 copied2 skipped");
  expect((await search.agreesOn("complete")).sizeBytes).toBeLessThan(2000);
});

test("a file that has vanished from the server is sent again, with one report for both uploads", async ({
  page,
  stack,
  search,
}) => {
  const { folder, stored } = await uploadTwo(search, stack);
  rmSync(join(stored, "b.pdf"));
  await pick(button(page, "Choose a folder"), folder);
  await button(page, "Confirm the stored files").click();
  await expect(search.card).toContainText("1 copied1 skipped");
  expect(await search.agreesOn("complete")).toMatchObject({ batchStep: 2, counts: { total: 1 } });
  expect(existsSync(join(stored, "b.pdf"))).toBe(true);

  await page.getByRole("link", { name: "View report" }).click();
  await expect(rows(page, "Outcomes")).toHaveText([/^a.pdfSkipped/, /^b.pdfCopied/, /^c.pdfMissing/]);
  await inspect(page, "combined-report");
  const report = (await download(page.getByRole("link", { name: "Download CSV" }))).content.toString();
  expect(report.match(/,(skipped|copied|missing),/g)).toEqual([",skipped,", ",copied,", ",missing,"]);
});

test("a folder that is interrupted between its uploads says so, and goes on where it stopped", async ({
  page,
  stack,
  search,
}) => {
  const { folder, stored } = await uploadTwo(search, stack);
  rmSync(join(stored, "b.pdf"));
  await pick(button(page, "Choose a folder"), folder);
  const between = await hold(page, /\/batches\/[^/]+$/);
  await button(page, "Confirm the stored files").click();
  await between.reached();
  await expect(search.card).toContainText("keep this tab open");
  await page.reload();
  await expect(search.headline).toHaveText("Fetching the result");
  between.open();
  await expect(search.headline).toHaveText("The folder is not finished");
  await inspect(page, "folder-unfinished");
  const first = await search.latest();

  const part = await hold(page, /partNumber=/);
  await pick(button(page, "Go on"), folder);
  await button(page, /^(Upload|Confirm) /).click();
  await part.reached();
  await expect(search.card).toContainText("Upload 2 of 2");
  await expect(search.card.getByRole("progressbar")).toHaveAccessibleName("The whole folder");
  await inspect(page, "whole-folder");
  part.open();
  expect(await search.agreesOn("complete")).toMatchObject({ batchId: first.batchId, batchStep: 2 });
  await expect(search.card).toContainText("1 copied1 skipped");
});

test("over 10,000 files take two uploads, and malware in the second leaves the first stored", async ({
  page,
  search,
}) => {
  test.slow();
  const many = Array.from({ length: 10_000 }, (_, i) => [`${i % 100}/${i}.pdf`, `%PDF-1.4 ${i}`] as const);
  await search.open([{ Title: "The first", PdfRelativePath: "0/0.pdf" }]);
  await drop(page.getByText("Drop your folder"), writeFolder({ ...Object.fromEntries(many), "z.pdf": pdf([MARKER]) }));
  const patiently = expect.configure({ timeout: 300_000 });
  await patiently(search.card).toContainText("This folder takes 2 uploads");
  await button(page, "Upload 10,001 files").click();
  await patiently(search.card).toContainText("Upload 1 of 2");
  await patiently(search.headline).toHaveText("Malware found, the rest was not stored");
  await expect(search.card).toContainText("1 copied9,999 unmatched1 infected");
  expect(await search.history()).toMatchObject([{ status: "infected" }, { status: "complete" }]);
  await expect(rows(page, "Studies").getByRole("link")).toHaveText("0/0.pdf");
  await inspect(page, "folder-infected");
});
