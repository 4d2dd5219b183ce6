// Finds the files that the agent would refuse, before a byte is sent. The agent still decides.

import { bytes } from "../format";
import { inLanes } from "../lanes";
import { collisions, isJunk, PATH_ADVICE, pathProblem } from "./pathkey";
import type { Entry, Folder } from "./read";

const MAX_FILE_BYTES = 500 * 2 ** 20;
const HEAD_BYTES = 1024;
const UNREADABLE = "It could not be read. Check that it is on this computer, and that you may open it.";

export interface Offender {
  path: string;
  reason: string;
}

/** A folder, sorted into the files that can go and those that can't. Junk is in neither. */
export interface Checked {
  name: string;
  accepted: Entry[];
  offenders: Offender[];
}

export async function checkFolder(folder: Folder, onChecked: (done: number, total: number) => void): Promise<Checked> {
  const entries = folder.entries.filter(({ path }) => !isJunk(path)).sort(byPath);
  const reasons = new Map(folder.unreadable.filter((path) => !isJunk(path)).map((path) => [path, UNREADABLE]));
  let done = 0;
  await inLanes(entries, 16, async (entry) => {
    const reason = await refusal(entry);
    if (reason) reasons.set(entry.path, reason);
    onChecked(++done, entries.length);
  });

  // Both sides of a collision are refused: nothing here can tell which is the right paper.
  const sound = entries.map(({ path }) => path).filter((path) => !reasons.has(path));
  for (const { first, second, folder: nested } of collisions(sound)) {
    const clash = (other: string) =>
      nested
        ? `It clashes with ${other}: one name can't be both a file and a folder. Rename one.`
        : `It would be stored under the same name as ${other}. Rename or remove one.`;
    reasons.set(first, clash(second)).set(second, clash(first));
  }
  return {
    name: folder.name,
    accepted: entries.filter(({ path }) => !reasons.has(path)),
    offenders: [...reasons].map(([path, reason]) => ({ path, reason })).sort(byPath),
  };
}

async function refusal({ path, file }: Entry): Promise<string | undefined> {
  const problem = pathProblem(path);
  if (problem) return PATH_ADVICE[problem];
  if (file.size === 0) return "The file is empty. Download it again.";
  if (file.size > MAX_FILE_BYTES) return `It is ${bytes(file.size)}, and one file may be ${bytes(MAX_FILE_BYTES)}.`;
  let head: string;
  try {
    head = await file.slice(0, HEAD_BYTES).text();
  } catch {
    return UNREADABLE;
  }
  if (head.includes("%PDF-")) return undefined;
  return /<(!doctype html|html|head|body)[\s>]/i.test(head)
    ? "It is a web page, often a publisher's login page. Sign in there and download it again."
    : "It is not a PDF inside. Download it again, or save it as a PDF.";
}

function byPath(a: { path: string }, b: { path: string }): number {
  return Number(a.path > b.path) - Number(a.path < b.path);
}
