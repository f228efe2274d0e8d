// A condition on any field, such as num_comments>=100.

import type { ColumnType } from "../../records/batch.ts";
import { convertValue } from "../../records/convert-value.ts";
import { parseDate } from "../../records/dates.ts";
import { fieldNamed } from "../../records/schema.ts";
import { UsageError } from "../../runtime/errors.ts";
import { compilePattern } from "./pattern-syntax.ts";

export type Operator = "=" | "!=" | "<" | "<=" | ">" | ">=" | "~";

export interface Condition {
  field: string;
  operator: Operator;
  value: string | null;
  /** The value was in quotes, and so is text even if it looks like a number. */
  isQuoted: boolean;
}

const CONDITION = /^\s*([\w.]+)\s*(==|!=|<>|<=|>=|=~|[=<>~])\s*(.*?)\s*$/s;
const SPELLINGS: Record<string, Operator> = { "==": "=", "<>": "!=", "=~": "~" };
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

export function isNumber(text: string): boolean {
  return NUMBER.test(text);
}

/** The value as a column of the type holds it. Undefined where it has no such meaning. */
export function numberIn({ field, value }: Condition, type: ColumnType): number | undefined {
  const { meaning } = fieldNamed(field);
  if (type === "boolean") {
    const truth = convertValue(value, fieldNamed("over_18"));
    return typeof truth === "boolean" ? Number(truth) : undefined;
  }
  if (type === "timestamp") return parseDate(value!, "--where") * 1000;
  const isTime = meaning === "time" || meaning === "editTime";
  if (isTime && !/^-?(\d{1,3}|\d{5,7}|\d{9,})$/.test(value!)) return parseDate(value!, "--where");
  const digits = value!.replace(/(?<=\d)[,_](?=\d{3}\b)/g, "");
  return isNumber(digits) ? Number(digits) : undefined;
}

function refuseMisfit(condition: Condition, text: string): void {
  const { field, operator, value } = condition;
  const { type } = fieldNamed(field);
  if (value === null && operator !== "=" && operator !== "!=") {
    throw new UsageError(`--where ${text}: null goes only with = and !=`);
  }
  if (value === null) return;
  if (operator === "~") compilePattern(value, "--where");
  else if (type !== "text" && numberIn(condition, type) === undefined) {
    throw new UsageError(`--where ${text}: ${field} is ${type === "boolean" ? "true or false" : "a number"}`);
  }
}

export function parseCondition(text: string): Condition {
  const [, field, spelled, typed] = CONDITION.exec(text) ?? [];
  if (field === undefined) {
    const slip = /^[\w.]+$/.test(text) ? "; a shell takes > and < for itself, so put it in quotes" : "";
    throw new UsageError(`--where: "${text}" is not a field, one of = != < <= > >= ~, and a value${slip}`);
  }
  const quoted = /^(?:"(.*)"|'(.*)'|“(.*)”)$/s.exec(typed)?.slice(1).find((inner) => inner !== undefined);
  const operator = SPELLINGS[spelled] ?? spelled;
  if (quoted === undefined && operator !== "~" && /\s(and|or|&&)\s+[\w.]+\s*[=<>!~]/i.test(typed)) {
    throw new UsageError(`--where ${text}: it takes one condition; repeat the flag for more, which must all hold`);
  }
  const value = quoted ?? (/^null$/i.test(typed) && operator !== "~" ? null : typed);
  const condition = { field: field.toLowerCase(), operator, value, isQuoted: quoted !== undefined };
  refuseMisfit(condition, text);
  return condition;
}

export function spellCondition({ field, operator, value, isQuoted }: Condition): string {
  return `${field}${operator}${isQuoted ? `"${value}"` : value}`;
}
