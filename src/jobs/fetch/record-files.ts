// Files of API records, one JSON object a line.

import { Buffer } from "node:buffer";
import { fill } from "../../formats/dump/byte-reader.ts";
import { IdSet, keysOfIds } from "../../records/id-set.ts";
import { readRange, writeAll, writeDurably } from "../../runtime/files.ts";

const CHUNK_BYTES = 4 * 1024 * 1024;
const LINES_AT_ONCE = 1000;
const NEWLINE = Buffer.from("\n");

/** The first `bytes` of a file. */
export interface RecordFile {
  path: string;
  bytes: number;
}

export interface Merged {
  ids: IdSet;
  /** The time of the oldest record. */
  first: number;
}

/** The lines that hold anything, each with its place. */
async function* linesOf(
  { path, bytes }: RecordFile,
): AsyncGenerator<{ text: string; start: number; length: number }[]> {
  using file = Deno.openSync(path);
  let carried = Buffer.alloc(0);
  for (let position = 0; position < bytes;) {
    const chunk = Buffer.alloc(Math.min(CHUNK_BYTES, bytes - position));
    const filled = await fill((target) => file.readSync(target) ?? 0, chunk);
    if (filled < chunk.length) throw new Error(`${path} has shrunk`);
    const offset = position - carried.length;
    position += chunk.length;
    const joined = Buffer.concat([carried, chunk, ...position === bytes ? [NEWLINE] : []]);
    const lines = [];
    let start = 0;
    for (let end; (end = joined.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      const text = joined.toString("utf8", start, end).trim();
      if (text) lines.push({ text, start: offset + start, length: end - start });
    }
    carried = joined.subarray(start);
    yield lines;
  }
}

function parseRecord(path: string, line: string): { id: string; time: number } {
  try {
    const { id, created_utc: time } = JSON.parse(line);
    if (id) return { id: String(id), time: Number(time) || 0 };
  } catch {
    // It is reported below.
  }
  throw new Error(`${path} has a line that is no record, so it is not as arctic wrote it; move it away`);
}

/** Writes the last copy of each record in `sources` to `target`, in time order. */
export async function mergeRecordFiles(sources: RecordFile[], target: string): Promise<Merged> {
  // Arrays of numbers, in step, take a tenth of the memory that an object a line would.
  const places = { sources: [] as number[], starts: [] as number[], lengths: [] as number[], times: [] as number[] };
  const keys: number[] = [];
  for (const [source, file] of sources.entries()) {
    for await (const lines of linesOf(file)) {
      const records = lines.map(({ text }) => parseRecord(file.path, text));
      for (const word of keysOfIds(records.map(({ id }) => id))) keys.push(word);
      lines.forEach(({ start, length }, line) => {
        places.sources.push(source);
        places.starts.push(start);
        places.lengths.push(length);
        places.times.push(records[line].time);
      });
    }
  }
  const ids = new IdSet();
  const packed = Uint32Array.from(keys);
  const lastCopies: number[] = [];
  for (let line = places.times.length - 1; line >= 0; line--) {
    const isNewId = ids.add(packed, line);
    if (isNewId) lastCopies.push(line);
  }
  lastCopies.sort((a, b) => places.times[a] - places.times[b] || a - b);

  using opened = new DisposableStack();
  const files = sources.map(({ path }) => opened.use(Deno.openSync(path)));
  const read = (line: number): Uint8Array =>
    readRange(files[places.sources[line]], places.starts[line], places.lengths[line]);
  await writeDurably(target, async (output) => {
    for (let at = 0; at < lastCopies.length; at += LINES_AT_ONCE) {
      const lines = lastCopies.slice(at, at + LINES_AT_ONCE).flatMap((line) => [read(line), NEWLINE]);
      await writeAll(output, Buffer.concat(lines));
    }
  });
  return { ids, first: places.times[lastCopies[0]] };
}

/** Writes the lines to `target` as `clear` gives them back, and returns the new size. */
export async function rewriteRecordFile(
  source: RecordFile,
  target: string,
  clear: (line: string) => string | undefined,
): Promise<number> {
  let bytes = 0;
  await writeDurably(target, async (output) => {
    for await (const lines of linesOf(source)) {
      const cleared = lines.flatMap(({ text }) => clear(text) ?? []);
      const kept = Buffer.from(cleared.map((line) => `${line}\n`).join(""));
      bytes += kept.length;
      await writeAll(output, kept);
    }
  });
  return bytes;
}
