// A SQLite cache of the manifests. Opening it brings it up to date, so no writer can leave it wrong.

import { join } from "node:path";
import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import type { SubredditCount } from "../records/census.ts";
import { monthStart } from "../records/months.ts";
import { messageOf } from "../runtime/errors.ts";
import { removeTree } from "../runtime/files.ts";
import { log } from "../runtime/log.ts";
import { type Directories, indexPath, listUnits, type Unit, unitFolder } from "./layout.ts";
import { lock } from "./lock.ts";
import { DamagedManifest, SUBREDDITS_FILE, totalBytes } from "./manifest.ts";
import type { HeldFolder } from "./shard-folder.ts";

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

export class StoreIndex implements Disposable {
  readonly #db: DatabaseSync;

  private constructor(path: string) {
    this.#db = new DatabaseSync(path, { timeout: 600_000 });
  }

  static async open(directories: Directories): Promise<StoreIndex> {
    const path = indexPath(directories);
    const units = await listUnits(directories);
    const open = async (location: string): Promise<StoreIndex> => {
      using opened = new DisposableStack();
      const index = opened.use(new StoreIndex(location));
      await index.#update(directories, units);
      opened.move();
      return index;
    };
    if (units.length === 0) return await open(":memory:");
    try {
      using _writer = await lock(`${path}.lock`, "the index");
      return await open(path).catch(async (error) => {
        if (error instanceof DamagedManifest) throw error;
        log.debug`rebuilding the index: ${messageOf(error)}`;
        await Promise.all([removeTree(path), removeTree(`${path}-journal`)]);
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
    try {
      using _index = await StoreIndex.open(directories);
    } catch (error) {
      log.warn`the index is not up to date: ${messageOf(error)}`;
    }
  }

  async #update(directories: Directories, units: Unit[]): Promise<void> {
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
      const held = await folder.read();
      if (held) await this.#add(unit, stamp, held);
    }
    for (const id of stale.values()) {
      for (const rows of ["units WHERE id", "months WHERE unit", "subreddits WHERE unit"]) {
        this.#db.prepare(`DELETE FROM ${rows} = ?`).run(id);
      }
    }
    this.#db.exec("COMMIT");
  }

  async #add({ kind, name, type }: Unit, stamp: string, { directory, manifest }: HeldFolder): Promise<void> {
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
    const path = join(directory, SUBREDDITS_FILE);
    const counts: SubredditCount[] = await Deno.readTextFile(path).then(JSON.parse).catch(() => {
      throw new DamagedManifest(path);
    });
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
