import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

function chromium(): string {
  const dirs = (process.env.PATH ?? "").split(delimiter);
  // The names that scripts/ensure-packages accepts.
  const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    dirs.map((dir) => join(dir, name)),
  );
  const found = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!found) throw new Error("chromium is not on PATH: install it, or set CHROMIUM to a Chromium or Chrome binary");
  return found;
}

export default defineConfig({
  forbidOnly: true,
  workers: 2,
  reporter: "list",
  // Ceilings for a busy machine. Tests wait on signals, so they cost nothing on an idle one.
  timeout: 180_000,
  expect: { timeout: 60_000 },
  use: {
    actionTimeout: 60_000,
    viewport: { width: 1200, height: 860 },
    locale: "en-GB",
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: { executablePath: chromium(), args: ["--disable-gpu", "--disable-quic"] },
  },
  projects: [
    // These mostly wait on the server's clock, so they start first and the rest run beside them.
    { name: "tests-timed", testDir: "tests", testMatch: "endings.spec.ts" },
    { name: "tests", testDir: "tests", testIgnore: "endings.spec.ts" },
    { name: "bench", testDir: "bench", testMatch: "*.bench.ts", workers: 1, timeout: 3_600_000 },
  ],
});
