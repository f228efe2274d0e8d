import assert from "node:assert/strict";
import { parse } from "csv-parse/sync";
import { corpus } from "../../scripts/corpus.ts";
import { expectedRows } from "./oracle.ts";
import { readShard } from "./readers.ts";
import { jsonl, zstd } from "./sandbox.ts";

export const REPO = "tester/arctic";

export const dumpPath = (type, month) => `${type}/${type === "comments" ? "RC" : "RS"}_${month}.zst`;

/** Puts a dump in the raw directory, as a user might, and returns its rows. Use months without a known count. */
export function bring(box, type, month, count, data = "data") {
  const lines = [...corpus(type, month, count)];
  box.write(`${data}/raw/reddit/${dumpPath(type, month)}`, zstd(jsonl(lines)));
  return expectedRows(lines, type);
}

export const ledger = (hub, repo = REPO) => parse(hub.text(repo, "stats.csv") ?? "", { columns: true });

export function shardsOf(files, type, month) {
  return [...files].filter(([path]) => path.startsWith(`data/${type}/${month.replace("-", "/")}/`)).sort(([a], [b]) =>
    a < b ? -1 : 1
  );
}

export async function hubRows(hub, type, month, repo = REPO, commit) {
  return (await Promise.all(shardsOf(hub.files(repo, commit), type, month).map(([, bytes]) => readShard(bytes))))
    .flat();
}

/** At every commit, a month in the ledger has exactly its shards, and any other with shards is named as incomplete. */
export function assertSoundHistory(hub, repo = REPO) {
  assert.deepEqual(hub.violations, []);
  hub.repo(repo).commits.forEach((_, commit) => {
    const files = hub.files(repo, commit);
    const text = (path) => new TextDecoder().decode(files.get(path));
    const rows = parse(text("stats.csv"), { columns: true, bom: true });
    const finished = new Map(rows.map((row) => [`${row.year}-${row.month.padStart(2, "0")} ${row.type}`, row]));
    const held = [...files.keys()].map((path) => path.split("/")).filter(([top]) => top === "data").map((
      [, type, year, month],
    ) => `${year}-${month} ${type}`);
    for (const key of new Set([...held, ...finished.keys()])) {
      const shards = shardsOf(files, ...key.split(" ").reverse());
      const row = finished.get(key);
      if (row) {
        assert.deepEqual([shards.length, shards.reduce((sum, [, bytes]) => sum + bytes.length, 0)], [
          +row.shards,
          +row.size_bytes,
        ]);
      } else if (files.has("arctic.json")) assert.match(text("README.md"), new RegExp(`Incomplete:.*${key}`));
    }
  });
}
