import { type Column, holdsText } from "../../records/batch.ts";
import type { DictionaryView, Rows, StoredColumns } from "../../records/column-source.ts";
import type { Field, RecordType } from "../../records/schema.ts";
import { ChunkReader } from "./column-reader.ts";
import type { Group } from "./footer.ts";

/** A row group as a source of columns. */
export class GroupReader implements StoredColumns {
  readonly rows: number;
  readonly #readers = new Map<string, ChunkReader>();

  constructor(readonly file: Deno.FsFile, readonly type: RecordType, readonly group: Group) {
    this.rows = group.rows;
  }

  #reader({ name, type, meaning }: Field): ChunkReader | undefined {
    if (!Object.hasOwn(this.group.chunks, name)) return undefined;
    const chunk = this.group.chunks[name];
    if (meaning !== "anyValue" && holdsText(chunk.type) !== holdsText(type)) {
      throw new Error(`${name} is ${chunk.type}, not ${type}`);
    }
    if (!this.#readers.has(name)) this.#readers.set(name, new ChunkReader(this.file, name, chunk, this.rows));
    return this.#readers.get(name);
  }

  column(field: Field, chosen?: Rows): Column | undefined {
    return this.#reader(field)?.read(chosen);
  }

  dictionary(field: Field): DictionaryView | undefined {
    const reader = this.#reader(field);
    const distinct = reader?.distinct();
    return distinct && { ...distinct, substitute: (bytes, chosen) => reader!.substitute(bytes, chosen) };
  }
}
