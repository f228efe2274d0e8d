// A dataset on the Hub as parts to read: the months that its ledger lists, or else its Parquet files.

import pMap from "p-map";
import { fetchFooter } from "../../engine/remote/fetching.ts";
import type { RemotePart, RemoteShards } from "../../engine/remote/remote-groups.ts";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import { monthlyDumpName, parseDumpName } from "../../records/dump-names.ts";
import { ALL_TIME, intersect, type Interval } from "../../records/intervals.ts";
import { monthInterval, monthOf, monthsBetween } from "../../records/months.ts";
import { partitionOf } from "../../records/partitions.ts";
import { fieldNames, type RecordType } from "../../records/schema.ts";
import { digestOf } from "../../runtime/hash.ts";
import { log } from "../../runtime/log.ts";
import type { DatasetAddress } from "../../sources/hub/address.ts";
import { DatasetReader, type ListedFile } from "../../sources/hub/dataset-reader.ts";
import { INDEX_FILE, INDEXED_FORMAT, MANIFEST_FILE, totalBytes } from "../../store/manifest.ts";
import { inNaturalOrder } from "../../store/walk.ts";
import {
  indexFolder,
  type Ledger,
  LEDGER_FILE,
  type LedgerRow,
  monthFolder,
  type MonthKey,
  parseLedger,
  type PublishedIndex,
  RECORDS_FILE,
  splitKey,
} from "../publish/ledger.ts";
import { FIRST_MONTH, type NotHeld, spellMonths } from "../query/not-held.ts";
import type { Workspace } from "../workspace.ts";
import { readToken } from "./token.ts";

/** A rate limit is waited out for this long. */
const PATIENCE_MS = 600_000;
const FOOTERS_AT_ONCE = 16;
const MONTH_FOLDERS = /^(data(\/(comments|submissions)(\/\d{4}(\/\d\d)?)?)?)?$/;

/** It stands where a dump would, so that every job which reads dumps can read it. */
export interface RemoteDump {
  label: string;
  dump: DumpFile;
  part: RemotePart;
}

export class RemoteDataset {
  private constructor(readonly reader: DatasetReader, readonly dumps: RemoteDump[], readonly ledger?: Ledger) {}

  static async open(workspace: Workspace, address: DatasetAddress): Promise<RemoteDataset> {
    const { services: { hubUrl }, userAgent, timeoutMs, signal } = workspace;
    const reader = new DatasetReader(address, {
      hubUrl,
      token: readToken(workspace),
      userAgent,
      timeoutMs,
      signal,
      stallMs: PATIENCE_MS,
    });
    const rows = await reader.readText(LEDGER_FILE);
    // Any dataset may have a file of that name.
    const isLedger = rows !== undefined && /\bsize_bytes\b/.test(rows.split("\n", 1)[0]);
    if (!isLedger || !MONTH_FOLDERS.test(address.path)) return new RemoteDataset(reader, await filesOf(reader));
    const ledger = parseLedger(rows, undefined);
    const keys = [...ledger.rows.keys()].filter((key) => monthFolder(key).startsWith(address.path)).sort();
    return new RemoteDataset(reader, keys.map((key) => monthOfLedger(reader, key, ledger.rows.get(key)!)), ledger);
  }

  within(period: Interval = ALL_TIME): RemoteDump[] {
    return this.dumps.filter(({ dump: { month } }) => !month || intersect([monthInterval(month)], [period]).length > 0);
  }

  /** Names the months of the period that would be there in a whole archive, and are not. */
  async warnOfGaps(types: readonly RecordType[], period: Interval = ALL_TIME): Promise<void> {
    const { reader, ledger } = this;
    if (!ledger) return;
    const first = period[0] === ALL_TIME[0] ? undefined : monthOf(Math.max(0, period[0]));
    const last = period[1] === ALL_TIME[1] ? undefined : monthOf(period[1] - 1);
    const isInScope = (key: MonthKey): boolean => {
      const [month, type] = splitKey(key);
      return types.includes(type) && monthFolder(key).startsWith(reader.address.path) &&
        !(month < first! || month > last!) && month >= FIRST_MONTH[type];
    };
    const held = [...ledger.rows.keys()].map((key) => splitKey(key)[0]).sort();
    const lastPossible = [monthOf(Date.now() / 1000), ...held.slice(-1)].sort().at(-1)!;
    const lastExpected = [last ?? held.at(-1) ?? "", lastPossible].sort()[0];
    const unlisted = monthsBetween(first ?? held[0] ?? lastPossible, lastExpected)
      .flatMap((month) => types.map((type): MonthKey => `${month} ${type}`))
      .filter((key) => isInScope(key) && !ledger.rows.has(key));
    const isOpenEnded = last === undefined && !/\d\d\/\d\d$/.test(reader.address.path);
    if (!isOpenEnded && unlisted.length === 0 && !(last! > lastExpected)) return;

    const { records } = parseLedger(undefined, await reader.readText(RECORDS_FILE));
    const unfinished = [...records.keys()].filter((key) => isInScope(key) && !ledger.rows.has(key));
    const lacking = unlisted.filter((key) => !unfinished.includes(key));
    const { repo } = reader.address;
    if (lacking.length) log.warn`${repo} lacks ${spellMonths(byType(lacking))}`;
    if (unfinished.length) {
      log.warn`${repo} has not finished ${spellMonths(byType(unfinished.sort()))}, which are left out`;
    }
    if (isOpenEnded && held.length) log.info`${repo} goes from ${held[0]} to ${held.at(-1)}`;
  }
}

function byType(keys: MonthKey[]): NotHeld {
  return Array.from(
    Map.groupBy(keys.map(splitKey), ([, type]) => type),
    ([type, pairs]) => ({ type, months: pairs.map(([month]) => month) }),
  );
}

function describeRemote(
  { address: { repo }, commit }: DatasetReader,
  path: string,
  name: string,
  type: RecordType,
  bytes: number,
  version: unknown,
): DumpFile {
  const { stem, month } = parseDumpName(name);
  const identity = {
    name,
    bytes,
    fingerprint: digestOf(version),
    paths: [digestOf([repo, path])],
    dataset: `hf://datasets/${repo}@${commit}`,
  };
  return {
    path: `hf://datasets/${repo}/${path}`,
    stem,
    month,
    type,
    identity,
    compression: "zst",
    partition: {},
    window: 0,
  };
}

/** Undefined where the month has none, or one that another publisher has left behind. */
async function publishedIndex(
  reader: DatasetReader,
  key: MonthKey,
  row: LedgerRow,
): Promise<PublishedIndex | undefined> {
  const text = await reader.readText(`${indexFolder(key)}/${MANIFEST_FILE}`);
  try {
    const published: PublishedIndex = JSON.parse(text!);
    const { format, shards } = published;
    const rows = shards.reduce((sum, { rows }) => sum + rows, 0);
    return format === INDEXED_FORMAT && rows === Number(row.count) && totalBytes(published) === Number(row.size_bytes)
      ? published
      : undefined;
  } catch {
    return undefined;
  }
}

async function openMonth(reader: DatasetReader, key: MonthKey, row: LedgerRow): Promise<RemoteShards> {
  const folder = monthFolder(key);
  const published = await publishedIndex(reader, key, row);
  if (published) {
    const { shards, index } = published;
    return {
      shards: shards.map((shard) => ({ file: reader.open({ ...shard, path: `${folder}/${shard.name}` }) })),
      index: { shards, file: reader.open({ ...index, path: `${indexFolder(key)}/${INDEX_FILE}` }) },
    };
  }
  const files = parquetAmong(await reader.list(folder));
  if (files.length !== Number(row.shards)) {
    throw new Error(`the dataset has ${files.length} shards of it, and its ${LEDGER_FILE} lists ${row.shards}`);
  }
  return { shards: files.map((file) => ({ file: reader.open(file) })) };
}

function monthOfLedger(reader: DatasetReader, key: MonthKey, row: LedgerRow): RemoteDump {
  const [month, type] = splitKey(key);
  const version = [reader.address.repo, key, row.count, row.size_bytes, row.committed_at];
  let opening: Promise<RemoteShards> | undefined;
  return {
    label: key,
    dump: describeRemote(reader, monthFolder(key), monthlyDumpName(type, month), type, Number(row.size_bytes), version),
    part: {
      name: key,
      type,
      fields: fieldNames(type),
      records: Number(row.count),
      open: () => opening ??= openMonth(reader, key, row),
    },
  };
}

function parquetAmong(files: ListedFile[]): ListedFile[] {
  const byPath = new Map(files.filter(({ path }) => /\.parquet$/i.test(path)).map((file) => [file.path, file]));
  return inNaturalOrder(byPath.keys()).map((path) => byPath.get(path)!);
}

async function filesOf(reader: DatasetReader): Promise<RemoteDump[]> {
  const { path: named } = reader.address;
  const isFile = /\.parquet$/i.test(named);
  const listed = await reader.list(isFile ? named.replace(/\/?[^/]*$/, "") : named);
  const describe = async (entry: ListedFile): Promise<RemoteDump[]> => {
    const { path, bytes, sha256 = reader.commit } = entry;
    const file = reader.open(entry);
    const footer = await fetchFooter(file);
    const partition = partitionOf(path);
    const shards = { shards: [{ file, footer, partition }] };
    const name = path.replace(/\.parquet$/i, "").replace(/[^\w.=-]+/g, "_");
    return footer.types.map((type) => ({
      label: footer.types.length > 1 ? `${file.name} (${type})` : file.name,
      dump: {
        ...describeRemote(reader, path, `${name}.parquet`, type, bytes, [path, sha256]),
        stem: name,
        month: undefined,
      },
      part: {
        name: path,
        type,
        fields: [...footer.names, ...Object.keys(partition)],
        records: footer.rows,
        open: () => Promise.resolve(shards),
      },
    }));
  };
  const files = parquetAmong(listed).filter(({ path }) => !isFile || path === named);
  return (await pMap(files, describe, { concurrency: FOOTERS_AT_ONCE })).flat();
}
