// Counts from the inventory, less the rows that a newer copy supersedes, so that each record counts once.

import type { TimeSpan } from "../records/census.ts";
import { type Month, monthOf } from "../records/months.ts";
import type { Entity } from "../records/names.ts";
import { RECORD_TYPES, type RecordType } from "../records/schema.ts";
import type { Inventory, ListedUnit } from "./inventory.ts";

export type Grouping = "month" | "type" | "subreddit";

export interface Amounts {
  shards: number;
  records: number;
  bytes: number;
}

export type GroupTotals = { [Key in Grouping]?: string | null } & Amounts & { type: RecordType; indexed: number };

export interface EntityTotals extends Amounts, TimeSpan {
  type: RecordType;
  months: Record<Month, number>;
}

/** Rows by month and by subreddit. */
export interface RowCounts {
  months: Record<Month, number>;
  subreddits: [name: string, rows: number][];
}

/** What one unit holds of an entity. */
interface Share extends Amounts, TimeSpan {
  id: number;
  type: RecordType;
  isWholeUnit: number;
}

/** A part of a unit gets the share of its bytes that it has of its rows. Superseded rows take room too. */
const SHARE_OF_BYTES = "1.0 * units.bytes * part.records / units.records";
const UNIQUE_RECORDS = "part.records - coalesce(superseded.records, 0)";
/** A unit that a fetch has added to since counts by the share of it that its index covers. */
const indexedOf = (records: string): string =>
  `CAST(round(total((${records}) * 1.0 * (outline ->> 'indexed') / units.records)) AS INTEGER) AS indexed`;
const UNIQUE_IN_UNIT = "records - (SELECT coalesce(sum(records), 0) FROM superseded_months WHERE unit = id)";
const SUMS = `type, sum(part.shards) AS shards, sum(${UNIQUE_RECORDS}) AS records,
  CAST(round(total(${SHARE_OF_BYTES})) AS INTEGER) AS bytes, ${indexedOf(UNIQUE_RECORDS)}`;
const MONTH_PARTS = `months AS part JOIN units ON id = part.unit
  LEFT JOIN superseded_months AS superseded ON superseded.unit = id AND superseded.month = part.month`;
const SUPERSEDED_SUBREDDITS =
  "LEFT JOIN superseded_subreddits AS superseded ON superseded.unit = id AND superseded.name = part.name";

const BY_GROUPING: Record<Grouping, string> = {
  type: `SELECT type, sum(shards) AS shards, sum(${UNIQUE_IN_UNIT}) AS records, sum(bytes) AS bytes,
      ${indexedOf(UNIQUE_IN_UNIT)}
    FROM units GROUP BY 1 ORDER BY 1`,
  month: `SELECT nullif(part.month, '') AS month, ${SUMS} FROM ${MONTH_PARTS} GROUP BY 1, 2 ORDER BY 1, 2`,
  subreddit: `SELECT nullif(min(part.name), '') AS subreddit, ${SUMS}
    FROM subreddits AS part JOIN units ON id = part.unit ${SUPERSEDED_SUBREDDITS}
    GROUP BY part.name, type ORDER BY 4 DESC, 1, 2`,
};
const SHARES_OF_SUBREDDIT = `
  SELECT id, type, part.shards, ${UNIQUE_RECORDS} AS records, CAST(round(${SHARE_OF_BYTES}) AS INTEGER) AS bytes,
    first, last, part.records = units.records AS isWholeUnit
  FROM units CROSS JOIN subreddits AS part ON part.unit = id AND part.name = ? ${SUPERSEDED_SUBREDDITS}`;
const SHARES_OF_USER = `
  SELECT id, type, units.shards, units.records, bytes, min(first) AS first, max(last) AS last, 1 AS isWholeUnit
  FROM units JOIN subreddits ON unit = id WHERE kind = 'user' AND units.name = ? GROUP BY id`;
const MONTHS_OF_UNIT = `SELECT part.month, ${UNIQUE_RECORDS} AS records FROM ${MONTH_PARTS} WHERE id = ?`;

export class Totals {
  constructor(readonly inventory: Inventory) {
    inventory.execute("PRAGMA temp_store = MEMORY");
    inventory.execute("CREATE TEMP TABLE superseded_months (unit, month, records, PRIMARY KEY (unit, month))");
    inventory.execute(
      "CREATE TEMP TABLE superseded_subreddits (unit, name TEXT COLLATE NOCASE, records, PRIMARY KEY (unit, name))",
    );
  }

  subtract({ id, kind, name }: ListedUnit, { months, subreddits }: RowCounts): void {
    const addTo = (table: string): string =>
      `INSERT INTO ${table} VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET records = records + excluded.records`;
    for (const [month, rows] of Object.entries(months)) {
      this.inventory.execute(addTo("superseded_months"), id, kind === "month" ? name : month, rows);
    }
    for (const count of subreddits) this.inventory.execute(addTo("superseded_subreddits"), id, ...count);
  }

  /** A `limit` of 0 is none. */
  by(grouping: Grouping, limit: number): IteratorObject<GroupTotals> {
    return this.inventory.select<GroupTotals>(`${BY_GROUPING[grouping]} LIMIT ?`, limit || -1);
  }

  /** Of a user, the inventory knows only what was fetched by that name. */
  ofEntity({ kind, name }: Entity): EntityTotals[] {
    const all = this.inventory.select<Share>(kind === "user" ? SHARES_OF_USER : SHARES_OF_SUBREDDIT, name).toArray();
    return RECORD_TYPES.flatMap((type) => {
      const shares = all.filter((share) => share.type === type);
      if (shares.length === 0) return [];
      const sum = (amount: keyof Amounts): number => shares.reduce((total, share) => total + share[amount], 0);
      const times = shares.flatMap(({ first, last }) => [first, last]).filter((time) => time !== null);
      times.sort((a, b) => a - b);
      return {
        type,
        shards: sum("shards"),
        records: sum("records"),
        bytes: sum("bytes"),
        first: times.at(0) ?? null,
        last: times.at(-1) ?? null,
        months: this.#monthsOf(shares),
      };
    });
  }

  /** A share of a larger unit counts for the month in which it begins, which for a monthly dump is exact. */
  #monthsOf(shares: Share[]): Record<Month, number> {
    const months: Record<Month, number> = {};
    for (const { id, isWholeUnit, records, first } of shares) {
      const counts = isWholeUnit
        ? this.inventory.select<{ month?: Month; records: number }>(MONTHS_OF_UNIT, id)
        : [{ month: monthOf(first ?? NaN), records }];
      for (const { month, records } of counts) if (month) months[month] = (months[month] ?? 0) + records;
    }
    return months;
  }
}
