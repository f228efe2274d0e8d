// The names and ids of a selection that no record had, which are most often typos.

import { isUntyped } from "../../records/derived-fields.ts";
import { idOfKey, IdSet, type SharedIds } from "../../records/id-set.ts";
import type { FoundFlags, Selection } from "./selection.ts";

export interface Unmatched {
  list: "subreddits" | "authors" | "ids" | "linkIds" | "extras" | "conditions";
  count: number;
  /** Some of them, or all. */
  examples: string[];
}

const MAX_EXAMPLES = 20;

const flagsFor = (count: number): FoundFlags => new Uint8Array(new SharedArrayBuffer(count));
const flagsForIds = (ids: SharedIds): FoundFlags => flagsFor(IdSet.of(ids).slots);

/** The same selection, which notes what it finds as it runs. */
export function withFoundFlags(selection: Selection): Selection {
  const { subreddits, authors, ids, linkIds, conditions } = selection;
  const found = {
    conditions: conditions && flagsFor(conditions.length),
    subreddits: subreddits && flagsFor(subreddits.length),
    authors: authors && flagsFor(authors.length),
    ids: ids && { comments: flagsForIds(ids.comments), submissions: flagsForIds(ids.submissions) },
    linkIds: linkIds && flagsForIds(linkIds),
  };
  return { ...selection, found };
}

export function unmatchedNames(list: Unmatched["list"], names: string[]): Unmatched[] {
  return names.length ? [{ list, count: names.length, examples: names.slice(0, MAX_EXAMPLES) }] : [];
}

/** An id without a prefix is in the sets of both types, and counts as found if it was in either. */
function unmatchedIds(list: Unmatched["list"], sets: [SharedIds, FoundFlags][]): Unmatched[] {
  const opened = sets.map(([ids, flags]) => ({ set: IdSet.of(ids), flags }));
  const unmatched: Unmatched = { list, count: 0, examples: [] };
  opened.forEach(({ set, flags }, place) => {
    const keys = new BigUint64Array(set.table.buffer);
    for (let slot = 0; slot < set.slots; slot++) {
      if (flags[slot] || set.isFree(slot)) continue;
      const isAccountedFor = opened.some((other, otherPlace) => {
        const otherSlot = other.set.find(set.table, slot);
        return otherSlot >= 0 && (otherPlace < place || other.flags[otherSlot] === 1);
      });
      if (isAccountedFor) continue;
      unmatched.count++;
      if (unmatched.count > MAX_EXAMPLES) continue;
      unmatched.examples.push(idOfKey(keys[slot]) ?? "an id of over 12 characters");
    }
  });
  unmatched.examples.sort();
  return unmatched.count ? [unmatched] : [];
}

/** Ask once every record has been read. */
export function unmatchedOf(selection: Selection): Unmatched[] {
  const { subreddits = [], authors = [], ids, linkIds, conditions = [], found = {} } = selection;
  // The first that found nothing may have left the others no record to look at.
  const empty = conditions.filter((_, place) => found.conditions?.[place] === 0).slice(0, 1);
  const idSets: [SharedIds, FoundFlags][] = ids && found.ids
    ? [[ids.comments, found.ids.comments], [ids.submissions, found.ids.submissions]]
    : [];
  return [
    ...unmatchedNames("subreddits", subreddits.filter((_, place) => found.subreddits?.[place] === 0)),
    ...unmatchedNames("authors", authors.filter((_, place) => found.authors?.[place] === 0)),
    ...unmatchedNames("conditions", empty.map(({ field }) => field).filter(isUntyped)),
    ...unmatchedIds("ids", idSets),
    ...unmatchedIds("linkIds", linkIds && found.linkIds ? [[linkIds, found.linkIds]] : []),
  ];
}
