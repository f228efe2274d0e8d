// Pads columns of text into the lines of a table.

import { NEWLINE, RETURN, SPACE, TAB } from "./ascii";
import { allocate, append, put, rewind, setU32, u32At } from "./memory";

// The words that describe a column. WIDTHS is the address of the width that each row's text takes on a screen.
const OFFSETS = 0;
const DATA = 1;
const WIDTHS = 2;
const WIDTH = 3;
const IS_RIGHT_ALIGNED = 4;
const COLUMN_BYTES: usize = 20;

/** Of 16 bytes, those that are not printable ASCII. */
function unprintable(bytes: v128): i32 {
  return i8x16.bitmask(i8x16.ge_u(i8x16.sub(bytes, i8x16.splat(SPACE)), i8x16.splat(95)));
}

function breaksLine(byte: u8): bool {
  return byte == NEWLINE || byte == RETURN || byte == TAB;
}

/**
 * Copies a column with a space for each run of tabs and line ends, and returns the address of the text. It marks the
 * rows that are not printable ASCII even then.
 */
export function joinLines(offsets: usize, data: usize, rows: u32, outOffsets: usize, marks: usize): usize {
  const text = allocate(u32At(offsets, rows) - u32At(offsets, 0));
  let out = text;
  setU32(outOffsets, 0, 0);
  for (let row: u32 = 0; row < rows; row++) {
    const end = data + u32At(offsets, row + 1);
    let isMarked = false;
    for (let at = data + u32At(offsets, row); at < end;) {
      const bytes = v128.load(at);
      v128.store(out, bytes);
      const printable = min<usize>(ctz(unprintable(bytes) | 0x10000), end - at);
      at += printable;
      out += printable;
      if (printable == 16 || at == end) continue;
      if (breaksLine(load<u8>(at))) {
        out = put(out, SPACE);
        while (at < end && breaksLine(load<u8>(at))) at++;
      } else {
        out = put(out, load<u8>(at++));
        isMarked = true;
      }
    }
    store<u8>(marks + row, u32(isMarked));
    setU32(outOffsets, row + 1, out - text);
  }
  rewind(out);
  return text;
}

function putSpaces(out: usize, count: usize): usize {
  for (let done: usize = 0; done < count; done += 16) v128.store(out + done, i8x16.splat(SPACE));
  return out + count;
}

/** Text that is wider than its column moves the rest of its line. No line ends in a space. */
export function alignRows(out: usize, columns: usize, count: u32, rows: u32, gap: u32): usize {
  for (let row: u32 = 0; row < rows; row++) {
    const lineStart = out;
    let spaces: usize = 0;
    for (let column = columns; column < columns + count * COLUMN_BYTES; column += COLUMN_BYTES) {
      const start = u32At(u32At(column, OFFSETS), row);
      const length = u32At(u32At(column, OFFSETS), row + 1) - start;
      const padding = <usize> max<i32>(0, u32At(column, WIDTH) - u32At(u32At(column, WIDTHS), row));
      const before = u32At(column, IS_RIGHT_ALIGNED) ? padding : 0;
      spaces += before;
      if (length) {
        out = append(putSpaces(out, spaces), u32At(column, DATA) + start, length);
        spaces = 0;
      }
      spaces += padding - before + gap;
    }
    while (out > lineStart && load<u8>(out - 1) == SPACE) out--;
    out = put(out, NEWLINE);
  }
  return out;
}
