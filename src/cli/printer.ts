// The one way that results reach standard output or a file.

import {
  type Batch,
  columnOf,
  type ColumnType,
  sliceBatch,
  type Table,
  toTable,
  type Value,
} from "../records/batch.ts";
import { type Layout, type OutputOptions, planLayout } from "../formats/text/layout.ts";
import { render, type Rendered, renderHeader } from "../formats/text/render.ts";
import type { TableStyle, TableWriter } from "../formats/text/table.ts";
import { withScratch } from "../runtime/kernel.ts";

const FLUSH_MS = 2000;

const encode = (text: string): Uint8Array => new TextEncoder().encode(text);

/** Resolves to false once nobody is reading. */
export type Write = (bytes: Uint8Array) => Promise<boolean>;

export interface Destination extends Omit<TableStyle, "header"> {
  write: Write;
}

export class Printer {
  rows = 0;
  #isOpen = true;
  #hasBegun = false;
  #flusher?: ReturnType<typeof setInterval>;
  #table?: Promise<TableWriter>;
  #writing: Promise<void> = Promise.resolve();

  constructor(readonly layout: Layout, readonly options: OutputOptions, readonly destination: Destination) {}

  /** False after the limit, or when the pipe has closed. */
  get wantsMore(): boolean {
    return this.#isOpen && this.#room > 0;
  }

  get #room(): number {
    return (this.options.limit || Infinity) - this.rows;
  }

  /** Writes in the order of the calls, also when callers do not wait for each other. */
  #write(bytes: Uint8Array): Promise<void> {
    return this.#writing = this.#writing.then(async () => {
      if (this.#isOpen && bytes.length) this.#isOpen = await this.destination.write(bytes);
    });
  }

  /** Writes the header now. A file needs one even if no row follows. */
  begin(): Promise<void> {
    if (this.#hasBegun) return this.#writing;
    this.#hasBegun = true;
    const { bom, header } = this.options;
    if (bom && /^[ct]sv$/.test(this.layout.format)) this.#write(encode("\ufeff"));
    return header ? this.#write(renderHeader(this.layout)) : this.#writing;
  }

  /** Rows that `render` has already made into bytes. */
  printRendered(pieces: Rendered, rows: number): Promise<void> {
    if (rows === 0) return this.#writing;
    this.begin();
    if (this.rows === 0 && this.layout.format === "json") pieces[0].set(encode("["));
    this.rows += rows;
    for (const piece of pieces) this.#write(piece);
    return this.#writing;
  }

  async #print(build: (room: number) => Table): Promise<void> {
    const { format, fields } = this.layout;
    if (format === "table") {
      const style = { ...this.destination, header: this.options.header };
      this.#table ??= import("../formats/text/table.ts").then(({ TableWriter }) => new TableWriter(fields, style));
    }
    const writer = await this.#table;
    if (!this.wantsMore) return;
    await withScratch(() => {
      const table = build(this.#room);
      if (!writer) return this.printRendered(render(this.layout, table), table.rows);
      this.rows += table.rows;
      // A run of days must not hold its first rows back until it ends.
      if (this.destination.width) {
        this.#flusher ??= setInterval(() => this.#write(encode(writer.flush())).catch(() => {}), FLUSH_MS);
      }
      return this.#write(encode(writer.add(table)));
    });
  }

  printBatch(batch: Batch): Promise<void> {
    return this.#print((room) => toTable(batch.rows > room ? sliceBatch(batch, 0, room) : batch));
  }

  printValues(types: Record<string, ColumnType>, rows: Partial<Record<string, Value>>[]): Promise<void> {
    return this.#print((room) => {
      const shown = rows.slice(0, room);
      const columns = Object.entries(types).map(([name, type]) =>
        columnOf(name, type, shown.map((row) => row[name] ?? null))
      );
      return { rows: shown.length, columns };
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const writer = await this.#table;
    clearInterval(this.#flusher);
    if (writer) await this.#write(encode(writer.finish()));
    if (this.layout.format === "json") await this.#write(encode(this.rows ? "\n]\n" : "[]\n"));
    await this.#writing;
  }
}

const ROWS_AT_ONCE = 4096;

/** Prints a command's own results: a few named fields a row. */
export class Report<Name extends string> implements AsyncDisposable {
  readonly #printer: Printer;

  constructor(readonly types: Record<Name, ColumnType>, options: OutputOptions, destination: Destination) {
    this.#printer = new Printer(planLayout(options, { valid: Object.keys(types) }), options, destination);
  }

  /** Returns how many rows it printed. */
  async print(rows: Iterable<Partial<Record<Name, Value>>>): Promise<number> {
    const before = this.#printer.rows;
    const some: Partial<Record<Name, Value>>[] = [];
    for (const row of rows) {
      if (!this.#printer.wantsMore) break;
      if (some.push(row) === ROWS_AT_ONCE) await this.#printer.printValues(this.types, some.splice(0));
    }
    if (some.length) await this.#printer.printValues(this.types, some);
    return this.#printer.rows - before;
  }

  /** Ends the report once the work that prints to it has, so that what is said next comes after the last row. */
  async closeAfter<Result>(work: Promise<Result>): Promise<Result> {
    await using _report = this;
    return await work;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#printer[Symbol.asyncDispose]();
  }
}
