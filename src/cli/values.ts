// Parsers of flag values. Commander puts the flag's name in front of what they throw.

import { InvalidArgumentError } from "@commander-js/extra-typings";
import parseDuration from "parse-duration";
import { RECORD_TYPES, type RecordType } from "../records/schema.ts";
import type { EngineName } from "../store/manifest.ts";

/** The longest that a timer can wait. */
const MAX_DURATION_MS = 2 ** 31 - 1;

export const MAX_WORKERS = 64;

export function count(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^-?(\d+|\d{1,3}([,_]\d{3})+)$/.test(text.trim()) ? Number(text.replace(/[,_]/g, "")) : NaN;
    if (value >= min && value <= max) return value;
    if (max < Number.MAX_SAFE_INTEGER) throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
    throw new InvalidArgumentError(min >= 0 ? `Give a whole number, ${min} or more.` : "Give a whole number.");
  };
}

export function onOrOff(text: string): boolean {
  return !/^(0|false|no|off)$/i.test(text.trim());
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

export const engineName = oneOf<EngineName>(["native", "duckdb"], { go: "native" });

const kindName = oneOf([...RECORD_TYPES, "both"], {
  c: "comments",
  comment: "comments",
  s: "submissions",
  submission: "submissions",
  posts: "submissions",
  all: "both",
});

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

function listOrOff(text: string, isValid: (item: string) => boolean, what: string): string[] {
  const items = text.trim().toLowerCase() === "off" ? [] : commaList(text);
  if (!items.every(isValid)) throw new InvalidArgumentError(`Give off, or a list of ${what}.`);
  return items;
}

export function trackerList(text: string): string[] {
  const isTracker = (item: string): boolean => /^(https?|udp):$/.test(URL.parse(item)?.protocol ?? "");
  return listOrOff(text, isTracker, "http, https or udp addresses");
}

export function routerList(text: string): string[] {
  const isHostAndPort = (item: string): boolean => {
    const port = Number(/^[\w.-]+:(\d+)$/.exec(item)?.[1]);
    return port >= 1 && port <= 65535;
  };
  return listOrOff(text, isHostAndPort, "host:port");
}

/** Without a trailing slash. */
export function webAddress(text: string): string {
  if (!/^https?:$/.test(URL.parse(text)?.protocol ?? "")) {
    throw new InvalidArgumentError("Give an http or https address.");
  }
  return text.trim().replace(/\/+$/, "");
}
