import { expect, test } from "vitest";
import { supersedes, type Upload, verifiedBytes } from "./snapshot";
import { Speedometer } from "./speed";

const snapshot = (id: string, revision: number, day: number) =>
  ({ id, revision, createdAt: `2030-01-0${day}T00:00:00Z` }) as Upload;

test("a late answer never takes the page back, to an earlier revision or to an earlier upload", () => {
  const known = snapshot("b", 5, 2);
  const arriving = [snapshot("b", 4, 2), known, snapshot("a", 9, 1), snapshot("b", 6, 2), snapshot("c", 1, 3)];
  expect(arriving.map((next) => supersedes(next, known))).toEqual([false, false, false, true, true]);
});

test("the short last part counts for its own size", () => {
  expect(verifiedBytes({ partSize: 10, sizeBytes: 25, verifiedParts: [1, 3] } as Upload)).toBe(15);
});

test("the speed is that of the last seconds, never negative, and unknown while nothing moves", () => {
  const meter = new Speedometer();
  const at = (seconds: number, value: number) => meter.sample(value, seconds * 1000);
  expect([at(0, 0), at(1, 100), at(9, 1700), at(10, 50), at(11, 250), at(20, 250), at(21, 250)]).toEqual([
    undefined,
    100,
    200,
    undefined,
    200,
    undefined,
    undefined,
  ]);
});
