import type { SkippedLine } from "../../formats/dump/line-audit.ts";
import { Forgotten } from "./forgotten.ts";
import type { Selection } from "./selection.ts";

/** A skipped line is kept as text, which no rule has looked at. This blanks it where it could name someone it must not. */
export function skippedLineScrubber({ removals, pseudonyms }: Selection): (line: SkippedLine) => SkippedLine {
  const forgotten = removals && new Forgotten(removals);
  return (line) => pseudonyms || forgotten?.isConcernedIn(line.text) ? { ...line, text: "" } : line;
}
