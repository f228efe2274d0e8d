// Numbers a dump's lines across blocks, lists the skipped ones, and tells a bad line from a bad file.

import { Buffer } from "node:buffer";
import type { RecordType } from "../../records/schema.ts";
import type { Block } from "./blocks.ts";
import { REFUSAL_WORDS, REFUSALS, type ScannedBlock } from "./scanner.ts";

export type ScanReport = Block & Pick<ScannedBlock, "rows" | "lineCount" | "refusals" | "others">;

export interface SkippedLine {
  line: number;
  reason: string;
  text: string;
}

/** A disk sector. No editor leaves so many NULs; a download that never finished does. */
const HOLE = Buffer.alloc(512);
const LINES_BEFORE_GIVING_UP = 100_000;
const SIGNATURES: [RegExp, string][] = [
  [/^28b52ffd/, "zst"],
  [/^1f8b08/, "gz"],
  [/^425a683[1-9]314159/, "bz2"],
  [/^fd377a585a00/, "xz"],
  [/^504b0304/, "zip"],
  [/^50415231/, "parquet"],
];

export class LineAudit {
  records = 0;
  skipped = 0;
  #lines = 0;
  #first?: SkippedLine;

  /** A plain file has no checksum, so its damage must be told from its lines. */
  constructor(readonly type: RecordType, readonly isPlain: boolean) {}

  /** Takes the blocks in order, and throws when the whole file is wrong. */
  review(block: ScanReport): SkippedLine[] {
    const skipped: SkippedLine[] = [];
    if (block.tooLong) skipped.push(this.#skip(++this.#lines, "longer than 64 MiB", Buffer.from(block.tooLong)));
    const bytes = Buffer.from(block.lines.buffer, block.lines.byteOffset, block.lines.length);
    for (let at = 0; at < block.refusals.length; at += REFUSAL_WORDS) {
      const [verdict, index, start, end] = block.refusals.subarray(at, at + REFUSAL_WORDS);
      skipped.push(this.#skip(this.#lines + index + 1, REFUSALS[verdict], bytes.subarray(start, end)));
    }
    if (block.others) {
      const other = this.type === "comments" ? "submission" : "comment";
      throw new Error(
        `line ${this.#lines + block.others.firstLine + 1} is a ${other}, but the file is read as ${this.type}; ` +
          "check its name or --type, and keep the two types in separate files",
      );
    }
    this.#lines += block.lineCount;
    this.records += block.rows;
    this.skipped += skipped.length;
    if (this.records === 0 && this.skipped >= LINES_BEFORE_GIVING_UP) this.finish();
    if (this.isPlain && block.unterminated) this.#checkLastLine(bytes, skipped.at(-1));
    return skipped;
  }

  #skip(line: number, reason: string, bytes: Buffer): SkippedLine {
    const format = line === 1 && SIGNATURES.find(([magic]) => magic.test(bytes.toString("hex", 0, 8)))?.[1];
    if (format) {
      throw new Error(
        `holds .${format} data, not JSON lines; unpack it, or end its name in .zst, .gz, .bz2 or .xz to match`,
      );
    }
    if (this.isPlain && bytes.includes(HOLE)) throw zeroFilled(line);
    const skipped = { line, reason, text: bytes.toString().replace(/\r$/, "") };
    this.#first ??= skipped;
    return skipped;
  }

  #checkLastLine(bytes: Buffer, last?: SkippedLine): void {
    if (bytes.subarray(-HOLE.length - 1, -1).equals(HOLE)) throw zeroFilled(this.#lines);
    if (this.records > 0 && last?.line === this.#lines && last.reason === REFUSALS[1]) {
      throw new Error(
        `is truncated: it ends inside the record on line ${last.line}; ` +
          "get the file again, or end it with a newline to import the rest",
      );
    }
  }

  finish(): void {
    const text = this.#first?.text.trim() ?? "";
    // The last element of an array, having no comma after it, passes for a record.
    if (text.startsWith("[") && (this.records === 0 || !text.endsWith("]") && this.skipped >= this.records)) {
      throw new Error("is a JSON array, not JSON lines; convert it with: jq -c '.[]'");
    }
    if (text === "{" && this.skipped >= this.records) {
      throw new Error("is indented JSON, not JSON lines; convert it with: jq -c .");
    }
    if (this.records > 0) return;
    if (!this.#first) throw new Error("holds no records: it is empty");
    const cause = /}\r\s*{/.test(text)
      ? "its lines end in a carriage return alone"
      : `line ${this.#first.line} is refused (${this.#first.reason})`;
    const hint = /^[^{]*[,;\t]/.test(text) ? ", and it looks like CSV" : "";
    throw new Error(`holds no records: ${cause}${hint}; arctic reads one JSON object a line, each with an id`);
  }
}

function zeroFilled(line: number): Error {
  return new Error(`is zero-filled at line ${line}, as an unfinished download is; get the file again`);
}
