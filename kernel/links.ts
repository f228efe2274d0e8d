// Links to records. Each function returns the address of a new column's data.

import { SLASH, UNDERSCORE } from "./ascii";
import { valueLength, valueStart } from "./dictionary";
import { allocate, append, put, setU32, u32At } from "./memory";
import { prefixLength } from "./spellings";

const SUBREDDIT_PATH = memory.data<u8>([0x2f, 0x72, 0x2f]); // /r/
const THREAD_PATH = memory.data<u8>([0x2f, 0x63, 0x6f, 0x6d, 0x6d, 0x65, 0x6e, 0x74, 0x73, 0x2f]); // /comments/
const MAX_PATH_BYTES: u32 = 17;

// `columns` has the offsets and the data of these.
const STORED = 0;
const ID = 2;
const SUBREDDIT = 4;
const THREAD = 6;

function startOf(columns: usize, column: u32, row: u32): usize {
  return valueStart(u32At(columns, column), u32At(columns, column + 1), row);
}

function lengthOf(columns: usize, column: u32, row: u32): u32 {
  return valueLength(u32At(columns, column), row);
}

function putValue(out: usize, columns: usize, column: u32, row: u32): usize {
  return append(out, startOf(columns, column, row), lengthOf(columns, column, row));
}

function putPermalink(out: usize, columns: usize, row: u32, isComment: bool): usize {
  const threadLength = lengthOf(columns, THREAD, row);
  if (lengthOf(columns, STORED, row) || !threadLength) return putValue(out, columns, STORED, row);
  if (lengthOf(columns, SUBREDDIT, row)) out = putValue(append(out, SUBREDDIT_PATH, 3), columns, SUBREDDIT, row);
  const thread = startOf(columns, THREAD, row);
  const prefix = prefixLength(thread, threadLength);
  out = append(out, THREAD_PATH, 10);
  out = put(append(out, thread + prefix, threadLength - prefix), SLASH);
  if (!isComment) return out;
  out = put(put(out, UNDERSCORE), SLASH);
  return put(putValue(out, columns, ID, row), SLASH);
}

export function completePermalinks(columns: usize, rows: u32, isComment: bool, valid: usize, offsets: usize): usize {
  let bytes = rows * MAX_PATH_BYTES;
  for (let column = STORED; column <= THREAD; column += 2) bytes += u32At(u32At(columns, column), rows);
  const data = allocate(bytes);
  let out = data;
  setU32(offsets, 0, 0);
  for (let row: u32 = 0; row < rows; row++) {
    const end = putPermalink(out, columns, row, isComment);
    store<u8>(valid + row, u32(end > out));
    setU32(offsets, row + 1, end - data);
    out = end;
  }
  return data;
}

/** Puts the origin before each link that is only a path. */
export function absoluteLinks(
  origin: usize,
  originLength: u32,
  offsets: usize,
  data: usize,
  rows: u32,
  outOffsets: usize,
): usize {
  const outData = allocate(u32At(offsets, rows) + rows * originLength);
  let out = outData;
  setU32(outOffsets, 0, 0);
  for (let row: u32 = 0; row < rows; row++) {
    const start = valueStart(offsets, data, row);
    const length = valueLength(offsets, row);
    if (length && load<u8>(start) == SLASH) out = append(out, origin, originLength);
    out = append(out, start, length);
    setU32(outOffsets, row + 1, out - outData);
  }
  return outData;
}
