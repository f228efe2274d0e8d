import type { SkippedLine } from "../../formats/dump/line-audit.ts";
import type { Selection } from "./selection.ts";

/** A skipped line is kept as text, which no rule has looked at. This blanks it where it could name someone it must not. */
export function scrubber({ removals, pseudonymKey }: Selection): (line: SkippedLine) => SkippedLine {
  const listed = new Set(removals && [...removals.authors, ...removals.ids.comments, ...removals.ids.submissions]);
  const namesListed = (text: string): boolean =>
    listed.size > 0 && text.toLowerCase().split(/[^\w-]+/).some((word) => listed.has(word));
  return (line) => pseudonymKey || namesListed(line.text) ? { ...line, text: "" } : line;
}
