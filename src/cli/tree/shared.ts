// Flags and help that several commands have.

import { type Command, Option } from "@commander-js/extra-typings";
import { parseExtras, type RecordType } from "../../records/schema.ts";
import type { Invocation } from "../commands.ts";
import { commaList, duration, recordTypes, type Slice, slice } from "../values.ts";

/** Adds a group of commands to the tree. Each one's action ends in `run`. */
export type AddCommands = (arctic: Command, run: (invocation: Invocation) => void) => void;

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

export function typeOption(description: string): Option<"--type, --kind <type>", undefined, undefined, RecordType[]> {
  return new Option("--type, --kind <type>", description).argParser(recordTypes);
}

export function withOption(): Option<"--with <fields>", undefined, undefined, string[]> {
  return new Option(
    "--with <fields>",
    'more source fields as columns, such as permalink,edited; "raw" is the whole line',
  )
    .argParser((text, earlier?: string[]) => parseExtras(commaList(text, earlier)));
}

export function indexOption(): Option<"--index"> {
  return new Option("--index", "lay the shards out for look-ups, as arctic index does");
}

export function sliceOption(): Option<"--slice <I/N>", undefined, undefined, Slice> {
  return new Option("--slice <I/N>", "only this share of the months, such as 2/5; arctic plan shows them")
    .argParser(slice);
}

export function stallOption(what: string): Option<"--stall-timeout <time>", undefined, number, number> {
  return new Option("--stall-timeout <time>", `give up when ${what} makes no progress for this long`)
    .argParser(duration).default(600_000, "10m");
}
