// Compares the index with the manifests, without the update that opening it would make.

import { DatabaseSync } from "node:sqlite";
import { messageOf } from "../../runtime/errors.ts";
import { ifExists } from "../../runtime/files.ts";
import { type Unit, unitLabel } from "../layout.ts";
import { type Manifest, totalBytes } from "../manifest.ts";
import { type Problem, REPAIR } from "./problem.ts";

const INDEXED = `
  SELECT kind, name, type, shards, records, bytes,
    (SELECT total(records) FROM months WHERE unit = id) AS byMonth,
    (SELECT total(records) FROM subreddits WHERE unit = id) AS bySubreddit
  FROM units`;

function differences(path: string, manifests: Map<string, Manifest | undefined>): string[] {
  using db = new DatabaseSync(path, { readOnly: true, timeout: 600_000 });
  const [verdict] = Object.values(db.prepare("PRAGMA quick_check(1)").get()!);
  if (verdict !== "ok") throw new Error(String(verdict));
  const indexed = new Map(
    db.prepare(INDEXED).all().map((row) => [`${row.kind} ${unitLabel(row as unknown as Unit)}`, row]),
  );
  return [...new Set([...manifests.keys(), ...indexed.keys()])].filter((key) => {
    const [row, manifest] = [indexed.get(key), manifests.get(key)];
    // A unit whose manifest cannot be read has a problem of its own.
    if (!manifest) return !manifests.has(key);
    const { records, shards } = manifest;
    return String([row?.shards, row?.bytes, row?.records, row?.byMonth, row?.bySubreddit]) !==
      String([shards.length, totalBytes(manifest), records, records, records]);
  });
}

export async function checkIndex(path: string, units: { unit: Unit; manifest?: Manifest }[]): Promise<Problem[]> {
  const found = (problem: string): Problem[] => [{ subject: "index", problem, remedy: REPAIR }];
  if (!await ifExists(Deno.stat(path))) return units.some(({ manifest }) => manifest) ? found("it is missing") : [];
  try {
    const keys = differences(
      path,
      new Map(units.map(({ unit, manifest }) => [`${unit.kind} ${unitLabel(unit)}`, manifest])),
    );
    return keys.length ? found(`it disagrees with the store on ${keys.length} units, such as the ${keys[0]}`) : [];
  } catch (error) {
    return found(`it cannot be read (${messageOf(error)})`);
  }
}
