// hyparquet makes room for a Thrift list before reading it, so a damaged length costs up to 256 MiB, and a few nested
// ones end the process. Passing over the bytes first shows that every list has its items.

import { readVarInt } from "hyparquet/src/thrift.js";

interface Reader {
  view: DataView;
  offset: number;
}

const [STOP, TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, STRUCT] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12];
const LONG_LIST = 15;

const readByte = (reader: Reader): number => reader.view.getUint8(reader.offset++);

function readLength(reader: Reader): number {
  const length = readVarInt(reader) >>> 0;
  if (length > reader.view.byteLength - reader.offset) throw new Error("a length in its metadata is damaged");
  return length;
}

function skip(reader: Reader, type: number): void {
  if (type === STRUCT) {
    for (let field; ((field = readByte(reader)) & 15) !== STOP;) {
      if (field >> 4 === 0) readVarInt(reader);
      if ((field & 15) > FALSE) skip(reader, field & 15);
    }
  } else if (type === LIST) {
    const head = readByte(reader);
    for (let left = head >> 4 === LONG_LIST ? readLength(reader) : head >> 4; left > 0; left--) skip(reader, head & 15);
  } else if (type === BINARY) {
    const length = readLength(reader);
    reader.offset += length;
  } else if (type === I16 || type === I32 || type === I64) readVarInt(reader);
  else if (type === TRUE || type === FALSE || type === BYTE) reader.offset++;
  else if (type === DOUBLE) reader.offset += 8;
  else throw new Error("a type in its metadata is damaged");
}

/** Throws unless a whole struct stands at `offset`. */
export function checkThrift(view: DataView, offset: number): void {
  skip({ view, offset }, STRUCT);
}
