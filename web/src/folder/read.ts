// Turns a drop or a folder picker's choice into a list of files.

/** A file, by its path relative to the inside of the chosen folder. */
export interface Entry {
  path: string;
  file: File;
}

/** What the user chose, before any check. */
export interface Folder {
  name: string;
  entries: Entry[];
  /** Paths that were listed, but that the browser could not open. */
  unreadable: string[];
}

/** Reads the files of an `<input webkitdirectory>`. */
export function pickedFolder(files: File[]): Folder {
  const entries = files.map((file) => ({ file, path: file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name }));
  return { name: files[0]?.webkitRelativePath.split("/")[0] ?? "", entries, unreadable: [] };
}

/**
 * Reads a drop. One folder stands for its contents; several things stand for themselves.
 * Call it inside the drop event: the browser empties the transfer afterwards.
 */
export async function droppedFolder(transfer: DataTransfer): Promise<Folder> {
  const roots = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  const only = roots.length === 1 && roots[0]?.isDirectory ? roots[0] : undefined;
  const folder: Folder = { name: only?.name ?? "", entries: [], unreadable: [] };
  const top = only ? await list(only as FileSystemDirectoryEntry) : roots;
  await Promise.all(top.map((entry) => walk(entry, entry.name, folder)));
  return folder;
}

async function walk(entry: FileSystemEntry, path: string, into: Folder): Promise<void> {
  try {
    if (entry.isDirectory) {
      const children = await list(entry as FileSystemDirectoryEntry);
      await Promise.all(children.map((child) => walk(child, `${path}/${child.name}`, into)));
    } else {
      const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
      into.entries.push({ path, file });
    }
  } catch {
    into.unreadable.push(path);
  }
}

// A reader gives at most 100 entries a call, and an empty batch at the end.
async function list(directory: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = directory.createReader();
  const all: FileSystemEntry[] = [];
  while (true) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return all;
    all.push(...batch);
  }
}
