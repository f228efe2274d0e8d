// The views `comments` and `submissions`: all that the store holds, each record once, less the removal list.

import { quotedIdentifier, quotedString } from "@duckdb/node-api";
import type { Part } from "../jobs/query/scope.ts";
import { touches } from "../records/intervals.ts";
import { type RecordType, schemaOf } from "../records/schema.ts";
import type { Removals } from "../engine/select/selection.ts";
import { filesArgument, textList } from "./database.ts";
import { SQL_TYPES } from "./schema-sql.ts";

// A space keeps these apart from the name of any extra field.
const FILE = "shard path";
const RANK = '"reading order"';
const UNION = " UNION ALL BY NAME ";

const pathsOf = (parts: Part[]): string[] => parts.flatMap(({ shards }) => shards.map(({ path }) => path));

/** One read for each set of columns, so that DuckDB need not open every shard to learn them. */
function readAll(parts: Part[], conditions: string[], options = ""): string[] {
  const where = conditions.length ? ` WHERE ${conditions.join(" AND ")}` : "";
  return Array.from(
    Map.groupBy(parts, ({ fields }) => fields.join()).values(),
    (alike) => `SELECT * FROM read_parquet(${filesArgument(pathsOf(alike))}${options})${where}`,
  );
}

/** Rows of parts that may hold the same records. The first part that has a record gives it. */
function firstCopies(parts: Part[], conditions: string[]): string {
  const ranks = parts.flatMap((part, rank) => pathsOf([part]).map((path) => `(${quotedString(path)}, ${rank})`));
  const ranked = (some: Part[]): string =>
    `(SELECT * FROM (${readAll(some, conditions, `, filename = '${FILE}'`).join(UNION)}) ` +
    `JOIN (VALUES ${ranks.join(", ")}) AS ranks("${FILE}", ${RANK}) USING ("${FILE}"))`;
  // Monthly dumps come last, so their ids, which are most of the store's, are never held in memory.
  const earlier = parts.filter((part, at) =>
    parts.slice(at + 1).some(({ shared }) => shared.some(([start, end]) => touches(part.shared, start, end - 1)))
  );
  const unseen = earlier.length
    ? ` ANTI JOIN ${ranked(earlier)} AS given ON given.id = held.id AND given.${RANK} < held.${RANK}`
    : "";
  return `SELECT held.* EXCLUDE ("${FILE}", ${RANK}) FROM ${ranked(parts)} AS held${unseen}`;
}

function notListed(expression: string, names: string[] = []): string[] {
  return names.length ? [`coalesce(${expression} NOT IN (SELECT lower(unnest(${textList(names)}))), true)`] : [];
}

export function createView(type: RecordType, storeParts: Part[], removals?: Removals): string {
  const parts = storeParts.filter((part) => part.type === type && part.shards.length);
  const conditions = [
    ...notListed("lower(author)", removals?.authors),
    ...notListed("regexp_replace(lower(id), '^t[13]_', '')", removals?.ids[type]),
  ];
  const columns = schemaOf(type, parts.flatMap(({ fields }) => fields))
    .map((field) => `NULL::${SQL_TYPES[field.type]} AS ${quotedIdentifier(field.name)}`);
  const sharing = parts.filter(({ shared }) => shared.length);
  const sources = [
    `SELECT ${columns.join(", ")} WHERE false`,
    ...sharing.length ? [firstCopies(sharing, conditions)] : [],
    ...readAll(parts.filter(({ shared }) => !shared.length), conditions),
  ];
  return `CREATE VIEW ${type} AS ${sources.join(UNION)}`;
}
