// Applies a condition to a column of any type. As in SQL, a null passes only =null.

import { cellTexts } from "../../formats/text/render.ts";
import { type Column, columnOf, holdsText, numbersOf, readValues } from "../../records/batch.ts";
import { isUntyped } from "../../records/derived-fields.ts";
import { NAME_FIELDS } from "../../records/schema.ts";
import { UsageError } from "../../runtime/errors.ts";
import { heapBytes } from "../../runtime/kernel.ts";
import { type Condition, isNumber, numberIn, type Operator } from "./condition-syntax.ts";
import type { Marker } from "./markers.ts";
import { patternMarker } from "./patterns.ts";

/** From the sign of a comparison. */
const VERDICTS: Record<Exclude<Operator, "~">, (order: number) => boolean> = {
  "=": (order) => order === 0,
  "!=": (order) => order !== 0,
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

/** The numbers and truths of an untyped field are read from its text. */
function textComparer({ field, value, isQuoted }: Condition): (text: string) => number | undefined {
  const mayBeAnyType = isUntyped(field) && !isQuoted;
  if (mayBeAnyType && isNumber(value!)) return (text) => isNumber(text) ? Number(text) - Number(value) : NaN;
  const ignoresCase = NAME_FIELDS.includes(field) || mayBeAnyType && /^(true|false)$/i.test(value!);
  const sought = ignoresCase ? value!.toLowerCase() : value!;
  const bytes = Buffer.from(sought);
  return (text) => {
    const compared = ignoresCase ? text.toLowerCase() : text;
    return compared === sought ? 0 : Buffer.compare(Buffer.from(compared), bytes);
  };
}

function asText(column: Column, rows: number): Column {
  if (holdsText(column.type)) return column;
  return { ...columnOf(column.name, "text", cellTexts(column, rows)), valid: column.valid };
}

export function conditionMarker(condition: Condition): Marker {
  const { field, operator, value } = condition;
  if (value === null) {
    return ({ valid }, rows, marks) => {
      const wanted = Number(operator === "!=");
      heapBytes(marks, rows).set(heapBytes(valid, rows).map((isPresent) => Number(isPresent === wanted)));
    };
  }
  if (operator === "~") {
    const mark = patternMarker([value], "--where");
    return (column, rows, marks) => mark(asText(column, rows), rows, marks);
  }
  const passes = VERDICTS[operator];
  const compare = textComparer(condition);
  return (column, rows, marksAt) => {
    if (holdsText(column.type)) {
      const verdicts = readValues(column, rows).map((text) => Number(text !== null && passes(compare(String(text))!)));
      return heapBytes(marksAt, rows).set(verdicts);
    }
    const sought = numberIn(condition, column.type);
    if (sought === undefined) throw new UsageError(`--where: "${value}" is no value that ${field} can have`);
    const numbers = numbersOf(column, rows);
    const marks = heapBytes(marksAt, rows);
    const [below, equal, above] = [-1, 0, 1].map((order) => Number(passes(order)));
    for (let row = 0; row < rows; row++) {
      if (numbers[row] === sought) marks[row] = equal;
      else if (numbers[row] < sought) marks[row] = below;
      else if (numbers[row] > sought) marks[row] = above;
    }
  };
}
