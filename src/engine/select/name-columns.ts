// Renames a column in which each value is one name, as every record's author is. Each distinct name is renamed once,
// and an ordinary one never becomes a string, which would take as long as its hash.

import {
  allocateColumn,
  type Column,
  dataOffset,
  dictionaryOf,
  joinColumn,
  nullColumn,
  rewriteMarked,
  takeRows,
} from "../../records/batch.ts";
import { allocateZeroed, heap, heapBytes, heapWords, kernel } from "../../runtime/kernel.ts";

export interface NameRenaming {
  /** The length of what `renamePlain` gives. */
  renamedBytes: number;
  /** For a name of letters, digits, `_` and `-`, in lower case. Both arrays are good until the next call. */
  renamePlain(name: Uint8Array): Uint8Array;
  renameOther(text: string): string | null;
}

const MAX_PLAIN_BYTES = 64;
/** By byte, its lower case where a plain name may have it, and otherwise 0. */
const PLAIN_BYTES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const letter = String.fromCharCode(byte);
  return /[\w-]/.test(letter) ? letter.toLowerCase().charCodeAt(0) : 0;
});

const nameRoom = new Uint8Array(MAX_PLAIN_BYTES);
/** By length. Making a view for each name would cost more than copying it. */
const nameViews = Array.from({ length: MAX_PLAIN_BYTES + 1 }, (_, length) => nameRoom.subarray(0, length));

function plainName(text: Uint8Array, start: number, end: number): Uint8Array | undefined {
  if (start === end || end - start > MAX_PLAIN_BYTES) return undefined;
  for (let at = start; at < end; at++) {
    if (!PLAIN_BYTES[text[at]]) return undefined;
    nameRoom[at - start] = PLAIN_BYTES[text[at]];
  }
  return nameViews[end - start];
}

/** For a column without nulls. It is the very same column where no name changes. */
function renameEach(names: Column, count: number, renaming: NameRenaming): Column {
  const oldBytes = dataOffset(heap(), names, count);
  const room = oldBytes + count * renaming.renamedBytes;
  const renamed = { ...allocateColumn(names.name, "text", count, room), valid: names.valid };
  const otherMarks = allocateZeroed(count);
  const isOther = heapBytes(otherMarks, count);
  const oldOffsets = heapWords(names.offsets, count + 1);
  const oldText = heapBytes(names.data, oldBytes);
  const offsets = heapWords(renamed.offsets, count + 1);
  const text = heapBytes(renamed.data, room);
  offsets[0] = 0;
  for (let row = 0; row < count; row++) {
    const name = plainName(oldText, oldOffsets[row], oldOffsets[row + 1]);
    const bytes = name ? renaming.renamePlain(name) : oldText.subarray(oldOffsets[row], oldOffsets[row + 1]);
    text.set(bytes, offsets[row]);
    offsets[row + 1] = offsets[row] + bytes.length;
    isOther[row] = Number(!name);
  }
  const hasPlainName = isOther.includes(0);
  return rewriteMarked(hasPlainName ? renamed : names, count, otherMarks, renaming.renameOther);
}

/** It is the very same column where no name changes. */
export function renameColumn(column: Column, rows: number, renaming: NameRenaming): Column {
  const { values, size, codes } = dictionaryOf(column, rows)!;
  const renamed = renameEach(values, size, renaming);
  if (renamed === values) return column;

  // The rows without a name take a null, which stands after the names.
  const parts = [{ rows: size, columns: [renamed] }, { rows: 1, columns: [nullColumn(column.name, "text", 1)] }];
  const choices = joinColumn(parts, 0, size + 1);
  const chosenAt = kernel.allocate(rows * 4);
  const chosen = heapWords(chosenAt, rows);
  const codeOf = heapWords(codes, rows);
  const isNamed = heapBytes(column.valid, rows);
  for (let row = 0, named = 0; row < rows; row++) chosen[row] = isNamed[row] ? codeOf[named++] : size;
  return { ...takeRows(choices, chosenAt, rows), valid: column.valid };
}
