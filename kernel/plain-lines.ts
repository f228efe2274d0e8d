// Rows as plain text, without quotes or escapes. `columns` has two words for each column: its offsets and its data.

import { DELETE, NEWLINE, SPACE, TAB } from "./ascii";
import { append, put, u32At } from "./memory";

/** The first byte of U+0080 to U+00BF, of which half are controls. */
const C1_LEAD: u8 = 0xc2;

function mayBeControls(bytes: v128): i32 {
  const isLayout = v128.or(i8x16.eq(bytes, i8x16.splat(NEWLINE)), i8x16.eq(bytes, i8x16.splat(TAB)));
  const isLow = v128.andnot(i8x16.lt_u(bytes, i8x16.splat(SPACE)), isLayout);
  const isHigh = v128.or(i8x16.eq(bytes, i8x16.splat(DELETE)), i8x16.eq(bytes, i8x16.splat(C1_LEAD)));
  return i8x16.bitmask(v128.or(isLow, isHigh));
}

/** Marks the rows that may have a control character other than a tab or a newline. */
export function markControls(offsets: usize, data: usize, rows: u32, marks: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const end = data + u32At(offsets, row + 1);
    let at = data + u32At(offsets, row);
    while (at < end && !mayBeControls(v128.load(at))) at += 16;
    store<u8>(marks + row, u32(at < end && at + ctz(mayBeControls(v128.load(at))) < end));
  }
}

function putText(out: usize, offsets: usize, data: usize, row: u32): usize {
  return append(out, data + u32At(offsets, row), u32At(offsets, row + 1) - u32At(offsets, row));
}

function putValue(out: usize, columns: usize, place: u32, row: u32): usize {
  return putText(out, u32At(columns, 2 * place), u32At(columns, 2 * place + 1), row);
}

/** The template is a column of the texts around the values. Each row ends in a newline, its own or an added one. */
export function fillTemplate(
  out: usize,
  columns: usize,
  count: u32,
  firstRow: u32,
  endRow: u32,
  templateOffsets: usize,
  templateData: usize,
): usize {
  for (let row = firstRow; row < endRow; row++) {
    const start = out;
    for (let place: u32 = 0; place < count; place++) {
      out = putValue(putText(out, templateOffsets, templateData, place), columns, place, row);
    }
    out = putText(out, templateOffsets, templateData, count);
    if (out == start || load<u8>(out - 1) != NEWLINE) out = put(out, NEWLINE);
  }
  return out;
}

/** A line for each value that is not empty. A row without any is one empty line. */
export function listValues(out: usize, columns: usize, count: u32, firstRow: u32, endRow: u32): usize {
  for (let row = firstRow; row < endRow; row++) {
    const start = out;
    for (let place: u32 = 0; place < count; place++) {
      const end = putValue(out, columns, place, row);
      if (end > out) out = put(end, NEWLINE);
    }
    if (out == start) out = put(out, NEWLINE);
  }
  return out;
}
