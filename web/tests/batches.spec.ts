// Folders that the search has most of already, and folders too large for one upload.

import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { button, cut, download, drop, expect, hold, inspect, MIB, pdf, pick, rows, test, writeFolder } from "./harness";
import type { Search } from "./harness/search";
import { MARKER, type Stack } from "./harness/stack";

const STUDIES = ["a", "b", "c"].map((name) => ({ Title: `Study ${name}`, PdfRelativePath: `${name}.pdf` }));
const BATCH = /\/batches\/[^/]+$/;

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
  const between = await hold(page, BATCH);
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

test("a page that gives up between two uploads shows what was stored, and Go on asks for a changed folder again", async ({
  page,
  stack,
  search,
}) => {
  await page.clock.install();
  const { folder, stored } = await uploadTwo(search, stack);
  rmSync(join(stored, "b.pdf"));
  await pick(button(page, "Choose a folder"), folder);
  const reconnect = await cut(page, BATCH);
  await button(page, "Confirm the stored files").click();
  await expect(search.headline).toHaveText("Connection lost, retrying");
  await search.passTimeUntil("Fetching the result");
  reconnect();
  await search.passTimeUntil("The folder is not finished");
  await expect(search.card.getByRole("alert")).toBeHidden();
  expect(await search.latest()).toMatchObject({ status: "complete", batchStep: 1 });

  appendFileSync(join(folder, "b.pdf"), "a note");
  await button(page, "Go on").click();
  await expect(search.card.getByRole("alert")).toContainText("b.pdf was changed");
  await pick(button(page, "Go on"), folder);
  await button(page, "Upload 1 file").click();
  await expect(search.card).toContainText("1 copied1 skipped");
  await search.agreesOn("complete");
});

test("when another upload gets in between a folder's two, the page says that the rest was not sent", async ({
  page,
  stack,
  account,
  search,
}) => {
  const { folder, stored } = await uploadTwo(search, stack);
  rmSync(join(stored, "b.pdf"));
  await pick(button(page, "Choose a folder"), folder);
  const between = await hold(page, BATCH);
  await button(page, "Confirm the stored files").click();
  await between.reached();
  const other = { uploadId: randomUUID(), sizeBytes: 100, sha256: "0".repeat(64) };
  await account.send("POST", `/api${search.path}/bulkPdfUpload/uploads`, other);
  between.open();
  await expect(search.card.getByRole("alert")).toContainText("The rest of your folder was not sent");
  expect(await search.agreesOn("uploading")).toMatchObject({ id: other.uploadId });
});

test("a cancel keeps the chosen policy, and the clean-up after one is shown in the review and the combined report", async ({
  page,
  search,
}) => {
  const folder = writeFolder({ "a.pdf": pdf(["Study a"]) });
  const [opening, part] = [await hold(page, /\/batches$/, { times: 1 }), await hold(page, /partNumber=/)];
  await search.open(STUDIES);
  await pick(button(page, "Choose a folder"), folder);
  await page.getByLabel("Replace it if mine differs").check();
  await button(page, "Upload 1 file").click();
  await opening.reached();
  await button(page, "Cancel upload").click();
  await button(page, "Upload 1 file").click();
  await part.reached();
  await button(page, "Cancel upload").click();
  const { conflictPolicy, batchId = "" } = await search.agreesOn("aborting");
  expect(conflictPolicy).toBe("replace-if-differs");

  await drop(search.headline, folder);
  await expect(search.card).toContainText(/Yours can start shortly after \d\d?:\d\d/);
  await page.goto(`${search.path}/batches/${batchId}`);
  await expect(page.getByRole("heading", { level: 2 })).toHaveText("Upload stopped, cleaning up");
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
