// The host's side of kernel/align.ts: cells, how wide they are on a screen, and the lines that they make.

import stringWidth from "string-width";
import { allocateColumn, type Column, dataBytes, rewriteMarked } from "../../records/batch.ts";
import { copyIn, copyOut, heap, heapWords, kernel } from "../../runtime/kernel.ts";
import { asText } from "./render.ts";
import { safeLine } from "./safe-text.ts";

export const GAP = "  ";

const MAX_KNOWN_WIDTHS = 50_000;
const NOT_ASCII = /[^ -~]+/g;
const knownWidths = new Map<string, number>();

/** Measuring is slow. Plain ASCII needs none, and most of what stands between it has been seen before. */
export function widthOf(text: string): number {
  let width = text.length;
  NOT_ASCII.lastIndex = 0;
  for (let found; (found = NOT_ASCII.exec(text));) {
    // A mark may join the character before it.
    const run = text.slice(Math.max(0, found.index - 1), NOT_ASCII.lastIndex);
    if (knownWidths.size > MAX_KNOWN_WIDTHS) knownWidths.clear();
    width += knownWidths.getOrInsertComputed(run, stringWidth) - run.length;
  }
  return width;
}

/** One column's safe lines. */
export interface Cells {
  texts: Column;
  widths: Uint32Array;
}

/** Only a value that is not plain ASCII becomes a string on the way. */
export function cellsOfColumn(column: Column | undefined, rows: number): Cells {
  const { valid, offsets, data } = asText(column, rows);
  const marks = kernel.allocate(rows);
  const joined = { ...allocateColumn("", "text", rows), valid };
  joined.data = kernel.joinLines(offsets, data, rows, joined.offsets, marks);
  const starts = heapWords(joined.offsets, rows + 1);
  const widths = new Uint32Array(rows);
  for (let row = 0; row < rows; row++) widths[row] = starts[row + 1] - starts[row];
  const texts = rewriteMarked(joined, rows, marks, (text, row) => {
    const line = safeLine(text);
    widths[row] = widthOf(line);
    return line;
  });
  return { texts, widths };
}

export interface ColumnLayout {
  width: number;
  isRightAligned: boolean;
}

export function alignRows(columns: Cells[], layouts: ColumnLayout[], rows: number): Uint8Array<ArrayBuffer> {
  const words = columns.flatMap(({ texts, widths }, index) => {
    const { width, isRightAligned } = layouts[index];
    return [texts.offsets, texts.data, copyIn(widths), width, Number(isRightAligned)];
  });
  const described = copyIn(Uint32Array.from(words));
  const textBytes = dataBytes({ buffer: heap(), columns: columns.map(({ texts }) => texts) }, 0, rows);
  const maxPadding = layouts.reduce((sum, { width }) => sum + width + GAP.length, 1);
  const start = kernel.allocate(textBytes + rows * maxPadding);
  const end = kernel.alignRows(start, described, columns.length, rows, GAP.length);
  return copyOut(start, end - start);
}
