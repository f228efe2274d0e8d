// What a query reads: the units of the store that can hold a match, or the files of a folder.

import { dirname, join } from "node:path";
import { readFooter } from "../../formats/parquet/footer.ts";
import { ALL_TIME, intersect, type Interval, touches, union } from "../../records/intervals.ts";
import { type Month, monthStart } from "../../records/months.ts";
import { type RecordType, schemaOf } from "../../records/schema.ts";
import { listDirectory } from "../../runtime/files.ts";
import type { Selection } from "../../engine/select/selection.ts";
import { StoreIndex } from "../../store/index-db.ts";
import { type Directories, type Unit, unitFolder } from "../../store/layout.ts";
import { readManifest, type Shard } from "../../store/manifest.ts";
import type { HeldFolder } from "../../store/shard-folder.ts";
import { unchangedCheck } from "../../store/unchanged.ts";

/** Shards of one type that hold no record twice. */
export interface Part {
  type: RecordType;
  /** The columns that its shards have. */
  fields: string[];
  shards: { path: string; rows?: number; assertUnchanged?: () => void }[];
  /** Narrows the selection for this part. */
  times?: Interval[];
  /** The times in which another part may hold the same records. */
  shared: Interval[];
}

/** The copy that was fetched last is read first, and so is the one printed. */
const READING_ORDER = ["subreddit", "user", "file", "month"];

const spanOf = ({ first, last }: Shard): Interval => first === null || last === null ? ALL_TIME : [first, last + 1];

function shardsIn({ directory, manifest }: HeldFolder, shards = manifest.shards): Part["shards"] {
  const assertUnchanged = unchangedCheck(directory, manifest);
  return shards.map(({ name, rows }) => ({ path: join(directory, name), rows, assertUnchanged }));
}

async function candidateUnits(directories: Directories, { subreddits }: Selection): Promise<Unit[]> {
  using index = await StoreIndex.open(directories);
  const units = subreddits
    ? index.all<Unit>(
      "SELECT kind, name, type FROM units WHERE EXISTS " +
        "(SELECT 1 FROM json_each(?) CROSS JOIN subreddits WHERE unit = units.id AND subreddits.name = value)",
      JSON.stringify(subreddits),
    )
    : index.all<Unit>("SELECT kind, name, type FROM units");
  const rank = ({ kind, name, type }: Unit): string => `${READING_ORDER.indexOf(kind)} ${name} ${type}`;
  return units.sort((a, b) => rank(a) < rank(b) ? -1 : 1);
}

/** With `months`, a monthly dump counts whole and any other unit by its records' times. */
export async function storeParts(directories: Directories, selection: Selection, months?: Month[]): Promise<Part[]> {
  const monthTimes = months && union(months.map((month): Interval => [monthStart(month), monthStart(month, 1)]));
  const found: { unit: Unit; part: Part; span: Interval[] }[] = [];
  for (const unit of await candidateUnits(directories, selection)) {
    const { kind, name, type } = unit;
    if (
      kind === "month" && months?.includes(name) === false ||
      kind === "user" && selection.authors?.includes(name) === false
    ) continue;
    const held = await unitFolder(directories, unit).read();
    if (!held) continue;
    const times = kind === "month" ? undefined : monthTimes;
    const wanted = intersect(times ?? [ALL_TIME], [selection.period ?? ALL_TIME]);
    const shards = held.manifest.shards.filter((shard) => touches(wanted, spanOf(shard)[0], spanOf(shard)[1] - 1));
    const fields = schemaOf(type, held.manifest.settings.extras).map((field) => field.name);
    const part = {
      type,
      fields,
      times,
      shared: [],
      shards: shardsIn(held, shards),
    };
    found.push({ unit, part, span: union(shards.map(spanOf)) });
  }
  return found.map(({ unit, part, span }) => {
    // Two subreddits never share a record, nor do two users or two monthly dumps.
    const rivals = found.filter((other) =>
      other.part !== part && other.unit.type === unit.type && (other.unit.kind !== unit.kind || unit.kind === "file")
    );
    const hull = (times: Interval[]): Interval[] => times.length ? [[times[0][0], times.at(-1)![1]]] : [];
    return { ...part, shared: intersect(hull(span), union(...rivals.map((rival) => hull(rival.span)))) };
  });
}

/** The Parquet files under a path, in the order of their numbers, leaving out names that start with `.` or `_`. */
export async function parquetFiles(path: string): Promise<Part["shards"]> {
  if (!(await Deno.stat(path)).isDirectory) return path.endsWith(".parquet") ? [{ path }] : [];
  // Where there is a manifest, a shard that has gone missing is an error and not a smaller result.
  const manifest = await readManifest(path);
  if (manifest) return shardsIn({ directory: path, manifest });
  const entries = (await listDirectory(path)).filter(({ name, isFile }) =>
    !/^[._]/.test(name) && (!isFile || name.endsWith(".parquet"))
  );
  const padded = (name: string): string => name.replace(/\d+/g, (digits) => digits.padStart(12, "0"));
  const files = [];
  for (const { name } of entries.sort((a, b) => padded(a.name) < padded(b.name) ? -1 : 1)) {
    files.push(await parquetFiles(join(path, name)));
  }
  return files.flat();
}

/** A folder with a manifest, or of numbered shards, is taken to have one schema. Any other file speaks for itself. */
export function folderParts(files: Part["shards"]): Part[] {
  const groups = Map.groupBy(files, ({ path }) => /[/\\]\d+\.parquet$/.test(path) ? dirname(path) : path);
  return Array.from(groups.values(), (shards) => {
    const { type, names } = readFooter(shards[0].path);
    return { type, fields: names, shards, shared: [] };
  });
}
