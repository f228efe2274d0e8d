// Stored bits and bytes as the values that they stand for. What JavaScript has no exact type for becomes text: a
// decimal its digits, and a date, a time of day or an interval its ISO 8601 spelling.

import { Buffer, isUtf8 } from "node:buffer";
import type { Column } from "../../records/batch.ts";
import type { SourceValue } from "../../records/convert-value.ts";
import { heap, heapBytes, heapWords } from "../../runtime/kernel.ts";
import { ensureIntact, UnsupportedColumn } from "./read-errors.ts";
import type { StoredType } from "./stored-type.ts";

const DAY_MILLISECONDS = 86_400_000;
const JULIAN_DAY_OF_1970 = 2_440_588;
const FLOAT_DIGITS = 9;

function decimalText(unscaled: bigint, scale: number): string {
  const sign = unscaled < 0n ? "-" : "";
  const digits = String(unscaled).slice(sign.length).padStart(scale + 1, "0");
  const whole = digits.slice(0, digits.length - scale);
  const fraction = digits.slice(whole.length).replace(/0+$/, "");
  return fraction ? `${sign}${whole}.${fraction}` : sign + whole;
}

/** The shortest decimal that `round` takes back to the value. A 32-bit 0.95 means 0.95, not 0.949999988079071. */
function shortestDecimal(value: number, round: (value: number) => number): number {
  if (Number.isInteger(value) || !Number.isFinite(value)) return value;
  for (let digits = 1; digits <= FLOAT_DIGITS; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (round(shorter) === value) return shorter;
  }
  return value;
}

/** One without a zone is in UTC, as Reddit's times all are. */
function timestampOf(ticks: bigint, ticksPerMillisecond: bigint): Date {
  const milliseconds = ticks / ticksPerMillisecond;
  const roundedUp = milliseconds * ticksPerMillisecond > ticks;
  return new Date(Number(milliseconds) - Number(roundedUp));
}

/** Nanoseconds into the day, then the Julian day. */
function int96Timestamp(bytes: Buffer): Date {
  const days = bytes.readInt32LE(8) - JULIAN_DAY_OF_1970;
  const milliseconds = Number(bytes.readBigInt64LE(0) / 1_000_000n);
  return new Date(days * DAY_MILLISECONDS + milliseconds);
}

function dateText(days: number): SourceValue {
  const date = new Date(days * DAY_MILLISECONDS);
  // DuckDB's infinite dates are no day at all. The conversion refuses them.
  return Number.isNaN(date.getTime()) ? date : date.toISOString().split("T")[0];
}

function timeOfDayText(ticks: bigint, scale: number): string {
  const [seconds, fraction] = decimalText(ticks, scale).split(".");
  const parts = [Number(seconds) / 3600, Number(seconds) / 60 % 60, Number(seconds) % 60];
  const clock = parts.map((part) => String(Math.floor(part)).padStart(2, "0")).join(":");
  return fraction ? `${clock}.${fraction}` : clock;
}

function intervalText(bytes: Buffer): string {
  const months = bytes.readUInt32LE(0);
  const days = bytes.readUInt32LE(4);
  const seconds = bytes.readUInt32LE(8) / 1000;
  return `P${months}M${days}DT${seconds}S`;
}

function uuidText(bytes: Buffer): string {
  return bytes.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function bigEndianInteger(bytes: Buffer): bigint {
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x0${bytes.toString("hex")}`));
}

function float16Of(bytes: Buffer): number {
  const value = new DataView(bytes.buffer, bytes.byteOffset, bytes.length).getFloat16(0, true);
  return shortestDecimal(value, Math.f16round);
}

function fromBytes(bytes: Buffer, { kind, scale, width }: StoredType, name: string): SourceValue {
  ensureIntact(width === 0 || bytes.length === width);
  switch (kind) {
    case "decimal":
      return decimalText(bigEndianInteger(bytes), scale);
    case "timestamp":
      return int96Timestamp(bytes);
    case "float":
      return float16Of(bytes);
    case "interval":
      return intervalText(bytes);
    case "uuid":
      return uuidText(bytes);
  }
  if (kind === "binary" && !isUtf8(bytes)) {
    throw new UnsupportedColumn(`${name} holds bytes that are not UTF-8 text; name the other columns with --fields`);
  }
  return bytes.toString("utf8");
}

/** Each row of a column of byte strings, as a view that is good until the heap next grows. */
export function bytesReader({ offsets, data }: Column, rows: number): (row: number) => Buffer {
  const starts = heapWords(offsets, rows + 1);
  const bytes = Buffer.from(heap(), data, starts[rows]);
  return (row) => bytes.subarray(starts[row], starts[row + 1]);
}

function slotReader(slots: number, rows: number, type: StoredType): (row: number) => SourceValue {
  const integers = new BigInt64Array(heap(), slots, rows);
  const { kind, scale, width } = type;
  if (type.physical === "DOUBLE") {
    const doubles = new Float64Array(heap(), slots, rows);
    return (row) => doubles[row];
  }
  if (type.physical === "FLOAT") {
    const floats = new Float32Array(heap(), slots, rows * 2);
    return (row) => shortestDecimal(floats[row * 2], Math.fround);
  }
  if (kind === "timestamp") {
    const ticksPerMillisecond = 10n ** BigInt(scale - 3);
    return (row) => timestampOf(integers[row], ticksPerMillisecond);
  }
  switch (kind) {
    case "boolean":
      return (row) => integers[row] !== 0n;
    case "unsigned":
      return (row) => BigInt.asUintN(width * 8, integers[row]);
    case "decimal":
      return (row) => decimalText(integers[row], scale);
    case "date":
      return (row) => dateText(Number(integers[row]));
    case "timeOfDay":
      return (row) => timeOfDayText(integers[row], scale);
    default:
      return (row) => integers[row];
  }
}

function valueReader(stored: Column, rows: number, type: StoredType): (row: number) => SourceValue {
  if (!stored.offsets) return slotReader(stored.data, rows, type);
  const bytesAt = bytesReader(stored, rows);
  return (row) => fromBytes(bytesAt(row), type, stored.name);
}

export function sourceValues(stored: Column, rows: number, type: StoredType): SourceValue[] {
  const valid = heapBytes(stored.valid, rows);
  const valueAt = valueReader(stored, rows, type);
  const values = new Array<SourceValue>(rows);
  for (let row = 0; row < rows; row++) values[row] = valid[row] ? valueAt(row) : null;
  return values;
}
