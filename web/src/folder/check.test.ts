import { expect, test } from "vitest";
import { checkFolder } from "./check";

function check(files: Record<string, string>, unreadable: string[] = []) {
  const entries = Object.entries(files).map(([path, text]) => ({ path, file: new File([text], path) }));
  return checkFolder({ name: "papers", entries, unreadable }, () => undefined);
}

test("junk is dropped silently, and every other offender is named with its reason", async () => {
  const { accepted, offenders } = await check(
    {
      ".DS_Store": "",
      "good.pdf": "%PDF-1.7",
      "late header.pdf": `${" ".repeat(1019)}%PDF-1.4`,
      "too late.pdf": `${" ".repeat(1020)}%PDF-1.4`,
      "login.pdf": "<!DOCTYPE html><title>Sign in</title>",
      "empty.pdf": "",
      "notes.docx": "%PDF-1.7",
    },
    ["locked.pdf", "x/Thumbs.db"],
  );
  expect(accepted.map(({ path }) => path)).toEqual(["good.pdf", "late header.pdf"]);
  expect(offenders.map(({ path, reason }) => `${path}: ${reason}`)).toEqual([
    expect.stringMatching(/^empty.pdf: .*empty/),
    expect.stringMatching(/^locked.pdf: .*could not be read/),
    expect.stringMatching(/^login.pdf: .*login page/),
    expect.stringMatching(/^notes.docx: .*end in .pdf/),
    expect.stringMatching(/^too late.pdf: .*not a PDF/),
  ]);
});

test("both files of a collision are refused, each naming the other", async () => {
  const { accepted, offenders } = await check({ "A.pdf": "%PDF-", "a.pdf": "%PDF-", "b.pdf": "%PDF-" });
  expect(accepted.map(({ path }) => path)).toEqual(["b.pdf"]);
  expect(offenders.map(({ path, reason }) => `${path}: ${reason}`)).toEqual([
    expect.stringMatching(/^A.pdf: .*same name as a.pdf/),
    expect.stringMatching(/^a.pdf: .*same name as A.pdf/),
  ]);
});
