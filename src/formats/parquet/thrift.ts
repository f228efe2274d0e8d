// hyparquet makes room for a Thrift list before reading it, so a damaged length costs up to 256 MiB, and a few nested
// ones end the process. Passing over the bytes first shows that every list has its items.

import { readVarInt } from "hyparquet/src/thrift.js";

interface Reader {
  view: DataView;
  offset: number;
}

const [STOP, TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, STRUCT] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12];
const LONG_LIST = 15;

function readLength(reader: Reader): number {
  const length = readVarInt(reader) >>> 0;
  if (length > reader.view.byteLength - reader.offset) throw new Error("a length in its metadata is damaged");
  return length;
}

/** The head of a field or a list is a byte: a type in its low half, and an id or a length in its high half. */
function readHead(reader: Reader): { type: number; count: number } {
  const byte = reader.view.getUint8(reader.offset++);
  return { type: byte & 15, count: byte >> 4 };
}

function skipStruct(reader: Reader): void {
  for (let field = readHead(reader); field.type !== STOP; field = readHead(reader)) {
    const idFollows = field.count === 0;
    if (idFollows) readVarInt(reader);
    // A boolean field's type is its value.
    if (field.type !== TRUE && field.type !== FALSE) skip(reader, field.type);
  }
}

function skipList(reader: Reader): void {
  const { type, count } = readHead(reader);
  const length = count === LONG_LIST ? readLength(reader) : count;
  for (let index = 0; index < length; index++) skip(reader, type);
}

function skip(reader: Reader, type: number): void {
  if (type === STRUCT) skipStruct(reader);
  else if (type === LIST) skipList(reader);
  else if (type === BINARY) {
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
