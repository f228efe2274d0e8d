// What a command says after its results: what was asked for and not there.

import type { Unmatched } from "../engine/select/unmatched.ts";
import type { NotHeld } from "../jobs/query/not-held.ts";
import { monthRuns } from "../records/months.ts";
import { log } from "../runtime/log.ts";
import { spellList } from "../runtime/wording.ts";

const FLAGS: Record<Unmatched["list"], string> = {
  subreddits: "--subreddit",
  authors: "--author",
  ids: "--id",
  linkIds: "--link-id",
  extras: "--with",
};

export function tellOfUnmatched(unmatched: Unmatched[]): void {
  for (const { list, count, examples } of unmatched) {
    const had = list === "extras" ? "had a value for" : "that was searched had";
    log.warn`${FLAGS[list]}: no record ${had} ${spellList(examples, count)}`;
  }
}

export function tellOfNotHeld(notHeld: NotHeld): void {
  if (notHeld.length === 0) return;
  const gaps = notHeld.map(({ type, months }) => {
    const runs = monthRuns(months).map(([first, last]) => first === last ? first : `${first}..${last}`);
    return `the ${type} of ${spellList(runs)}`;
  });
  log.warn`not held in full: ${gaps.join(", and ")}; arctic pull MONTHS --process gets whole months`;
}
