// Reads the footer of any writer's Parquet file: its columns, and where its row groups keep them.

import type { ColumnChunk, FileMetaData, RowGroup, SchemaTree } from "hyparquet";
import { parquetMetadata, parquetSchema } from "hyparquet/src/metadata.js";
import type { RecordType } from "../../records/schema.ts";
import { type RandomAccess, readRange, sizeOf } from "../../runtime/files.ts";
import { type Chunk, type GroupColumn, leafPaths, MAX_GROUP_ROWS } from "./chunks.ts";
import { columnNames } from "./column-names.ts";
import { type ColumnStatistics, type GroupStatistics, groupStatistics } from "./group-statistics.ts";
import { isCount, unreadable } from "./read-errors.ts";
import { storedTypeOf } from "./stored-type.ts";

export { unreadable };

/** The footer's length and the magic bytes. */
const TAIL_BYTES = 8;
const MAGIC = 0x31524150;
const USUAL_FOOTER_BYTES = 16 * 1024;
/** Far more than any writer's decimals have, and few enough to spell out. */
const MAX_SCALE = 1000;
const TYPES_BY_COLUMN = new Map<string, RecordType>([["body", "comments"], ["title", "submissions"]]);

export interface Group {
  rows: number;
  statistics: GroupStatistics;
  /** By the names in `Footer.names`. */
  columns: Record<string, GroupColumn>;
}

export interface Footer {
  /** Both where there is a `body` and a `title`, in the order of those columns. */
  types: RecordType[];
  /** Every top-level column, and `created_utc` where `created_at` stands in for it. */
  names: string[];
  rows: number;
  groups: Group[];
}

type Leaf = Pick<Chunk, "type" | "maxDefinitionLevel" | "maxRepetitionLevel">;

interface SchemaColumn {
  name: string;
  leaves: Leaf[];
  nested?: SchemaTree;
}

function readTail(file: RandomAccess, fileBytes: number, length: number): DataView<ArrayBuffer> {
  const start = Math.max(0, fileBytes - length);
  return new DataView(readRange(file, start, fileBytes - start).buffer);
}

function readMetadata(file: RandomAccess, fileBytes: number): FileMetaData {
  if (fileBytes < TAIL_BYTES) throw new Error("it is too short");
  let tail = readTail(file, fileBytes, USUAL_FOOTER_BYTES);
  const footerBytes = tail.getUint32(tail.byteLength - TAIL_BYTES, true) + TAIL_BYTES;
  const hasMagic = tail.getUint32(tail.byteLength - 4, true) === MAGIC;
  // hyparquet says what is wrong with any other file.
  if (hasMagic && footerBytes <= fileBytes && footerBytes > tail.byteLength) {
    tail = readTail(file, fileBytes, footerBytes);
  }
  return parquetMetadata(tail.buffer, { geoparquet: false });
}

function leafOf(path: SchemaTree[]): Leaf {
  const { element } = path.at(-1)!;
  const type = storedTypeOf(element);
  if (!isCount(type.scale, MAX_SCALE) || !isCount(type.width, 2 ** 31)) {
    throw new Error(`the type of ${element.name} is damaged`);
  }
  const repetitions = path.map((node) => node.element.repetition_type);
  return {
    type,
    maxDefinitionLevel: repetitions.filter((repetition) => repetition !== "REQUIRED").length,
    maxRepetitionLevel: repetitions.filter((repetition) => repetition === "REPEATED").length,
  };
}

function schemaColumns(metadata: FileMetaData): SchemaColumn[] {
  const nodes = parquetSchema(metadata).children;
  const names = columnNames(nodes.map((node) => node.element.name));
  return nodes.map((node, index) => {
    const { type, repetition_type: repetition } = node.element;
    const isFlat = type !== undefined && node.children.length === 0 && repetition !== "REPEATED";
    return { name: names[index], leaves: leafPaths(node).map(leafOf), nested: isFlat ? undefined : node };
  });
}

/** These numbers decide how much is allocated, so none is taken on trust. */
function chunkOf(name: string, leaf: Leaf, stored: ColumnChunk | undefined, fileBytes: number): Chunk {
  const meta = stored?.meta_data;
  if (meta?.type !== leaf.type.physical) throw new Error(`a row group lacks ${name}`);
  // Some writers put 0 for "no dictionary".
  const start = Number(meta.dictionary_page_offset || meta.data_page_offset);
  const bytes = Number(meta.total_compressed_size);
  if (!isCount(start, fileBytes) || !isCount(bytes, fileBytes - start)) {
    throw new Error(`${name} lies outside the file`);
  }
  const uncompressedBytes = Number(meta.total_uncompressed_size);
  const indexStart = Number(stored!.offset_index_offset);
  const indexBytes = Number(stored!.offset_index_length);
  const hasIndex = isCount(indexStart, fileBytes) && isCount(indexBytes - 1, fileBytes - indexStart - 1);
  const offsetIndex: Chunk["offsetIndex"] = hasIndex ? [indexStart, indexStart + indexBytes] : undefined;
  return { ...leaf, codec: meta.codec, start, bytes, offsetIndex, uncompressedBytes, values: Number(meta.num_values) };
}

function groupOf(stored: RowGroup, schema: SchemaColumn[], fileBytes: number): Group {
  const rows = Number(stored.num_rows);
  if (!isCount(rows, MAX_GROUP_ROWS)) {
    throw new Error(`a row group has ${rows} rows, and arctic reads up to ${MAX_GROUP_ROWS}`);
  }
  const columns = new Map<string, GroupColumn>();
  const statistics = new Map<string, ColumnStatistics | undefined>();
  // A row group lists its chunks in the order of the schema's leaves.
  let firstLeaf = 0;
  for (const { name, leaves, nested } of schema) {
    const own = stored.columns.slice(firstLeaf, firstLeaf + leaves.length);
    const chunks = leaves.map((leaf, index) => chunkOf(name, leaf, own[index], fileBytes));
    columns.set(name, { chunks, nested });
    statistics.set(name, nested ? undefined : { chunk: chunks[0], statistics: own[0].meta_data!.statistics });
    firstLeaf += leaves.length;
  }
  return { rows, statistics: groupStatistics(statistics), columns: Object.fromEntries(columns) };
}

function readContents(file: RandomAccess): Pick<Footer, "names" | "rows" | "groups"> {
  const size = sizeOf(file);
  const metadata = readMetadata(file, size);
  const schema = schemaColumns(metadata);
  const groups = metadata.row_groups.map((group) => groupOf(group, schema, size));
  const rows = groups.reduce((sum, group) => sum + group.rows, 0);
  if (rows !== Number(metadata.num_rows)) throw new Error("its row counts disagree");

  const names = schema.map((column) => column.name);
  const createdAt = names.indexOf("created_at");
  if (createdAt >= 0 && !names.includes("created_utc")) names.splice(createdAt, 0, "created_utc");
  const edited = names.indexOf("edited");
  const mayHoldTimes = edited >= 0 && groups[0]?.columns.edited.chunks[0].type.physical !== "BOOLEAN";
  if (mayHoldTimes && !names.includes("edited_utc")) names.splice(edited + 1, 0, "edited_utc");
  return { names, rows, groups };
}

/** With a `type`, the file need not hold records. With a `file`, `path` only names it. */
export function readFooter(path: string, { type, file }: { type?: RecordType; file?: RandomAccess } = {}): Footer {
  let contents;
  try {
    using opened = file ? undefined : Deno.openSync(path);
    contents = readContents(file ?? opened!);
  } catch (error) {
    throw unreadable(path, error);
  }
  if (type) return { types: [type], ...contents };
  const types = contents.names.flatMap((name) => TYPES_BY_COLUMN.get(name) ?? []);
  if (types.length === 0 || !contents.names.includes("id")) {
    throw new Error(`${path} holds neither comments nor submissions: it lacks id, and body or title`);
  }
  return { types, ...contents };
}
