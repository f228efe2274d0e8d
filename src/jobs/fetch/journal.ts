// What has come from the API and is not yet imported. It outlives a block or a kill.
//
// Records are appended to NAME.jsonl. NAME.json then says how many bytes of that are whole, and what times they cover.

import { Buffer } from "node:buffer";
import { createReadStream } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { failedWriting } from "../../runtime/errors.ts";
import { ifExists, readRange, removeAsides, removeTree, writeAll, writeDurably } from "../../runtime/files.ts";
import type { ApiRecord } from "../../sources/arctic-shift/client.ts";
import type { Coverage } from "../../store/manifest.ts";
import { joinCoverage, NO_COVERAGE } from "./coverage.ts";

const LINES_AT_ONCE = 1000;

interface Progress {
  bytes: number;
  coverage: Coverage;
}

export class Journal {
  private constructor(readonly path: string, public progress: Progress) {}

  /** The unit's lock must be held. */
  static async open(path: string): Promise<Journal> {
    const saved = await ifExists(Deno.readTextFile(`${path}.json`));
    const progress: Progress | undefined = saved && JSON.parse(saved);
    const size = (await ifExists(Deno.stat(`${path}.jsonl`)))?.size ?? 0;
    // Records that have gone missing are fetched again.
    return new Journal(path, progress && progress.bytes <= size ? progress : { bytes: 0, coverage: NO_COVERAGE });
  }

  async append(records: ApiRecord[], coverage: Coverage): Promise<void> {
    // The reader of lines would also break at these two, which JSON may hold unescaped.
    const lines = records.map(({ json }) =>
      json.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029") + "\n"
    );
    const bytes = new TextEncoder().encode(lines.join(""));
    await Deno.mkdir(dirname(this.path), { recursive: true });
    using file = await Deno.open(`${this.path}.jsonl`, { create: true, write: true });
    await file.truncate(this.progress.bytes);
    await file.seek(0, Deno.SeekMode.End);
    try {
      await writeAll(file, bytes);
      await file.sync();
    } catch (error) {
      throw failedWriting(`${this.path}.jsonl`, error);
    }
    const progress = {
      bytes: this.progress.bytes + bytes.length,
      coverage: joinCoverage(this.progress.coverage, coverage),
    };
    await writeDurably(`${this.path}.json`, JSON.stringify(progress));
    this.progress = progress;
  }

  /** Writes the newest copy of each record to `path`, in time order, and returns their ids. */
  async writeSorted(path: string): Promise<Set<string>> {
    const places = new Map<string, { time: number; start: number; length: number }>();
    let start = 0;
    const input = createReadStream(`${this.path}.jsonl`, { end: this.progress.bytes - 1 });
    for await (const line of createInterface({ input })) {
      const { id, created_utc: time } = JSON.parse(line);
      const length = Buffer.byteLength(line) + 1;
      places.set(String(id), { time: Number(time), start, length });
      start += length;
    }
    using file = await Deno.open(`${this.path}.jsonl`);
    await writeDurably(path, async (sorted) => {
      const inOrder = [...places.values()].sort((a, b) => a.time - b.time);
      for (let at = 0; at < inOrder.length; at += LINES_AT_ONCE) {
        await writeAll(
          sorted,
          Buffer.concat(
            inOrder.slice(at, at + LINES_AT_ONCE).map(({ start, length }) => readRange(file, start, length)),
          ),
        );
      }
    });
    return new Set(places.keys());
  }

  get sortedPath(): string {
    return `${this.path}.sorted.jsonl`;
  }

  async clear(): Promise<void> {
    for (const path of [`${this.path}.json`, `${this.path}.jsonl`, this.sortedPath]) {
      await removeTree(path);
      await removeAsides(path);
    }
  }
}
