// Runs an OpenID Connect provider on loopback. Its page asks for an email address, and vouches for any.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { REPOSITORY } from "./stack";

export interface Provider {
  /** What `intake up` needs in order to use it. */
  flags: string;
  stop: () => Promise<void>;
}

export async function startProvider(): Promise<Provider> {
  const child = spawn("go", ["run", "./e2e/provider"], { cwd: REPOSITORY, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const flags = await new Promise<string>((resolve, reject) => {
    child.stdout.once("data", (line: Buffer) => resolve(line.toString().trim()));
    exited.then(() => reject(new Error("the provider exited")), reject);
  });
  const stop = async () => {
    child.stdin.end();
    await exited;
  };
  return { flags, stop };
}
