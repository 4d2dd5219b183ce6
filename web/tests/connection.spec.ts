// An upload on a bad connection. The server keeps its default timings, and the page's clock is moved on.

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import {
  ANY_CALL,
  button,
  cut,
  expect,
  folderOfParts,
  hold,
  inspect,
  partPut,
  pdf,
  pick,
  recordParts,
  test,
  writeFolder,
} from "./harness";
import type { Search } from "./harness/search";

test.beforeEach(({ page }) => page.clock.install());

/** Starts an upload, and leaves its only part waiting. */
async function startAndHold(search: Search) {
  const part = await hold(search.page, partPut(), { times: 1 });
  await search.open();
  await search.upload(folderOfParts(1));
  await part.reached();
  await expect(search.headline).toHaveText("Uploading");
  return part;
}

test("when the network drops, the same part is signed and sent again", async ({ page, search }) => {
  const sent = recordParts(page);
  await cut(page, partPut(2), { times: 1 });
  await search.open();
  await search.upload(folderOfParts(2));
  expect(await search.agreesOn("complete")).toMatchObject({ counts: { copied: 1 } });
  expect(sent.sort()).toEqual([1, 2, 2]);
});

test("when only the acknowledgement is lost, the part is not sent again", async ({ page, search }) => {
  const sent = recordParts(page);
  await cut(page, /\/completed$/, { times: 1 });
  await search.open();
  await search.upload(folderOfParts(1));
  await search.agreesOn("complete");
  expect(sent).toEqual([1]);
});

test("an outage of a minute is shown as one, and the upload goes on after it", async ({ page, context, search }) => {
  const part = await startAndHold(search);
  await context.setOffline(true);
  part.open();
  for (let seconds = 0; seconds < 60; seconds += 5) {
    await expect(search.headline).toHaveText("Connection lost, retrying");
    await page.clock.fastForward(5_000);
  }
  await inspect(page, "connection-lost");
  expect((await search.latest()).status).toBe("uploading");
  await context.setOffline(false);
  await search.agreesOn("complete");
  expect(await search.history()).toHaveLength(1);
});

test("a part that stalls without an error is cut off and sent again", async ({ page, search }) => {
  const sent = recordParts(page);
  await startAndHold(search);
  const signature = await hold(page, /\/signature$/);
  const cutOff = page.waitForEvent("requestfailed", (request) => request.method() === "PUT");
  await page.clock.fastForward(31_000);
  await cutOff;
  await expect(search.card).toContainText("Part 1 stalled");
  signature.open();
  await search.agreesOn("complete");
  expect(sent).toEqual([1, 1]);
});

test("the first part has the link to itself, and the rest share it once it has proved fast", async ({
  page,
  search,
}) => {
  const sent = recordParts(page);
  const [first, second] = [await hold(page, partPut(1)), await hold(page, partPut(2))];
  await search.open();
  await search.upload(folderOfParts(3));
  await first.reached();
  await inspect(page, "uploading"); // time enough for another part to start
  expect(sent).toEqual([1]);
  first.open();
  await second.reached();
  await expect.poll(async () => (await search.latest()).verifiedParts).toEqual([1, 3]);
  second.open();
  await search.agreesOn("complete");
});

test("after a final drop the page gives up, and on reconnecting it asks the server, then abandons", async ({
  page,
  context,
  search,
}) => {
  const part = await startAndHold(search);
  await context.setOffline(true);
  part.open();
  await search.passTimeUntil("Upload interrupted");
  await inspect(page, "interrupted");
  const { id, status } = await search.latest();
  expect(status).toBe("uploading");

  const answered: string[] = [];
  page.on("response", (response) => answered.push(response.url().split(id)[1] ?? "other"));
  await context.setOffline(false);
  await search.agreesOn("aborting");
  await expect.poll(() => answered.filter((route) => route !== "other")).toEqual(["", "/abandon"]);
  await expect(search.card).toContainText(/a new upload can start shortly after \d\d?:\d\d/);
  await inspect(page, "aborting");
});

test("a page that gave up shows the upload as complete if that is what won", async ({ page, search }) => {
  const complete = await hold(page, /\/complete$/);
  await cut(page, /\/events$/);
  await search.open();
  await search.upload(folderOfParts(1));
  await complete.reached();
  const reconnect = await cut(page, ANY_CALL);
  await search.command("complete"); // as if the request had arrived, and only its answer were lost
  await search.passTimeUntil("Upload interrupted");
  reconnect();
  await search.passTimeUntil("Upload complete");
  await search.agreesOn("complete");
  await expect(search.card.getByRole("alert")).toBeHidden();
});

test("an abandon that is still queued survives a reload", async ({ page, search }) => {
  const mendAbandon = await cut(page, /\/abandon$/);
  await cut(page, partPut());
  await search.open();
  await search.upload(folderOfParts(1));
  await expect(search.headline).toHaveText("Connection lost, retrying");
  await search.passTimeUntil("Upload interrupted");
  await page.reload();
  await expect(search.headline).toHaveText("Upload interrupted");
  expect((await search.latest()).status).toBe("uploading");
  mendAbandon();
  await page.clock.fastForward(5_000);
  await search.agreesOn("aborting");
  await expect.poll(() => page.evaluate(() => localStorage.length)).toBe(0);
});

test("after a reload in mid-upload, the same folder sends only the unsent parts", async ({ page, search }) => {
  const folder = folderOfParts(3);
  const second = await hold(page, partPut(2), { times: 1 });
  await search.open();
  await search.upload(folder);
  await second.reached();
  await expect.poll(async () => (await search.history())[0]?.verifiedParts).toEqual([1, 3]);
  await page.reload();
  const first = await search.agreesOn("uploading");
  await inspect(page, "resumable");

  const sent = recordParts(page);
  await pick(button(page, "Choose the same folder"), writeFolder({ "b.pdf": pdf(["Study B"]) }, "other"));
  await button(page, "Resume upload").click();
  await expect(search.card).toContainText("These are not the files of your unfinished upload");
  await pick(button(page, "Choose again"), folder);
  await button(page, "Resume upload").click();
  expect(await search.agreesOn("complete")).toMatchObject({ id: first.id, counts: { copied: 1 } });
  expect(sent).toEqual([2]);
});

test("a file that changes during the upload ends it, and says so", async ({ page, search }) => {
  const part = await startAndHold(search);
  appendFileSync(join(test.info().outputDir, "papers/a.pdf"), "a note");
  part.open();
  await search.agreesOn("aborting");
  await expect(page.getByRole("alert")).toContainText("A file was changed");
});

test("a missed event is recovered by polling", async ({ page, search }) => {
  await hold(page, /\/events$/);
  await search.open();
  await search.upload(folderOfParts(1));
  await search.serverReaches("complete");
  await page.clock.fastForward(3_000);
  await search.agreesOn("complete");
  await expect(page.getByRole("link", { name: "a.pdf" })).toBeVisible();
});

test("events alone bring the result when polls get no answer", async ({ page, search }) => {
  await search.open();
  await expect(button(page, "Choose a folder")).toBeVisible();
  await hold(page, /\/history/);
  await search.upload(folderOfParts(1));
  await search.agreesOn("complete");
});

test("a session that ends in mid-upload costs nothing once the user signs in again", async ({
  page,
  context,
  account,
  search,
}) => {
  const part = await startAndHold(search);
  await context.clearCookies();
  part.open();
  await page.getByLabel("Token").fill(account.token);
  await button(page, "Sign in").click();
  await expect(search.card).toBeVisible();
  await page.clock.fastForward(20_000);
  await search.agreesOn("complete");
});
