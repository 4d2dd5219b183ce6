// Hashes a folder as a ZIP in one pass. The ZIP is a Blob of small records and references to the files on disk,
// so its bytes are never in memory.

import { createCRC32, createSHA256, sha256 } from "hash-wasm";
import type { Schemas } from "../api/client";
import type { Entry } from "../folder/read";
import { inLanes } from "../lanes";
import { centralHeader, descriptor, endRecord, localHeader, members } from "./zip";

const READ_BYTES = 2 * 2 ** 20;
const READS_AHEAD = 6;
/** A file up to this size is read whole, since the browser's own fast SHA-256 takes no stream. */
const WHOLE_BYTES = 16 * 2 ** 20;
const WHOLE_AT_ONCE = 4;

export interface Packed {
  zip: Blob;
  sha256: string;
}

export async function pack(entries: Entry[], onHashed: (bytes: number) => void): Promise<Packed> {
  const [whole, crc32] = await Promise.all([createSHA256(), createCRC32()]);
  const sorted = members(entries);
  const nextChunk = readAhead(sorted);
  const pieces: BlobPart[] = [];
  const directory: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  const hash = (bytes: Uint8Array) => {
    whole.update(bytes);
    onHashed((size += bytes.length));
  };
  const append = (record: Uint8Array<ArrayBuffer>) => {
    pieces.push(record);
    hash(record);
  };

  for (const member of sorted) {
    const offset = size;
    append(localHeader(member));
    crc32.init();
    for (let at = 0; at < member.file.size; at += READ_BYTES) {
      const chunk = await nextChunk();
      crc32.update(new Uint8Array(chunk));
      hash(new Uint8Array(chunk));
      release(chunk);
    }
    const crc = parseInt(crc32.digest(), 16);
    pieces.push(member.file);
    append(descriptor(member, crc));
    directory.push(centralHeader(member, crc, offset));
  }
  const directoryStart = size;
  directory.forEach(append);
  append(endRecord(sorted.length, size - directoryStart, directoryStart));
  return { zip: new Blob(pieces), sha256: whole.digest() };
}

/** Each file with its size and SHA-256. */
export async function list(entries: Entry[], onHashed: (bytes: number) => void): Promise<Schemas["BatchFile"][]> {
  const files: Schemas["BatchFile"][] = [];
  let hashed = 0;
  const isSmall = ({ file }: Entry) => file.size <= WHOLE_BYTES;
  await inLanes(entries.filter(isSmall), WHOLE_AT_ONCE, async ({ path, file }) => {
    const sha256 = await digest(file).catch(() => Promise.reject(changed(path)));
    files.push({ path, sizeBytes: file.size, sha256 });
    onHashed((hashed += file.size));
  });

  const large = entries.filter((entry) => !isSmall(entry));
  const [hash, nextChunk] = [await createSHA256(), readAhead(large)];
  for (const { path, file } of large) {
    hash.init();
    for (let at = 0; at < file.size; at += READ_BYTES) {
      const chunk = await nextChunk();
      hash.update(new Uint8Array(chunk));
      onHashed((hashed += chunk.byteLength));
      release(chunk);
    }
    files.push({ path, sizeBytes: file.size, sha256: hash.digest() });
  }
  return files;
}

/** The SHA-256 of one part, in hex. */
export async function digest(part: Blob): Promise<string> {
  const content = await part.arrayBuffer();
  try {
    // The browser's own is several times faster, but pages served over plain HTTP don't have it.
    if (!("subtle" in (crypto as object))) return await sha256(new Uint8Array(content));
    const sum = new Uint8Array(await crypto.subtle.digest("SHA-256", content));
    return Array.from(sum, (byte) => byte.toString(16).padStart(2, "0")).join("");
  } finally {
    release(content);
  }
}

// Keeps a few reads under way, so that the disk works while the last chunk is hashed.
function readAhead(sorted: Entry[]): () => Promise<ArrayBuffer> {
  const reads = startReads(sorted);
  const started: Promise<ArrayBuffer | Error>[] = [];
  return async () => {
    while (started.length < READS_AHEAD) {
      const read = reads.next();
      if (read.done) break;
      started.push(read.value);
    }
    const chunk = await started.shift();
    if (chunk instanceof ArrayBuffer) return chunk;
    throw chunk ?? new Error("read past the last file");
  };
}

function* startReads(sorted: Entry[]): Generator<Promise<ArrayBuffer | Error>, void> {
  for (const { path, file } of sorted) {
    for (let at = 0; at < file.size; at += READ_BYTES) {
      yield file
        .slice(at, at + READ_BYTES)
        .arrayBuffer()
        .catch(() => changed(path));
    }
  }
}

function changed(path: string): Error {
  return new Error(`${path} was changed, moved or deleted after you chose the folder.`);
}

// Frees a buffer now, where the browser can, rather than whenever the collector next runs.
function release(buffer: Partial<Pick<ArrayBuffer, "transfer">>): void {
  buffer.transfer?.(0);
}
