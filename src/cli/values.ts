// Parsers of flag values. Commander puts the flag's name in front of what they throw.

import { InvalidArgumentError } from "@commander-js/extra-typings";
import parseDuration from "parse-duration";
import { RECORD_TYPES, type RecordType } from "../records/schema.ts";
import type { Engine } from "../store/manifest.ts";

/** The longest that a timer can wait. */
const MAX_DURATION_MS = 2 ** 31 - 1;

export function count(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^-?(\d+|\d{1,3}([,_]\d{3})+)$/.test(text.trim()) ? Number(text.replace(/[,_]/g, "")) : NaN;
    if (value >= least && value <= most) return value;
    const range = most < Number.MAX_SAFE_INTEGER ? ` from ${least} to ${most}` : least >= 0 ? `, ${least} or more` : "";
    throw new InvalidArgumentError(`Give a whole number${range}.`);
  };
}

export function amount(text: string): number {
  if (!/^(\d+\.?\d*|\.\d+)(e-?\d+)?$/i.test(text.trim())) throw new InvalidArgumentError("Give a number, such as 0.5.");
  return Number(text);
}

/** Milliseconds. A bare number is seconds. */
export function duration(text: string): number {
  const milliseconds = parseDuration(/^[\d.]+$/.test(text) ? `${text}s` : text) ?? 0;
  if (milliseconds >= 1 && milliseconds <= MAX_DURATION_MS) return Math.round(milliseconds);
  throw new InvalidArgumentError("Give a time such as 90s, 10m or 2h, up to 24 days.");
}

/** A parser that shows its choices, for completion. */
type Chooser<Value> = ((text: string) => Value) & { choices: readonly string[] };

export function oneOf<Choice extends string>(
  choices: readonly Choice[],
  aliases: Record<string, Choice> = {},
): Chooser<Choice> {
  const parse = (text: string): Choice => {
    const word = text.trim().toLowerCase();
    const choice = Object.hasOwn(aliases, word) ? aliases[word] : choices.find((choice) => choice === word);
    if (!choice) throw new InvalidArgumentError(`Choose ${choices.join(", ")}.`);
    return choice;
  };
  return Object.assign(parse, { choices });
}

export const engineName = oneOf<Engine>(["native", "duckdb"], { go: "native" });

const kindName = oneOf([...RECORD_TYPES, "both"], { posts: "submissions" });

export function recordTypes(text: string): RecordType[] {
  const kind = kindName(text);
  return kind === "both" ? [...RECORD_TYPES] : [kind];
}
recordTypes.choices = kindName.choices;

export const MAX_SLICES = 10_000;

export interface Slice {
  /** From 1. */
  index: number;
  count: number;
}

export function slice(text: string): Slice {
  const [, index, count] = (/^(\d+)\/(\d+)$/.exec(text.trim()) ?? []).map(Number);
  if (index >= 1 && index <= count && count <= MAX_SLICES) return { index, count };
  throw new InvalidArgumentError(`Give I/N, such as 2/5, with I from 1 to N and N up to ${MAX_SLICES}.`);
}

/** Adds a comma list to those given before. */
export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim()).filter(Boolean)];
}

export function listOrOff(text: string): string[] {
  return text.trim().toLowerCase() === "off" ? [] : commaList(text);
}

/** Without a trailing slash. */
export function webAddress(text: string): string {
  if (!/^https?:$/.test(URL.parse(text)?.protocol ?? "")) {
    throw new InvalidArgumentError("Give an http or https address.");
  }
  return text.trim().replace(/\/+$/, "");
}
