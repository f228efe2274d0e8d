// What a dataset says of itself. stats.csv has a row for each finished month and type, and is the truth.
// arctic.json has what that file's columns cannot hold: where each month came from, and which are under way.

import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import type { DumpIdentity } from "../../formats/dump/dump-file.ts";
import { isMonth, type Month } from "../../records/months.ts";
import { RECORD_TYPES, type RecordType } from "../../records/schema.ts";
import { messageOf } from "../../runtime/errors.ts";
import type { Manifest, WriteSettings } from "../../store/manifest.ts";

export const LEDGER_FILE = "stats.csv";
export const RECORDS_FILE = "arctic.json";

const COUNTS = ["shards", "count", "size_bytes"] as const;
const COLUMNS = [
  "year",
  "month",
  "type",
  ...COUNTS,
  "zst_bytes",
  "dur_download_s",
  "dur_process_s",
  "dur_commit_s",
  "committed_at",
] as const;

/** As text, so that rows which others wrote go back as they came. */
export type LedgerRow = Record<typeof COLUMNS[number], string>;

export interface MonthRecord {
  /** False while its shards are going up. */
  complete: boolean;
  source: Omit<DumpIdentity, "modified" | "paths"> & { verified: boolean; infoHash?: string };
  settings: WriteSettings;
}

export type MonthKey = `${Month} ${RecordType}`;

export interface Ledger {
  rows: ReadonlyMap<MonthKey, LedgerRow>;
  records: ReadonlyMap<MonthKey, MonthRecord>;
}

export function splitKey(key: MonthKey): [Month, RecordType] {
  return key.split(" ") as [Month, RecordType];
}

export function monthFolder(key: MonthKey): string {
  const [month, type] = splitKey(key);
  return `data/${type}/${month.replace("-", "/")}`;
}

/** It is outside `data/`, where the card's patterns and other readers' would meet it. */
export function indexFolder(key: MonthKey): string {
  return monthFolder(key).replace("data/", "index/");
}

/** What a reader needs, beside the index itself, to find its bytes without a listing or a footer. */
export type PublishedIndex = Required<Pick<Manifest, "format" | "shards" | "index">>;

function parseRows(text: string): Map<MonthKey, LedgerRow> {
  const [header = [], ...lines]: string[][] = parse(text, {
    bom: true,
    skip_empty_lines: true,
    trim: true,
    record_delimiter: ["\r\n", "\n", "\r"],
  });
  const missing = COLUMNS.slice(0, 6).find((name) => !header.includes(name));
  if (missing) throw new Error(`it has no column ${missing}`);
  return new Map(lines.map((cells, index) => {
    const row = Object.fromEntries(header.map((name, column) => [name, cells[column]])) as LedgerRow;
    const month = `${row.year}-${row.month.padStart(2, "0")}`;
    const type = RECORD_TYPES.find((type) => type === row.type);
    if (!isMonth(month) || !type || !COUNTS.every((name) => /^\d+$/.test(row[name]))) {
      throw new Error(`row ${index + 1} is not a month, a type and their counts`);
    }
    return [`${month} ${type}`, row];
  }));
}

function parseRecords(text: string): Map<MonthKey, MonthRecord> {
  const { format, months } = JSON.parse(text);
  if (format !== 1) throw new Error(`it is in format ${format}, which needs a newer arctic`);
  const records = new Map(Object.entries(months) as [MonthKey, MonthRecord][]);
  if (!records.values().every((record) => record.settings && record.source)) {
    throw new Error("a month lacks its source or settings");
  }
  return records;
}

/** A file that is missing is empty. One that cannot be understood is an error. */
export function parseLedger(rows: string | undefined, records: string | undefined): Ledger {
  const read = <Value>(
    name: string,
    text: string | undefined,
    parse: (text: string) => Map<MonthKey, Value>,
  ): Map<MonthKey, Value> => {
    try {
      return text === undefined ? new Map() : parse(text);
    } catch (error) {
      throw new Error(
        `the dataset's ${name} cannot be read (${messageOf(error)}); restore it from the repository's history`,
      );
    }
  };
  return { rows: read(LEDGER_FILE, rows, parseRows), records: read(RECORDS_FILE, records, parseRecords) };
}

const inOrder = <Value>(map: ReadonlyMap<MonthKey, Value>): [MonthKey, Value][] =>
  [...map].sort(([a], [b]) => a < b ? -1 : 1);

export function formatLedger({ rows, records }: Ledger): Record<string, string> {
  const sorted = inOrder(rows).map(([, row]) => row);
  const columns = [...new Set([...COLUMNS, ...sorted.flatMap(Object.keys)])];
  return {
    [LEDGER_FILE]: stringify([columns, ...sorted.map((row) => columns.map((name) => row[name as keyof LedgerRow]))]),
    [RECORDS_FILE]: JSON.stringify({ format: 1, months: Object.fromEntries(inOrder(records)) }, null, 1) + "\n",
  };
}

/** Without a row, the month is incomplete. */
export function withMonth(
  ledger: Ledger,
  key: MonthKey,
  record: Omit<MonthRecord, "complete">,
  row?: LedgerRow,
): Ledger {
  const rows = new Map(ledger.rows);
  if (row) rows.set(key, row);
  else rows.delete(key);
  return { rows, records: new Map(ledger.records).set(key, { complete: row !== undefined, ...record }) };
}
