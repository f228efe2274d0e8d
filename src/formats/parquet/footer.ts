// Plans a read from a Parquet file's footer. The file may be arctic's, the Go tool's or DuckDB's.

import type { ColumnMetaData, CompressionCodec, FileMetaData, ParquetType, SchemaElement } from "hyparquet";
import { parquetMetadata, parquetSchema } from "hyparquet/src/metadata.js";
import type { RecordType, ValueType } from "../../records/schema.ts";
import { messageOf } from "../../runtime/errors.ts";
import { readRange } from "../../runtime/files.ts";
import { checkThrift } from "./thrift.ts";

/** The footer's length and the magic bytes. */
const TAIL_BYTES = 8;
const MAGIC = 0x31524150;
const USUAL_FOOTER_BYTES = 16 * 1024;
/** The most that pyarrow writes. The kernel's 32-bit sizes would wrap at eight times as many. */
export const MAX_GROUP_ROWS = 2 ** 26;
const TO_MILLISECONDS = { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 };

/** One column of one row group. */
export interface Chunk {
  type: ValueType;
  stored: ParquetType;
  /** What a stored time is divided by to give milliseconds. */
  divisor: number;
  nullable: boolean;
  codec: CompressionCodec;
  start: number;
  bytes: number;
  least?: unknown;
  most?: unknown;
}

export interface Group {
  rows: number;
  chunks: Record<string, Chunk>;
}

export interface Footer {
  type: RecordType;
  /** The columns that arctic can read. */
  names: string[];
  groups: Group[];
}

type Reading = Pick<Chunk, "type" | "stored" | "divisor" | "nullable">;

function readingOf(
  { type: stored, logical_type, converted_type, repetition_type }: SchemaElement,
): Reading | undefined {
  const types: Partial<Record<ParquetType, ValueType>> = {
    BYTE_ARRAY: "text",
    INT64: "int64",
    INT32: "int32",
    DOUBLE: "double",
    BOOLEAN: "boolean",
  };
  const type = stored && types[stored];
  if (!type || repetition_type === "REPEATED" || converted_type === "DECIMAL") return undefined;
  const unit = logical_type?.type === "TIMESTAMP"
    ? logical_type.unit
    : /^TIMESTAMP_(\w+)/.exec(converted_type ?? "")?.[1];
  const divisor = TO_MILLISECONDS[unit as keyof typeof TO_MILLISECONDS];
  return {
    type: divisor ? "timestamp" : type,
    stored,
    divisor: divisor ?? 1,
    nullable: repetition_type !== "REQUIRED",
  };
}

function chunkOf(reading: Reading, meta: ColumnMetaData): Chunk {
  // Some writers put 0 for "no dictionary".
  const start = Number(meta.dictionary_page_offset || meta.data_page_offset);
  const { min_value: least, max_value: most } = meta.statistics ?? {};
  return { ...reading, codec: meta.codec, start, bytes: Number(meta.total_compressed_size), least, most };
}

/** These numbers decide how much is allocated, so none is taken on trust. */
function checkGroup({ rows, chunks }: Group, names: string[], fileBytes: number): void {
  if (!Number.isInteger(rows) || rows < 0 || rows > MAX_GROUP_ROWS) {
    throw new Error(`a row group has ${rows} rows, and arctic reads up to ${MAX_GROUP_ROWS}`);
  }
  for (const name of names) {
    if (!Object.hasOwn(chunks, name)) throw new Error(`a row group lacks ${name}`);
    const { start, bytes } = chunks[name];
    if (!(start >= 0 && bytes >= 0 && start + bytes <= fileBytes)) throw new Error(`${name} lies outside the file`);
  }
}

function readMetadata(file: Deno.FsFile, size: number): FileMetaData {
  const tailOf = (bytes: number): ArrayBuffer =>
    readRange(file, Math.max(0, size - bytes), Math.min(size, bytes)).buffer;
  const tail = tailOf(USUAL_FOOTER_BYTES);
  const needed = new DataView(tail).getUint32(tail.byteLength - TAIL_BYTES, true) + TAIL_BYTES;
  const isParquet = new DataView(tail).getUint32(tail.byteLength - 4, true) === MAGIC && needed <= size;
  const footer = isParquet && needed > tail.byteLength ? tailOf(needed) : tail;
  // hyparquet says what is wrong with any other file.
  if (isParquet) checkThrift(new DataView(footer), footer.byteLength - needed);
  return parquetMetadata(footer, { geoparquet: false });
}

export function unreadable(path: string, cause: unknown): Error {
  return new Error(
    `${path} cannot be read as Parquet (${messageOf(cause)}); for a store, arctic check names the remedy`,
    { cause },
  );
}

export function readFooter(path: string): Footer {
  let names: string[];
  let groups: Group[];
  try {
    using file = Deno.openSync(path);
    const { size } = file.statSync();
    const metadata = readMetadata(file, size);
    const readings = new Map(parquetSchema(metadata).children.map(({ element }) => [element.name, readingOf(element)]));
    names = [...readings.keys()].filter((name) => readings.get(name));
    groups = metadata.row_groups.map(({ num_rows, columns }) => ({
      rows: Number(num_rows),
      chunks: Object.fromEntries(columns.flatMap(({ meta_data: meta }) => {
        const reading = readings.get(meta!.path_in_schema[0]);
        return reading ? [[meta!.path_in_schema[0], chunkOf(reading, meta!)]] : [];
      })),
    }));
    for (const group of groups) checkGroup(group, names, size);
    if (groups.reduce((sum, { rows }) => sum + rows, 0) !== Number(metadata.num_rows)) {
      throw new Error("its row counts disagree");
    }
  } catch (error) {
    throw unreadable(path, error);
  }
  // `--with` can add either type's columns to the other, but only after its own.
  const telling = names.find((name) => name === "body" || name === "title");
  if (!telling || !names.includes("id")) {
    throw new Error(`${path} holds neither comments nor submissions: it lacks id, and body or title`);
  }
  return { type: telling === "body" ? "comments" : "submissions", names, groups };
}
