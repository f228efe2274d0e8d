// What the store holds, in SQLite: a cache of the manifests, and of which rows other units supersede. Opening it brings
// it up to date, so no writer can leave it wrong. The totals that it can give are in totals.ts.

import { basename, dirname, join } from "node:path";
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import type { SubredditCount, TimeSpan } from "../records/census.ts";
import { spansMeet } from "../records/extent.ts";
import { monthInterval } from "../records/months.ts";
import { messageOf } from "../runtime/errors.ts";
import { realPathOf, removeTree, statIfExists } from "../runtime/files.ts";
import { lock } from "../runtime/lock.ts";
import { log } from "../runtime/log.ts";
import { type Directories, inventoryPath, listUnits, type Unit, unitFolder } from "./layout.ts";
import { DamagedManifest, type Manifest, totalBytes } from "./manifest.ts";
import type { HeldFolder } from "./shard-folder.ts";
import { readSubredditCounts } from "./subreddit-counts.ts";
import { outlineOf, type UnitOutline } from "./unit-outline.ts";

/** A database of any other version is dropped and built again. */
const VERSION = 4;
const SCHEMA = `
  CREATE TABLE units (
    id INTEGER PRIMARY KEY, kind TEXT, name TEXT, type TEXT, stamp TEXT, shards INTEGER, records INTEGER, bytes INTEGER,
    outline TEXT
  );
  CREATE TABLE months (
    unit INTEGER, month TEXT, shards INTEGER, records INTEGER, PRIMARY KEY (unit, month)
  ) WITHOUT ROWID;
  CREATE TABLE subreddits (
    unit INTEGER, name TEXT COLLATE NOCASE, records INTEGER, shards INTEGER, first REAL, last REAL,
    PRIMARY KEY (unit, name)
  ) WITHOUT ROWID;
  CREATE TABLE superseded (signature TEXT PRIMARY KEY, mask BLOB, census TEXT);
  PRAGMA user_version = ${VERSION};`;
const BUSY_TIMEOUT_MS = 600_000;
const IN_MEMORY = ":memory:";
/** A call into SQLite costs as much as the insertion of a row. */
const ROWS_AN_INSERT = 32;

/** The spellings of one name share a row. */
function subredditInsert(rows: number): string {
  return `
    INSERT INTO subreddits VALUES ${Array(rows).fill("(?, ?, ?, ?, ?, ?)").join()} ON CONFLICT DO UPDATE SET
      name = min(name COLLATE BINARY, excluded.name), records = records + excluded.records,
      shards = max(shards, excluded.shards), first = min(first, excluded.first), last = max(last, excluded.last)`;
}

export interface ListedUnit extends Unit {
  id: number;
  outline: UnitOutline;
}

/** The rows of a shard that a newer copy supersedes. */
export interface SupersededRows {
  /** Compressed, and empty where there are none. */
  mask: Uint8Array;
  /** Their counts as JSON, once `stats` has needed them. */
  census: string | null;
}

type OnDamage = (error: Error) => void;
type StampedUnit = Unit & { stamp: string };

const keyOf = ({ kind, name, type, stamp }: StampedUnit): string => `${kind} ${type} ${stamp} ${name}`;

/** The stamps are taken before any manifest is read. If a writer swaps a folder between, the next opening sees it. */
function stampUnits(directories: Directories): StampedUnit[] {
  return listUnits(directories).flatMap((unit) => {
    const stamp = unitFolder(directories, unit).stamp();
    return stamp === undefined ? [] : [{ ...unit, stamp }];
  });
}

/** Deno's SQLite refuses a path that leads through a link. */
export function openDatabase(path: string, { readOnly = false } = {}): DatabaseSync {
  const location = path === IN_MEMORY ? path : join(realPathOf(dirname(path)), basename(path));
  return new DatabaseSync(location, { readOnly, timeout: BUSY_TIMEOUT_MS });
}

async function removeDatabase(path: string): Promise<void> {
  await removeTree(`${path}-journal`);
  await removeTree(path);
}

export class Inventory implements Disposable {
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  private constructor(path: string, readonly directories: Directories) {
    this.#db = openDatabase(path);
  }

  /** A damaged unit is an error, unless `onDamage` lets the inventory do without it. */
  static async open(directories: Directories, onDamage?: OnDamage): Promise<Inventory> {
    const path = inventoryPath(directories);
    const units = stampUnits(directories);
    const exists = statIfExists(path) !== undefined;
    const current = exists ? Inventory.#openIfCurrent(path, directories, units) : undefined;
    if (current) return current;
    const openAndUpdate = (location: string): Inventory => {
      using opening = new DisposableStack();
      const inventory = opening.use(new Inventory(location, directories));
      inventory.#update(units, onDamage);
      opening.move();
      return inventory;
    };
    if (units.length === 0 && !exists) return openAndUpdate(IN_MEMORY);
    try {
      using _writer = await lock(`${path}.lock`, "the index");
      try {
        return openAndUpdate(path);
      } catch (error) {
        if (error instanceof DamagedManifest) throw error;
        log.debug`rebuilding the index: ${messageOf(error)}`;
        await removeDatabase(path);
        return openAndUpdate(path);
      }
    } catch (error) {
      // A read-only or full disk must not stop a reader.
      log.debug`indexing in memory: ${messageOf(error)}`;
      return openAndUpdate(IN_MEMORY);
    }
  }

  /** The usual case, which needs no lock and reads no manifest. */
  static #openIfCurrent(path: string, directories: Directories, units: StampedUnit[]): Inventory | undefined {
    using opening = new DisposableStack();
    try {
      const inventory = opening.use(new Inventory(path, directories));
      if (inventory.#version() !== VERSION) return undefined;
      const listed = inventory.#listedIds();
      if (listed.size !== units.length || !units.every((unit) => listed.has(keyOf(unit)))) return undefined;
      opening.move();
      return inventory;
    } catch {
      // The update rebuilds a database that cannot be read.
      return undefined;
    }
  }

  /** Starts from nothing, so that no free page keeps what a deleted row held. */
  static async rebuild(directories: Directories, onDamage: OnDamage): Promise<void> {
    const path = inventoryPath(directories);
    {
      using _writer = await lock(`${path}.lock`, "the index");
      await removeDatabase(path);
    }
    using _rebuilt = await Inventory.open(directories, onDamage);
  }

  #prepared(sql: string): StatementSync {
    if (!this.#statements.has(sql)) this.#statements.set(sql, this.#db.prepare(sql));
    return this.#statements.get(sql)!;
  }

  /** For src/store/ alone, where each statement has a name. */
  select<Row>(sql: string, ...values: SQLInputValue[]): IteratorObject<Row> {
    return Iterator.from(this.#prepared(sql).iterate(...values) as Iterable<Row>);
  }

  execute(sql: string, ...values: SQLInputValue[]): void {
    this.#prepared(sql).run(...values);
  }

  #version(): number {
    return Number(this.#prepared("PRAGMA user_version").get()!.user_version);
  }

  #listedIds(): Map<string, number> {
    const rows = this.select<StampedUnit & { id: number }>("SELECT id, kind, name, type, stamp FROM units");
    return new Map(rows.map((unit) => [keyOf(unit), unit.id]));
  }

  #update(units: StampedUnit[], onDamage?: OnDamage): void {
    const version = this.#version();
    if (version !== 0 && version !== VERSION) throw new Error(`it has version ${version}`);
    this.#db.exec("BEGIN IMMEDIATE");
    if (version === 0) this.#db.exec(SCHEMA);
    const stale = this.#listedIds();
    for (const unit of units) {
      if (stale.delete(keyOf(unit))) continue;
      try {
        this.#addUnit(unit);
      } catch (error) {
        // A failure of SQLite is no unit's.
        if (!onDamage || "errcode" in (error as Error)) throw error;
        onDamage(error as Error);
      }
    }
    for (const id of stale.values()) this.#removeUnit(id);
    this.#db.exec("COMMIT");
  }

  #removeUnit(id: number): void {
    this.execute("DELETE FROM units WHERE id = ?", id);
    this.execute("DELETE FROM months WHERE unit = ?", id);
    this.execute("DELETE FROM subreddits WHERE unit = ?", id);
  }

  #addUnit(unit: StampedUnit, isRetry = false): void {
    const held = unitFolder(this.directories, unit).read();
    if (!held) return;
    const id = Number(this.#prepared("SELECT coalesce(max(id), 0) + 1 AS id FROM units").get()!.id);
    try {
      this.#insertUnit(id, unit, held);
    } catch (error) {
      this.#removeUnit(id);
      if (isRetry) throw error;
      // A writer may have swapped the folder between the reads of its two files.
      this.#addUnit(unit, true);
    }
  }

  #insertUnit(id: number, { kind, name, type, stamp }: StampedUnit, { directory, manifest }: HeldFolder): void {
    const counts = readSubredditCounts(directory);
    const outline = JSON.stringify(outlineOf(manifest, counts));
    const { shards, records } = manifest;
    const values = [id, kind, name, type, stamp, shards.length, records, totalBytes(manifest), outline];
    this.execute("INSERT INTO units VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", ...values);
    // A monthly dump is its month, whatever a stray record's time says.
    const months = kind === "month" ? [[name, shards.length, records]] : monthRows(manifest);
    for (const row of months) this.execute("INSERT INTO months VALUES (?, ?, ?, ?)", id, ...row);
    this.#insertSubreddits(id, counts);
  }

  #insertSubreddits(id: number, counts: Iterable<SubredditCount>): void {
    let values: SQLInputValue[] = [];
    let rows = 0;
    for (const [name, records, shards, first, last] of counts) {
      values.push(id, name, records, shards, first, last);
      if (++rows < ROWS_AN_INSERT) continue;
      this.execute(subredditInsert(rows), ...values);
      values = [];
      rows = 0;
    }
    if (rows) this.execute(subredditInsert(rows), ...values);
  }

  units(): ListedUnit[] {
    const rows = this.select<Unit & { id: number; outline: string }>("SELECT id, kind, name, type, outline FROM units");
    return rows.map((row) => ({ ...row, outline: JSON.parse(row.outline) })).toArray();
  }

  /** The ids of the units that hold a record of any of these. */
  unitsWithSubreddits(names: string[]): Set<number> {
    const rows = this.select<{ id: number }>(
      `SELECT id FROM units WHERE EXISTS
        (SELECT 1 FROM json_each(?) CROSS JOIN subreddits WHERE unit = units.id AND subreddits.name = value)`,
      JSON.stringify(names),
    );
    return new Set(rows.map(({ id }) => id));
  }

  /** Of the named subreddits alone. Where a name has several spellings, they count as the one that sorts first. */
  subredditCounts({ id }: ListedUnit, names: string[]): Iterable<SubredditCount> {
    const rows = this.select<{ name: string; records: number; shards: number } & TimeSpan>(
      "SELECT subreddits.* FROM json_each(?) CROSS JOIN subreddits WHERE unit = ? AND subreddits.name = value",
      JSON.stringify(names),
      id,
    );
    return rows.map(({ name, records, shards, first, last }) => [name, records, shards, first, last]);
  }

  supersededRows(signature: string): SupersededRows | undefined {
    const row = this.#prepared("SELECT mask, census FROM superseded WHERE signature = ?").get(signature);
    return row && { mask: row.mask as Uint8Array | null ?? new Uint8Array(), census: row.census as string | null };
  }

  saveSupersededRows(entries: Map<string, SupersededRows>): void {
    this.#writeIfPossible(() => {
      for (const [signature, { mask, census }] of entries) {
        this.execute("INSERT OR REPLACE INTO superseded VALUES (?, ?, ?)", signature, mask, census);
      }
    });
  }

  /** Drops what was worked out for shards that are gone, or that have other rivals now. */
  keepOnlySupersededRows(signatures: Set<string>): void {
    const held = this.select<{ signature: string }>("SELECT signature FROM superseded").map((row) => row.signature);
    const obsolete = held.filter((signature) => !signatures.has(signature)).toArray();
    if (obsolete.length === 0) return;
    this.#writeIfPossible(() => {
      for (const signature of obsolete) this.execute("DELETE FROM superseded WHERE signature = ?", signature);
    });
  }

  /** What cannot be saved, as on a read-only disk, is worked out again the next time. */
  #writeIfPossible(write: () => void): void {
    try {
      this.#db.exec("BEGIN IMMEDIATE");
      write();
      this.#db.exec("COMMIT");
    } catch (error) {
      log.debug`not saved in the index: ${messageOf(error)}`;
      if (this.#db.isTransaction) this.#db.exec("ROLLBACK");
    }
  }

  [Symbol.dispose](): void {
    this.#db.close();
  }
}

function monthRows({ months, shards }: Manifest): [month: string, shards: number, records: number][] {
  return Object.entries(months).map(([month, records]) => {
    const [start, end] = month ? monthInterval(month) : [-Infinity, Infinity];
    const holding = shards.filter((shard) => spansMeet(shard, { first: start, last: end - 1 }));
    return [month, holding.length, records];
  });
}
