// A selection as a list of predicates, the cheap ones first. Dumps and shards both go through it.

import { hasValues } from "../../records/batch.ts";
import type { Rows } from "../../records/column-source.ts";
import { derivedColumn } from "../../records/derived-fields.ts";
import { IdSet } from "../../records/id-set.ts";
import type { IdsByType } from "../../records/ids.ts";
import type { Interval } from "../../records/intervals.ts";
import { PLACEHOLDERS } from "../../records/names.ts";
import type { RecordColumns } from "../../records/record-columns.ts";
import type { Removals } from "../../records/removals.ts";
import { type RecordType, TEXT_FIELDS, THREAD_FIELD } from "../../records/schema.ts";
import { allocateZeroed, copyIn, heapBytes, heapWords, kernel } from "../../runtime/kernel.ts";
import type { Condition } from "./condition-syntax.ts";
import { idMarker, type Marker, nameMarker, numberMarker, rangeMarker, sampleMarker } from "./markers.ts";
import type { FoundFlags, Selection, TextRules } from "./selection.ts";

/** Sets the byte at `marks` for each of the chosen rows that passes, and leaves the others. */
type Test = (records: RecordColumns, chosen: Rows | undefined, marks: number) => void;

export interface Rule {
  /** What its dropped rows are counted under. */
  name: string;
  /** Whether the marked rows are the ones kept. */
  keeps: boolean;
  isOnText?: boolean;
  /** The fields in which it could match a forgotten user's name. */
  namingFields?(type: RecordType): readonly string[];
  test: Test;
}

export const FORGET = "forget";

const MAX_INT64 = 2n ** 63n - 1n;

const markOnes = rangeMarker(1n, 1n);

const keep = (name: string, test: Test): Rule => ({ name, keeps: true, test });
const drop = (name: string, test: Test): Rule => ({ name, keeps: false, test });

function onField(field: string, marker: Marker): Test {
  return (records, chosen, marks) => {
    const rows = chosen?.length ?? records.rows;
    const dictionary = records.dictionary(field);
    if (!dictionary) return marker(records.column(field, chosen), rows, marks);
    // Each distinct value is tested once, and each row then takes the verdict of its value.
    const valueMarks = allocateZeroed(dictionary.size);
    marker(dictionary.values, dictionary.size, valueMarks);
    const verdicts = heapBytes(valueMarks, dictionary.size).slice();
    if (verdicts.includes(1)) markOnes(dictionary.substitute(verdicts, chosen), rows, marks);
  };
}

function anyOf(testsOf: (type: RecordType) => Test[]): Test {
  return (records, chosen, marks) => testsOf(records.type).forEach((test) => test(records, chosen, marks));
}

function onThread(marker: Marker): Test {
  return anyOf((type) => [onField(THREAD_FIELD[type], marker)]);
}

function onText(marker: Marker): Test {
  return anyOf((type) => TEXT_FIELDS[type].map((field) => onField(field, marker)));
}

function onId(ids: IdsByType<IdSet>, found?: IdsByType<FoundFlags>): Test {
  return anyOf((type) => ids[type].size ? [onField("id", idMarker(ids[type], found?.[type]))] : []);
}

function either(first: Test, second: Test): Test {
  return anyOf(() => [first, second]);
}

export function timeRule(times: Interval[]): Rule {
  const tests = times.map(([start, end]) => onField("created_utc", rangeMarker(BigInt(start), BigInt(end) - 1n)));
  return keep("date", anyOf(() => tests));
}

async function conditionRules(conditions: Condition[], found?: FoundFlags): Promise<Rule[]> {
  const { conditionMarker } = await import("./conditions.ts");
  return conditions.map((condition, place) => {
    const mark = conditionMarker(condition);
    const rule = keep("where", (records, chosen, marks) => {
      const rows = chosen?.length ?? records.rows;
      const column = derivedColumn(records, condition.field, chosen);
      if (found && hasValues(column, rows)) found[place] = 1;
      mark(column, rows, marks);
    });
    return { ...rule, namingFields: () => [condition.field] };
  });
}

async function textRules({ words, searches, terms, patterns }: TextRules): Promise<Rule[]> {
  const rules: Rule[] = [];
  if (words) rules.push(keep("word", onText((await import("./words.ts")).wordMarker(words))));
  if (searches) {
    const mark = (await import("./search.ts")).searchMarker(searches);
    rules.push(keep("search", (records, chosen, marks) => {
      const texts = TEXT_FIELDS[records.type].map((field) => records.column(field, chosen));
      mark(texts, chosen?.length ?? records.rows, marks);
    }));
  }
  if (terms) rules.push(keep("contains", onText((await import("./keywords.ts")).keywordMarker(terms))));
  if (patterns) rules.push(keep("regex", onText((await import("./patterns.ts")).patternMarker(patterns))));
  return rules.map((rule) => ({ ...rule, isOnText: true, namingFields: (type) => TEXT_FIELDS[type] }));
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
  const { period, subreddits, authors, ids, linkIds, threads, minScore, maxScore, sample, found } = selection;
  const { excludedSubreddits, excludedAuthors, removals, dropDeleted, dropBots, conditions, range } = selection;
  const rules: Rule[] = [];
  if (period) rules.push(timeRule([period]));
  if (subreddits) {
    const rule = keep("subreddit", onField("subreddit", nameMarker(subreddits, found?.subreddits)));
    rules.push({ ...rule, namingFields: () => ["subreddit"] });
  }
  if (authors) rules.push(keep("author", onField("author", nameMarker(authors, found?.authors))));
  if (ids) {
    const sets = { comments: IdSet.of(ids.comments), submissions: IdSet.of(ids.submissions) };
    rules.push(keep("id", onId(sets, found?.ids)));
  }
  if (linkIds) rules.push(keep("link-id", onThread(idMarker(IdSet.of(linkIds), found?.linkIds))));
  if (threads) rules.push(threadsRule(threads));
  if (minScore !== undefined) rules.push(keep("min-score", onField("score", rangeMarker(BigInt(minScore), MAX_INT64))));
  if (maxScore !== undefined) {
    rules.push(keep("max-score", onField("score", rangeMarker(~MAX_INT64, BigInt(maxScore)))));
  }
  if (range) rules.push(keep("order", onField(range.field, numberMarker(range.min, range.max))));
  if (sample) {
    const isSampled = sampleMarker(sample.rate, sample.seed);
    rules.push(keep("sample", sample.byThread ? onThread(isSampled) : onField("id", isSampled)));
  }
  if (excludedSubreddits) rules.push(drop("exclude-subreddit", onField("subreddit", nameMarker(excludedSubreddits))));
  if (dropBots) rules.push(drop("drop-bots", onField("author", (await import("./bots.ts")).botMarker())));
  if (excludedAuthors) rules.push(drop("exclude-author", onField("author", nameMarker(excludedAuthors))));
  if (removals) rules.push(forgetRule(removals));
  if (conditions) rules.push(...await conditionRules(conditions, found?.conditions));
  if (dropDeleted) {
    const isPlaceholder = nameMarker(PLACEHOLDERS);
    rules.push(drop("drop-deleted", either(onField("author", isPlaceholder), onText(isPlaceholder))));
  }
  return [...rules, ...await textRules(selection)];
}

/** The chosen rows that pass. */
export function applyRule({ keeps, test }: Rule, records: RecordColumns, chosen?: Rows): Rows {
  const rows = chosen?.length ?? records.rows;
  const marks = allocateZeroed(rows);
  test(records, chosen, marks);
  const listed = kernel.allocate(rows * 4);
  const count = kernel.listMarked(marks, rows, Number(keeps), chosen ? copyIn(chosen) : 0, listed);
  return heapWords(listed, count).slice();
}
