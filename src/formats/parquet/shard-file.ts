import { createHash } from "node:crypto";
import type { ColumnChunk, ColumnMetaData, RowGroup } from "hyparquet";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import type { Field } from "../../records/schema.ts";
import { release } from "../../runtime/buffers.ts";
import { writeAll } from "../../runtime/files.ts";
import { STATISTIC_BYTES } from "./column-statistics.ts";
import type { EncodedGroup } from "./group-writer.ts";
import { type IndexedChunk, writePageIndexes } from "./page-index.ts";
import { schemaElement } from "./schema-elements.ts";

const MAGIC = new TextEncoder().encode("PAR1");
const FLUSHED_GROUP_BYTES = 1024 * 1024;

/** The column's metadata once its row group stands at `groupStart` in the file. */
function placeColumn(column: ColumnMetaData, groupStart: bigint): ColumnChunk {
  const dataStart = groupStart + column.data_page_offset;
  const dictionaryOffset = column.dictionary_page_offset;
  const dictionaryStart = dictionaryOffset === undefined ? undefined : groupStart + dictionaryOffset;
  return {
    file_offset: dictionaryStart ?? dataStart,
    meta_data: { ...column, data_page_offset: dataStart, dictionary_page_offset: dictionaryStart },
  };
}

/** One Parquet file, written a row group at a time. */
export class ShardFile implements Disposable {
  rows = 0;
  readonly #file: Deno.FsFile;
  readonly #hash = createHash("sha256");
  readonly #groups: RowGroup[] = [];
  readonly #indexedChunks: IndexedChunk[] = [];
  bytes = 0;

  /** It takes over the file, which must be empty. */
  constructor(file: Deno.FsFile, readonly fields: Field[]) {
    this.#file = file;
  }

  async #write(bytes: Uint8Array): Promise<void> {
    this.#hash.update(bytes);
    this.bytes += bytes.length;
    await writeAll(this.#file, bytes);
  }

  /** Pages of another type than the schema's would make a file that no reader can open. */
  #checkTypes(columns: ColumnMetaData[]): void {
    this.fields.forEach((field, index) => {
      const stored = columns[index].type;
      if (stored !== schemaElement(field).type) throw new Error(`${field.name} is ${stored}, not ${field.type}`);
    });
  }

  /** Resolves to where the group starts in the file. */
  async append({ bytes, rows, columns, pageIndexes = [] }: EncodedGroup): Promise<number> {
    this.#checkTypes(columns);
    if (this.bytes === 0) await this.#write(MAGIC);
    const groupStart = this.bytes;
    const start = BigInt(groupStart);
    const chunks = columns.map((column) => placeColumn(column, start));
    pageIndexes.forEach((pageIndex, place) => {
      this.#indexedChunks.push({ ...pageIndex, chunk: chunks[place], field: this.fields[place], groupStart });
    });
    this.#groups.push({
      num_rows: BigInt(rows),
      file_offset: start,
      total_byte_size: columns.reduce((sum, column) => sum + column.total_uncompressed_size, 0n),
      total_compressed_size: BigInt(bytes.length),
      columns: chunks,
    });
    this.rows += rows;
    const isLarge = bytes.length >= FLUSHED_GROUP_BYTES;
    await this.#write(bytes);
    release(bytes.buffer);
    // Flushing as it goes leaves little to wait for at the end.
    if (isLarge) await this.#file.syncData();
    return groupStart;
  }

  async finish(): Promise<{ bytes: number; sha256: string }> {
    const footer = new ByteWriter();
    writePageIndexes(footer, this.bytes, this.#indexedChunks);
    writeMetadata(footer, {
      version: 1,
      schema: [{ name: "schema", num_children: this.fields.length }, ...this.fields.map(schemaElement)],
      num_rows: BigInt(this.rows),
      row_groups: this.#groups,
      // No version here: an upgrade that encodes the same must not make every published shard look new.
      created_by: "arctic",
      metadata_length: 0,
    }, STATISTIC_BYTES);
    footer.appendBytes(MAGIC);
    await this.#write(footer.getBytes());
    await this.#file.sync();
    return { bytes: this.bytes, sha256: this.#hash.digest("hex") };
  }

  [Symbol.dispose](): void {
    this.#file[Symbol.dispose]();
  }
}
