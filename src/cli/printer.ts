// The one way that results reach standard output or a file.

import { type Layout, type OutputOptions, planLayout } from "../formats/text/layout.ts";
import { render, type Rendered, renderHeader } from "../formats/text/render.ts";
import type { MarkedLines, TableStyle, TableWriter } from "../formats/text/table.ts";
import { WorkbookWriter } from "../formats/text/workbook.ts";
import {
  type Batch,
  columnOf,
  type ColumnType,
  sliceBatch,
  type Table,
  toTable,
  type Value,
} from "../records/batch.ts";
import { release } from "../runtime/buffers.ts";
import { UsageError } from "../runtime/errors.ts";
import { kernel, withScratch } from "../runtime/kernel.ts";
import { log } from "../runtime/log.ts";
import { spellCount } from "../runtime/wording.ts";
import type { NoteHold } from "./screen.ts";

const FLUSH_MS = 2000;
/** Padded lines are long, and a text of many would need fresh memory each time. */
const TABLE_ROWS_AT_ONCE = 1024;

const encode = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text);

/** Resolves to false once nobody is reading. */
export type Write = (bytes: Uint8Array) => Promise<boolean>;

export interface Destination extends Omit<TableStyle, "header"> {
  write: Write;
  /** Given where notes go to the same terminal. */
  holdNotes?(): NoteHold;
}

export class Printer {
  rows = 0;
  #isOpen = true;
  #hasBegun = false;
  #flusher?: ReturnType<typeof setInterval>;
  #table?: Promise<TableWriter>;
  #workbook?: Promise<WorkbookWriter>;
  #notes?: NoteHold;
  #guardedCells = 0;
  markedLines?: MarkedLines;
  #writing: Promise<void> = Promise.resolve();

  constructor(readonly layout: Layout, readonly options: OutputOptions, readonly destination: Destination) {
    if (layout.format === "xlsx" && destination.width) {
      throw new UsageError("-o xlsx writes a workbook, which a terminal cannot show; add > FILE.xlsx");
    }
  }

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
    if (this.layout.format === "xlsx") {
      const write = (bytes: Uint8Array): Promise<void> => this.#write(bytes);
      this.#workbook = import("../formats/text/workbook.ts").then(({ WorkbookWriter }) =>
        new WorkbookWriter(this.layout.fields, header, write)
      );
    }
    if (bom && /^[ct]sv$/.test(this.layout.format)) this.#write(encode("\ufeff"));
    return header ? this.#write(renderHeader(this.layout)) : this.#writing;
  }

  /** Rows that `render` has already made into bytes. */
  printRendered(pieces: Rendered, rows: number, guardedCells = 0): Promise<void> {
    this.#guardedCells += guardedCells;
    if (rows === 0) return this.#writing;
    this.begin();
    if (this.rows === 0 && this.layout.format === "json") pieces[0].set(encode("["));
    this.rows += rows;
    for (const piece of pieces) this.#write(piece);
    return this.#writing;
  }

  async #writeTable(lines: Uint8Array<ArrayBuffer>): Promise<void> {
    if (lines.length) this.#notes ??= this.destination.holdNotes?.();
    await this.#write(lines);
    release(lines.buffer);
  }

  /** A run of days must hold back neither its first rows nor its notes until it ends. */
  async #catchUp(writer: TableWriter): Promise<void> {
    await this.#writeTable(encode(writer.flush()));
    if (!this.#notes?.isOverdue) return;
    // The table ends before the notes, and another begins after them.
    writer.restart();
    await this.#write(encode("\n"));
    this.#notes?.[Symbol.dispose]();
    this.#notes = undefined;
  }

  async #print(build: (room: number) => Table): Promise<void> {
    const { format, fields } = this.layout;
    if (format === "table") {
      const style = { ...this.destination, header: this.options.header };
      this.#table ??= import("../formats/text/table.ts").then(({ TableWriter }) =>
        new TableWriter(fields, style, this.markedLines)
      );
    }
    if (format === "xlsx") this.begin();
    const [writer, workbook] = [await this.#table, await this.#workbook];
    if (!this.wantsMore) return;
    await withScratch(() => {
      const table = build(this.#room);
      if (!writer && !workbook) {
        return this.printRendered(render(this.layout, table), table.rows, kernel.takeGuardedCells());
      }
      this.rows += table.rows;
      if (!writer) return workbook!.add(table);
      if (this.destination.width) this.#flusher ??= setInterval(() => this.#catchUp(writer).catch(() => {}), FLUSH_MS);
      return this.#writeTable(writer.add(table));
    });
  }

  async printBatch(batch: Batch): Promise<void> {
    const step = this.layout.format === "table" ? TABLE_ROWS_AT_ONCE : batch.rows;
    for (let from = 0; from < batch.rows && this.wantsMore; from += step) {
      await this.#print((room) => {
        const to = Math.min(batch.rows, from + step, from + room);
        return toTable(to - from < batch.rows ? sliceBatch(batch, from, to) : batch);
      });
    }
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
    using _notes = this.#notes;
    const [writer, workbook] = [await this.#table, await this.#workbook];
    clearInterval(this.#flusher);
    this.#workbook = undefined;
    await workbook?.finish();
    if (writer) await this.#write(encode(writer.finish()));
    if (this.layout.format === "json") await this.#write(encode(this.rows ? "\n]\n" : "[]\n"));
    await this.#writing;
    if (workbook?.cutCells) {
      log.warn`cut ${spellCount(workbook.cutCells)} cells to the 32,767 characters that a spreadsheet allows`;
    }
    if (this.#guardedCells) {
      const count = spellCount(this.#guardedCells);
      log
        .info`put ' before ${count} cells that a spreadsheet would run as formulas; --verbatim and -o xlsx leave them as they are`;
    }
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
