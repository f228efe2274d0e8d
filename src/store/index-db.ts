// A SQLite cache of the manifests. Opening it brings it up to date, so no writer can leave it wrong.

import { join } from "node:path";
import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import type { SubredditCount } from "../records/census.ts";
import { monthStart } from "../records/months.ts";
import { messageOf } from "../runtime/errors.ts";
import { ifExists, removeTree } from "../runtime/files.ts";
import { log } from "../runtime/log.ts";
import { type Directories, indexPath, listUnits, type Unit, unitFolder } from "./layout.ts";
import { lock } from "../runtime/lock.ts";
import { DamagedManifest, type Manifest, SUBREDDITS_FILE, totalBytes } from "./manifest.ts";
import type { ShardFolder } from "./shard-folder.ts";

/** An index of any other version is dropped and built again. */
const INDEX_VERSION = 1;
const SCHEMA = `
  CREATE TABLE units (
    id INTEGER PRIMARY KEY, kind TEXT, name TEXT, type TEXT, stamp TEXT, shards INTEGER, records INTEGER, bytes INTEGER
  );
  CREATE TABLE months (
    unit INTEGER, month TEXT, shards INTEGER, records INTEGER, PRIMARY KEY (unit, month)
  ) WITHOUT ROWID;
  CREATE TABLE subreddits (
    unit INTEGER, name TEXT COLLATE NOCASE, records INTEGER, shards INTEGER, first REAL, last REAL,
    PRIMARY KEY (unit, name)
  ) WITHOUT ROWID;
  PRAGMA user_version = ${INDEX_VERSION};`;

async function readUnit(folder: ShardFolder, isRetry = false): Promise<[Manifest, SubredditCount[]] | undefined> {
  const held = await folder.read();
  if (!held) return undefined;
  const path = join(held.directory, SUBREDDITS_FILE);
  try {
    return [held.manifest, JSON.parse(await Deno.readTextFile(path))];
  } catch {
    if (isRetry) throw new DamagedManifest(path);
    // A writer may have swapped the folder between the two reads.
    return readUnit(folder, true);
  }
}

async function removeDatabase(path: string): Promise<void> {
  await removeTree(`${path}-journal`);
  await removeTree(path);
}

export class StoreIndex implements Disposable {
  readonly #db: DatabaseSync;

  private constructor(path: string) {
    this.#db = new DatabaseSync(path, { timeout: 600_000 });
  }

  /** A damaged unit is an error, unless `onDamage` lets the index do without it. */
  static async open(directories: Directories, onDamage?: (error: Error) => void): Promise<StoreIndex> {
    const path = indexPath(directories);
    const units = await listUnits(directories);
    const open = async (location: string): Promise<StoreIndex> => {
      using opened = new DisposableStack();
      const index = opened.use(new StoreIndex(location));
      await index.#update(directories, units, onDamage);
      opened.move();
      return index;
    };
    if (units.length === 0 && !await ifExists(Deno.stat(path))) return await open(":memory:");
    try {
      using _writer = await lock(`${path}.lock`, "the index");
      return await open(path).catch(async (error) => {
        if (error instanceof DamagedManifest) throw error;
        log.debug`rebuilding the index: ${messageOf(error)}`;
        await removeDatabase(path);
        return await open(path);
      });
    } catch (error) {
      // A read-only or full disk must not stop a reader.
      log.debug`indexing in memory: ${messageOf(error)}`;
      return await open(":memory:");
    }
  }

  /** For a writer, whose own work stands even if some other unit is damaged. */
  static async refresh(directories: Directories): Promise<void> {
    using _index = await StoreIndex.open(directories, (error) => log.warn`${error.message}`);
  }

  static async rebuild(directories: Directories): Promise<void> {
    const path = indexPath(directories);
    {
      using _writer = await lock(`${path}.lock`, "the index");
      await removeDatabase(path);
    }
    using _index = await StoreIndex.open(directories, () => {});
  }

  async #update(directories: Directories, units: Unit[], onDamage?: (error: Error) => void): Promise<void> {
    const [{ user_version: version }] = this.all<{ user_version: number }>("PRAGMA user_version");
    if (version === 0) this.#db.exec(`BEGIN; ${SCHEMA} COMMIT`);
    else if (version !== INDEX_VERSION) throw new Error(`it has version ${version}`);

    const keyOf = ({ kind, name, type }: Unit, stamp: string): string => JSON.stringify([kind, name, type, stamp]);
    const indexed = this.all<Unit & { id: number; stamp: string }>("SELECT * FROM units");
    const stale = new Map(indexed.map((unit) => [keyOf(unit, unit.stamp), unit.id]));
    this.#db.exec("BEGIN");
    for (const unit of units) {
      const folder = unitFolder(directories, unit);
      // The stamp is taken first. If a writer swaps the folder now, the next opening sees that it changed.
      const stamp = (await folder.locate())?.stamp;
      if (stamp === undefined || stale.delete(keyOf(unit, stamp))) continue;
      const contents = await readUnit(folder).catch((error) => onDamage ? onDamage(error) : Promise.reject(error));
      if (contents) this.#add(unit, stamp, ...contents);
    }
    for (const id of stale.values()) {
      for (const rows of ["units WHERE id", "months WHERE unit", "subreddits WHERE unit"]) {
        this.#db.prepare(`DELETE FROM ${rows} = ?`).run(id);
      }
    }
    this.#db.exec("COMMIT");
  }

  #add({ kind, name, type }: Unit, stamp: string, manifest: Manifest, counts: SubredditCount[]): void {
    const { lastInsertRowid: unit } = this.#db.prepare("INSERT INTO units VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")
      .run(kind, name, type, stamp, manifest.shards.length, manifest.records, totalBytes(manifest));
    const addMonth = this.#db.prepare("INSERT INTO months VALUES (?, ?, ?, ?)");
    // A monthly dump is its month, whatever a stray record's time says.
    for (const [month, records] of Object.entries(kind === "month" ? { [name]: manifest.records } : manifest.months)) {
      const [start, end] = month && kind !== "month"
        ? [monthStart(month), monthStart(month, 1)]
        : [-Infinity, Infinity];
      const shards = manifest.shards.filter(({ first, last }) =>
        (first ?? -Infinity) < end && (last ?? Infinity) >= start
      );
      addMonth.run(unit, month, shards.length, records);
    }
    const addSubreddit = this.#db.prepare(`
      INSERT INTO subreddits VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
        records = records + excluded.records, shards = max(shards, excluded.shards),
        first = min(first, excluded.first), last = max(last, excluded.last)`);
    for (const count of counts) addSubreddit.run(unit, ...count);
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#db.prepare(sql).all(...values) as Row[];
  }

  iterate<Row>(sql: string, ...values: SQLInputValue[]): Iterable<Row> {
    return this.#db.prepare(sql).iterate(...values) as Iterable<Row>;
  }

  [Symbol.dispose](): void {
    this.#db.close();
  }
}
