// Flags and help that several commands have.

import { type Command, InvalidArgumentError, Option } from "@commander-js/extra-typings";
import { COMPUTED_FIELDS, parseExtras, type RecordType } from "../../records/schema.ts";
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

type WithOption = Option<"--with <fields>", undefined, undefined, string[]>;

export function withOption(description: string): WithOption {
  return new Option("--with <fields>", description).argParser((text, earlier?: string[]) =>
    parseExtras(commaList(text, earlier))
  );
}

/** For a command that imports. A source may have a `depth` of its own. */
export function withSourceFieldsOption(): WithOption {
  return withOption('more source fields as columns, such as permalink,edited; "raw" is the whole line').argParser(
    (text, earlier?: string[]) => {
      const extras = parseExtras(commaList(text, earlier));
      const computed = extras.find((name) => COMPUTED_FIELDS.includes(name) && name !== "depth");
      if (computed) {
        throw new InvalidArgumentError(`${computed} is worked out when query, count or extract asks for it.`);
      }
      return extras;
    },
  );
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
