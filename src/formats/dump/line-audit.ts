// Numbers a dump's lines across blocks, lists the skipped ones, and tells a bad line from a bad file.

import { Buffer } from "node:buffer";
import { otherType, type RecordType } from "../../records/schema.ts";
import { EmptyFileError } from "../../runtime/errors.ts";
import { spellCount } from "../../runtime/wording.ts";
import type { Block } from "./blocks.ts";
import type { DumpFile } from "./dump-file.ts";
import { type Misfits, REFUSAL_WORDS, REFUSALS, type ScannedBlock } from "./scanner.ts";

export type ScanReport = Block & Pick<ScannedBlock, "rows" | "lineCount" | "refusals" | "others" | "misfits">;

export interface SkippedLine {
  line: number;
  reason: string;
  text: string;
}

/** A disk sector. No editor leaves so many NULs; a download that never finished does. */
const HOLE = Buffer.alloc(512);
const LINES_BEFORE_GIVING_UP = 100_000;
/**
 * A file is refused when more than one record in this many has a value that cannot be read. Fewer are strays, which
 * must not keep a month of 350 million records from ever being converted.
 */
const RECORDS_PER_STRAY = 1000;
/** Strays come in bursts, so before the file's end only this many, in a tenth of its records, refuse it. */
const MISFITS_BEFORE_GIVING_UP = 1000;
const NOT_JSON = REFUSALS[1];

const singular = (type: RecordType): string => type.slice(0, -1);

export class LineAudit {
  records = 0;
  /** Those of the other type, in a file that may hold both. */
  otherRecords = 0;
  skipped = 0;
  /** With the first line counted from the start of the file. */
  misfits?: Misfits;
  #lines = 0;
  #firstSkipped?: SkippedLine;

  constructor(readonly dump: Pick<DumpFile, "type" | "presumedType" | "compression">) {}

  /** A plain file has no checksum, so its damage must be told from its lines. */
  get #isPlain(): boolean {
    return this.dump.compression === "none";
  }

  get #hasRecords(): boolean {
    return this.records + this.otherRecords > 0;
  }

  /** Takes the blocks in order, and throws when the whole file is wrong. */
  review(block: ScanReport): SkippedLine[] {
    const skipped: SkippedLine[] = [];
    if (block.tooLong) skipped.push(this.#skip(++this.#lines, "longer than 64 MiB", Buffer.from(block.tooLong)));
    const bytes = Buffer.from(block.lines.buffer, block.lines.byteOffset, block.lines.length);
    for (let at = 0; at < block.refusals.length; at += REFUSAL_WORDS) {
      const [verdict, index, start, end] = block.refusals.subarray(at, at + REFUSAL_WORDS);
      skipped.push(this.#skip(this.#lines + index + 1, REFUSALS[verdict], bytes.subarray(start, end)));
    }
    this.records += block.rows;
    this.skipped += skipped.length;
    if (block.others) this.#countOthers(block.others);
    if (block.misfits) this.#countMisfits(block.misfits);
    if (block.isLast) this.#refuseMisfits(RECORDS_PER_STRAY);
    this.#lines += block.lineCount;
    if (!this.#hasRecords && this.skipped >= LINES_BEFORE_GIVING_UP) this.finish();
    if (block.unterminated) this.#checkLastLine(bytes, skipped.at(-1));
    return skipped;
  }

  #skip(line: number, reason: string, bytes: Buffer): SkippedLine {
    if (this.#isPlain && bytes.includes(HOLE)) throw zeroFilled(line);
    const skipped = { line, reason, text: bytes.toString().replace(/\r$/, "") };
    this.#firstSkipped ??= skipped;
    return skipped;
  }

  #countOthers({ records, firstLine }: NonNullable<ScanReport["others"]>): void {
    const { type, presumedType } = this.dump;
    this.otherRecords += records;
    if (presumedType) return;
    throw new Error(
      `line ${this.#lines + firstLine + 1} is a ${singular(otherType(type))}, but the file is read as ${type}; ` +
        `pass --type both if it holds both, or --type ${otherType(type)}`,
    );
  }

  #countMisfits({ lines, firstLine, firstReason }: Misfits): void {
    this.misfits ??= { lines: 0, firstLine: this.#lines + firstLine + 1, firstReason };
    this.misfits.lines += lines;
    if (this.misfits.lines >= MISFITS_BEFORE_GIVING_UP) this.#refuseMisfits(10);
  }

  #refuseMisfits(recordsPerMisfit: number): void {
    if (!this.misfits || this.misfits.lines * recordsPerMisfit <= this.records) return;
    throw new Error(`${describeMisfits(this.misfits)}; mend the file, or export it again`);
  }

  /** No checksum tells of a compressed file that was cut between two frames. */
  #checkLastLine(bytes: Buffer, last?: SkippedLine): void {
    if (this.#isPlain && bytes.subarray(-HOLE.length - 1, -1).equals(HOLE)) throw zeroFilled(this.#lines);
    if (this.#hasRecords && last?.line === this.#lines && last.reason === NOT_JSON) {
      throw new Error(
        `is truncated: it ends inside the record on line ${last.line}; ` +
          "get the file again, or end its text with a newline to import the rest",
      );
    }
  }

  finish(): void {
    this.#refuseMisfits(RECORDS_PER_STRAY);
    if (this.#hasRecords) return;
    if (!this.#firstSkipped) throw new EmptyFileError("holds no records: it is empty");
    const { line, reason, text } = this.#firstSkipped;
    const cause = /}\r\s*{/.test(text)
      ? "its lines end in a carriage return alone"
      : `line ${line} is refused (${reason})`;
    throw new Error(`holds no records: ${cause}${guessAt(text)}; arctic reads JSON objects, each with an id`);
  }
}

function guessAt(line: string): string {
  if (/^\{("\w+":\s*\{"\d+":|"\d+":\s*\{|"columns":)/.test(line)) {
    return ', and it looks like a pandas table, which to_json(orient="records", lines=True) writes as lines';
  }
  return /^[^{[]*[,;\t]/.test(line) ? ", and it looks like CSV" : "";
}

export function describeMisfits({ lines, firstLine, firstReason }: Misfits): string {
  const more = lines > 1 ? `, and ${spellCount(lines - 1)} more lines have such a value` : "";
  return `line ${firstLine}: ${firstReason}${more}`;
}

function zeroFilled(line: number): Error {
  return new Error(`is zero-filled at line ${line}, as an unfinished download is; get the file again`);
}
