import type { RecordType } from "../records/schema.ts";
import type { StoreIndex } from "./index-db.ts";

export type Grouping = "month" | "type" | "subreddit";

export type Totals = { [Key in Grouping]?: string | null } & {
  type: RecordType;
  shards: number;
  records: number;
  bytes: number;
};

/** A part of a unit gets the share of its bytes that it has of its rows. */
const SHARES = `type, sum(part.shards) AS shards, sum(part.records) AS records,
  CAST(round(sum(1.0 * units.bytes * part.records / units.records)) AS INTEGER) AS bytes`;

const QUERIES: Record<Grouping, string> = {
  type:
    "SELECT type, sum(shards) AS shards, sum(records) AS records, sum(bytes) AS bytes FROM units GROUP BY 1 ORDER BY 1",
  month: `SELECT nullif(month, '') AS month, ${SHARES}
    FROM months AS part JOIN units ON id = unit GROUP BY 1, 2 ORDER BY 1, 2`,
  subreddit: `SELECT nullif(min(part.name), '') AS subreddit, ${SHARES}
    FROM subreddits AS part JOIN units ON id = unit GROUP BY part.name, type ORDER BY 4 DESC, 1, 2`,
};

export function totalsBy(index: StoreIndex, grouping: Grouping, limit: number): Iterable<Totals> {
  return index.iterate<Totals>(`${QUERIES[grouping]} LIMIT ?`, limit || -1);
}
