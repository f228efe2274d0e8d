// A selection as a list of predicates, the cheap ones first. Dumps and shards both go through it.

import type { Rows } from "../../records/column-source.ts";
import { IdSet } from "../../records/id-set.ts";
import type { IdsByType } from "../../records/ids.ts";
import type { Interval } from "../../records/intervals.ts";
import { PLACEHOLDERS } from "../../records/names.ts";
import type { RecordColumns } from "../../records/record-columns.ts";
import type { Removals } from "../../records/removals.ts";
import { type RecordType, TEXT_FIELDS, THREAD_FIELD } from "../../records/schema.ts";
import { allocateZeroed, copyIn, heapBytes, heapWords, kernel } from "../../runtime/kernel.ts";
import { idMarker, type Marker, nameMarker, rangeMarker, sampleMarker } from "./markers.ts";
import type { FoundFlags, Selection } from "./selection.ts";

type Test = [field: string, marker: Marker];

export interface Rule {
  /** What its dropped rows are counted under. */
  name: string;
  /** Whether the marked rows are the ones kept. */
  keeps: boolean;
  /** A row is marked when any of these passes. */
  tests(type: RecordType): Test[];
}

export const FORGET = "forget";
const MAX_INT64 = 2n ** 63n - 1n;
const markOnes = rangeMarker(1n, 1n);

const keep = (name: string, tests: Rule["tests"]): Rule => ({ name, keeps: true, tests });
const drop = (name: string, tests: Rule["tests"]): Rule => ({ name, keeps: false, tests });

function onField(field: string, marker: Marker): Rule["tests"] {
  return () => [[field, marker]];
}

function onThread(marker: Marker): Rule["tests"] {
  return (type) => [[THREAD_FIELD[type], marker]];
}

function onText(marker: Marker): Rule["tests"] {
  return (type) => TEXT_FIELDS[type].map((field) => [field, marker]);
}

function onId(ids: IdsByType<IdSet>, found?: IdsByType<FoundFlags>): Rule["tests"] {
  return (type) => ids[type].size ? [["id", idMarker(ids[type], found?.[type])]] : [];
}

function either(first: Rule["tests"], second: Rule["tests"]): Rule["tests"] {
  return (type) => [...first(type), ...second(type)];
}

export function timeRule(times: Interval[]): Rule {
  return keep("date", () => times.map(([start, end]) => ["created_utc", rangeMarker(BigInt(start), BigInt(end) - 1n)]));
}

function threadsRule({ ids, orphans }: NonNullable<Selection["threads"]>): Rule {
  const isOrphan = onId({ comments: IdSet.of(orphans), submissions: new IdSet() });
  return keep("threads", either(onThread(idMarker(IdSet.of(ids))), isOrphan));
}

function forgetRule({ authors, ids }: Removals): Rule {
  const byId = onId({ comments: IdSet.ofIds(ids.comments), submissions: IdSet.ofIds(ids.submissions) });
  return drop(FORGET, authors.length ? either(onField("author", nameMarker(authors)), byId) : byId);
}

/** The rules keep their tables in the heap, so call this outside any scratch. */
export async function compileRules(selection: Selection): Promise<Rule[]> {
  const { period, subreddits, authors, ids, linkIds, threads, minScore, sample, found } = selection;
  const { excludedAuthors, removals, dropDeleted, words, terms, patterns } = selection;
  const rules: Rule[] = [];
  if (period) rules.push(timeRule([period]));
  if (subreddits) rules.push(keep("subreddit", onField("subreddit", nameMarker(subreddits, found?.subreddits))));
  if (authors) rules.push(keep("author", onField("author", nameMarker(authors, found?.authors))));
  if (ids) {
    const sets = { comments: IdSet.of(ids.comments), submissions: IdSet.of(ids.submissions) };
    rules.push(keep("id", onId(sets, found?.ids)));
  }
  if (linkIds) rules.push(keep("link-id", onThread(idMarker(IdSet.of(linkIds), found?.linkIds))));
  if (threads) rules.push(threadsRule(threads));
  if (minScore !== undefined) rules.push(keep("min-score", onField("score", rangeMarker(BigInt(minScore), MAX_INT64))));
  if (sample) {
    const isSampled = sampleMarker(sample.rate, sample.seed);
    rules.push(keep("sample", sample.byThread ? onThread(isSampled) : onField("id", isSampled)));
  }
  if (excludedAuthors) rules.push(drop("exclude-author", onField("author", nameMarker(excludedAuthors))));
  if (removals) rules.push(forgetRule(removals));
  if (dropDeleted) {
    const isPlaceholder = nameMarker(PLACEHOLDERS);
    rules.push(drop("drop-deleted", either(onField("author", isPlaceholder), onText(isPlaceholder))));
  }
  if (words) {
    const { wordMarker } = await import("./words.ts");
    rules.push(keep("word", onText(wordMarker(words))));
  }
  if (terms) {
    const { keywordMarker } = await import("./keywords.ts");
    rules.push(keep("contains", onText(keywordMarker(terms))));
  }
  if (patterns) {
    const { patternMarker } = await import("./patterns.ts");
    rules.push(keep("regex", onText(patternMarker(patterns))));
  }
  return rules;
}

function markRows([field, marker]: Test, records: RecordColumns, chosen: Rows | undefined, marks: number): void {
  const rows = chosen?.length ?? records.rows;
  const dictionary = records.dictionary(field);
  if (!dictionary) return marker(records.column(field, chosen), rows, marks);

  // Each distinct value is tested once, and each row then takes the verdict of its value.
  const valueMarks = allocateZeroed(dictionary.size);
  marker(dictionary.values, dictionary.size, valueMarks);
  const verdicts = heapBytes(valueMarks, dictionary.size).slice();
  if (!verdicts.includes(1)) return;
  const rowVerdicts = dictionary.substitute(verdicts, chosen);
  markOnes(rowVerdicts, rows, marks);
}

/** The chosen rows that pass. */
export function applyRule({ keeps, tests }: Rule, records: RecordColumns, chosen?: Rows): Rows {
  const rows = chosen?.length ?? records.rows;
  const marks = allocateZeroed(rows);
  for (const test of tests(records.type)) markRows(test, records, chosen, marks);
  const listed = kernel.allocate(rows * 4);
  const count = kernel.listMarked(marks, rows, Number(keeps), chosen ? copyIn(chosen) : 0, listed);
  return heapWords(listed, count).slice();
}
