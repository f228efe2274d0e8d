// Compares the inventory with the manifests, without the update that opening it would make.

import { messageOf } from "../../runtime/errors.ts";
import { statIfExists } from "../../runtime/files.ts";
import { openDatabase } from "../inventory.ts";
import { type Unit, unitLabel } from "../layout.ts";
import { type Manifest, totalBytes } from "../manifest.ts";
import { type Problem, REPAIR } from "./problem.ts";

const INDEXED = `
  SELECT kind, name, type, shards, records, bytes,
    (SELECT total(records) FROM months WHERE unit = id) AS byMonth,
    (SELECT total(records) FROM subreddits WHERE unit = id) AS bySubreddit
  FROM units`;

const keyOf = (unit: Unit): string => `${unit.kind} ${unitLabel(unit)}`;

function differences(path: string, manifests: Map<string, Manifest | undefined>): string[] {
  using db = openDatabase(path, { readOnly: true });
  const [verdict] = Object.values(db.prepare("PRAGMA quick_check(1)").get()!);
  if (verdict !== "ok") throw new Error(String(verdict));
  const rows = db.prepare(INDEXED).all();
  const indexed = new Map(rows.map((row) => [keyOf(row as unknown as Unit), row]));
  return [...new Set([...manifests.keys(), ...indexed.keys()])].filter((key) => {
    const row = indexed.get(key);
    const manifest = manifests.get(key);
    // A unit whose manifest cannot be read has a problem of its own.
    if (!manifest) return !manifests.has(key);
    if (!row) return true;
    const countsAgree = [row.records, row.byMonth, row.bySubreddit].every((count) => count === manifest.records);
    return !countsAgree || row.shards !== manifest.shards.length || row.bytes !== totalBytes(manifest);
  });
}

export function checkInventory(path: string, units: { unit: Unit; manifest?: Manifest }[]): Problem[] {
  const found = (problem: string): Problem[] => [{ subject: "index", problem, remedy: REPAIR }];
  if (!statIfExists(path)) return units.some(({ manifest }) => manifest) ? found("it is missing") : [];
  try {
    const manifests = new Map(units.map(({ unit, manifest }) => [keyOf(unit), manifest]));
    const keys = differences(path, manifests);
    return keys.length ? found(`it disagrees with the store on ${keys.length} units, such as the ${keys[0]}`) : [];
  } catch (error) {
    return found(`it cannot be read (${messageOf(error)})`);
  }
}
