// A unit's _subreddits.json: a JSON array, written with a line for each few thousand counts so that it can be read
// in parts.

import { join } from "node:path";
import type { SubredditCount } from "../records/census.ts";
import { writeAll, writeSynced } from "../runtime/files.ts";
import { DamagedManifest, SUBREDDITS_FILE } from "./manifest.ts";

const COUNTS_A_LINE = 4096;
const LINE_BREAK = ",\n";

export function writeSubredditCounts(directory: string, counts: IteratorObject<SubredditCount>): Promise<void> {
  return writeSynced(join(directory, SUBREDDITS_FILE), async (file) => {
    let line: string[] = [];
    let text = "[";
    for (const count of counts) {
      if (line.length === COUNTS_A_LINE) {
        await writeAll(file, new TextEncoder().encode(text + line.join()));
        text = LINE_BREAK;
        line = [];
      }
      line.push(JSON.stringify(count));
    }
    await writeAll(file, new TextEncoder().encode(`${text}${line.join()}]`));
  });
}

/** The file is read once, however often the counts are gone through. Only its first line is kept parsed. */
export function readSubredditCounts(directory: string): Iterable<SubredditCount> {
  const path = join(directory, SUBREDDITS_FILE);
  const orDamaged = <Result>(read: () => Result): Result => {
    try {
      return read();
    } catch {
      throw new DamagedManifest(path);
    }
  };
  const [, items] = orDamaged(() => /^\[(.*)\]\s*$/s.exec(Deno.readTextFileSync(path))!.slice());
  const parse = (line: string): SubredditCount[] => orDamaged(() => JSON.parse(`[${line}]`));
  const [firstLine, ...otherLines] = items.split(LINE_BREAK);
  const firstCounts = parse(firstLine);
  return {
    *[Symbol.iterator]() {
      yield* firstCounts;
      for (const line of otherLines) yield* parse(line);
    },
  };
}
