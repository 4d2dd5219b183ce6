import { createHash, randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { afterEach, expect, test, vi } from "vitest";
import { digest, list, pack } from "./pack";
import { members, packedSize } from "./zip";

const entry = (path: string, content: BlobPart = "") => ({ path, file: new File([content], path) });
const sha256 = (content: ArrayBuffer) => createHash("sha256").update(new Uint8Array(content)).digest("hex");
const crc32 = (content: Buffer) => gzipSync(content, { level: 0 }).subarray(-8).readUInt32LE();
const ignore = () => undefined;

afterEach(() => vi.unstubAllGlobals());

test("a folder has the hash that the Go packer's test pins for it", async () => {
  const packed = await pack([entry("b/é.pdf", "%PDF-b"), entry("a.pdf", "%PDF-a")], ignore);
  expect(packed.sha256).toBe("4c029c7ddcabb0e5a9f9ac510cf4cff6e2b0c97849911d1941321a5cbd7fd860");
});

test("the size, hash and checksums describe the bytes that are sent, across reads", async () => {
  const large = randomBytes(5 * 2 ** 20 + 1);
  const entries = [entry("a.pdf", new Uint8Array(large)), entry("empty.pdf"), entry("苔.pdf", "%PDF-")];
  const { zip, sha256: claimed } = await pack(entries, ignore);
  const sent = await zip.arrayBuffer();
  expect(sent.byteLength).toBe(packedSize(entries));
  expect(claimed).toBe(sha256(sent));
  expect(new DataView(sent).getUint32(30 + "a.pdf".length + large.length + 4, true)).toBe(crc32(large));
});

test("each file is listed with its own hash, whether it is read whole or as a stream", async () => {
  const contents = [17 * 2 ** 20 + 1, 5, 16 * 2 ** 20 + 1].map((size) => new Uint8Array(randomBytes(size)));
  const listed = await list(
    contents.map((content, i) => entry(`${i}.pdf`, content)),
    ignore,
  );
  expect(listed.sort((a, b) => a.path.localeCompare(b.path))).toEqual(
    contents.map((content, i) => ({ path: `${i}.pdf`, sizeBytes: content.length, sha256: sha256(content.buffer) })),
  );
});

test("names are sorted as Go sorts them, by UTF-8 bytes and not by UTF-16 units", () => {
  const sorted = ["B", "a", "a.pdf", "a/b", "\uff5e", "\u{1f600}"];
  expect(members([...sorted].reverse().map((path) => entry(path))).map(({ path }) => path)).toEqual(sorted);
});

test("a file that can no longer be read is named", async () => {
  const gone = entry("x/gone.pdf", "%PDF-");
  gone.file.slice = () => ({ arrayBuffer: () => Promise.reject(new DOMException("", "NotFoundError")) }) as Blob;
  await expect(pack([entry("a.pdf", "%PDF-"), gone], ignore)).rejects.toThrow("x/gone.pdf was changed");
});

test("a part has the same hash on a page that lacks the browser's own SHA-256", async () => {
  const part = new Blob([new Uint8Array(randomBytes(70_000))]);
  const expected = sha256(await part.arrayBuffer());
  expect(await digest(part)).toBe(expected);
  vi.stubGlobal("crypto", {});
  expect(await digest(part)).toBe(expected);
});
