// Turns a decompressed file into JSON lines in UTF-8. An ordinary dump passes through untouched.

import { chunksOfReader, peek, type Read, readerOfChunks } from "./byte-reader.ts";
import { refuseByContent } from "./other-formats.ts";

const HEAD_BYTES = 64 * 1024;
/** PowerShell and Notepad save UTF-16, always behind a byte order mark. */
const UTF16: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be" };

/** An array of objects, or an object that is spread over lines. */
const DOCUMENT_START = /^(\[\s*[{\]]|\{[ \t]*[\r\n])/;
/** The keys under which APIs and their clients put records. */
export const CONTAINER_KEYS = ["data", "children", "replies", "comments", "submissions", "posts"];
const CONTAINER = new RegExp(String.raw`"(${CONTAINER_KEYS.join("|")})"\s*:\s*[[{]`);

/** Whether the records stand inside larger JSON values, and not one to a line. */
function isDocument(head: Uint8Array): boolean {
  const text = new TextDecoder().decode(head).trimStart();
  if (DOCUMENT_START.test(text)) return true;
  const [firstLine] = text.split("\n", 1);
  if (!firstLine.startsWith("{") || !CONTAINER.test(firstLine)) return false;
  try {
    return !("id" in JSON.parse(firstLine));
  } catch {
    // The line goes on past the head. A wrapper opens its container before any record gives an id.
    return CONTAINER.test(firstLine.split(/"id"\s*:/, 1)[0]);
  }
}

async function* fromUtf16(read: Read, encoding: string): AsyncGenerator<Uint8Array> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunksOfReader(read)) {
    yield new TextEncoder().encode(decoder.decode(chunk, { stream: true }));
  }
}

/** A file that is to be rewritten goes through `beforeRewriting` first. */
export async function asJsonLines(source: Read, beforeRewriting?: (read: Read) => Promise<Read>): Promise<Read> {
  const { head, read } = await peek(source, HEAD_BYTES);
  const encoding = UTF16[String(head.subarray(0, 2))];
  if (!encoding) refuseByContent(head);
  if (!encoding && !isDocument(head)) return read;

  const original = await beforeRewriting?.(read) ?? read;
  if (encoding) return asJsonLines(readerOfChunks(fromUtf16(original, encoding)));
  const { linesOfDocument } = await import("./json-document.ts");
  return readerOfChunks(linesOfDocument(chunksOfReader(original)));
}
