// What a command says after its results: what was asked for and not there.

import type { MissingContext } from "../engine/context/context.ts";
import type { Unmatched } from "../engine/select/unmatched.ts";
import { type NotHeld, spellMonths } from "../jobs/query/not-held.ts";
import type { ScopeSummary } from "../jobs/query/shard-records.ts";
import { NoDataError } from "../runtime/errors.ts";
import { log } from "../runtime/log.ts";
import { spellCount, spellList } from "../runtime/wording.ts";
import type { SelectionFlags } from "./selection.ts";

const FLAGS: Record<Unmatched["list"], string> = {
  subreddits: "--subreddit",
  authors: "--author",
  ids: "--id",
  linkIds: "--link-id",
  extras: "--with",
  conditions: "--where",
};

export function tellOfUnmatched(unmatched: Unmatched[]): void {
  for (const { list, count, examples } of unmatched) {
    const had = list === "extras" || list === "conditions" ? "had a value for" : "that was searched had";
    log.warn`${FLAGS[list]}: no record ${had} ${spellList(examples, count)}`;
  }
}

export function tellOfMissingContext({ submission, parent, depth }: MissingContext): void {
  const counts = [[submission, "submission"], [parent, "parent"], [depth, "chain of parents"]] as const;
  const lacks = counts.filter(([count]) => count).map(([count, what]) => `the ${what} of ${spellCount(count)}`);
  if (lacks.length) {
    log.warn`context is null where it is not in the scope, or is forgotten: ${lacks.join(", and ")} of the comments`;
  }
}

/** The likely slip behind a search that found nothing. */
export function tellOfCommas(flags: SelectionFlags): void {
  for (const name of ["word", "contains"] as const) {
    const [term] = flags[name]?.filter((value) => /^[^@].*,./.test(value)) ?? [];
    if (!term) continue;
    const separate = term.split(",").map((part) => `--${name} '${part.trim()}'`).join(" ");
    log.warn`--${name}: "${term}" is one term, with its comma; for any of several, write ${separate}`;
  }
}

/** What `query` and `count` say of the store or a folder. It throws where that holds nothing that was asked for. */
export function tellOfScope(summary: Partial<ScopeSummary>, flags: SelectionFlags, remedy: string): void {
  const { unmatched = [], holdsAny = true, notHeld = [], lacksIndex } = summary;
  // Only names from flags are reported here. A name given as the scope gets its own message below.
  const isFromFlag = ({ list }: Unmatched): boolean => {
    if (list === "subreddits") return Boolean(flags.subreddit);
    if (list === "authors") return Boolean(flags.author);
    return true;
  };
  tellOfUnmatched(unmatched.filter(isFromFlag));
  if (!holdsAny) throw new NoDataError(`nothing of that is held; ${remedy}`);
  tellOfNotHeld(notHeld);
  if (lacksIndex) log.info`that read every row; after arctic index, such a look-up reads only what it finds`;
}

function tellOfNotHeld(notHeld: NotHeld): void {
  if (notHeld.length === 0) return;
  log.warn`not held in full: ${spellMonths(notHeld)}; arctic pull MONTHS --process gets whole months`;
}
