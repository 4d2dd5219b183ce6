// Runs the built binary as `intake up`, with its real PostgreSQL, S3 gateway and clamd.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const REPOSITORY = fileURLToPath(new URL("../../..", import.meta.url));
export const BINARY = join(REPOSITORY, "bin/intake");
/** Shared by all stacks and runs, so that each does not compile the PDF reader again. */
const CACHE = join(REPOSITORY, "web/node_modules/.cache/intake");

/** The one thing that the tests' scanner takes for malware. */
export const MARKER = "INTAKE-BROWSER-TEST-MARKER";

export interface Stack {
  url: string;
  /** The first admin's, who is an operator. */
  token: string;
  signInLink: string;
  /** Its data folder. */
  data: string;
  stop: () => Promise<void>;
}

export async function startStack(flags: string): Promise<Stack> {
  const root = mkdtempSync(join(tmpdir(), "intake-web-"));
  const [data, signatures] = [join(root, "data"), join(root, "signatures")];
  chmodSync(root, 0o755); // as root, the services drop their privileges
  for (const folder of [data, signatures, CACHE]) mkdirSync(folder, { recursive: true });
  symlinkSync(CACHE, join(data, "cache"));
  writeFileSync(join(signatures, "test.ndb"), `Test.Marker:0:*:${Buffer.from(MARKER).toString("hex")}\n`);

  const args = ["up", "--data", data, "--listen", "127.0.0.1:0", "--signatures", signatures];
  const child = spawn(BINARY, [...args, ...flags.split(" ").filter(Boolean)], { stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");
  const signInLink = await new Promise<string>((resolve, reject) => {
    let output = "";
    const read = (chunk: Buffer) => {
      output = (output + chunk.toString()).slice(-20_000);
      const link = /(http\S+\/sign-in\?code=\S+)\s/.exec(output)?.[1];
      if (link) resolve(link);
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    exited.then(() => reject(new Error(`intake up exited:\n${output}`)), reject);
  });

  const env = readFileSync(join(data, "client.env"), "utf8");
  const setting = (name: string) => new RegExp(`^${name}=(.*)$`, "m").exec(env)?.[1] ?? "";
  const stop = async () => {
    child.kill("SIGINT");
    await exited;
    rmSync(root, { recursive: true });
  };
  return { url: setting("INTAKE_URL"), token: setting("INTAKE_TOKEN"), signInLink, data, stop };
}
