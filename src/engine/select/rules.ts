// A selection as a list of tests, the cheap ones first. Dumps and shards both go through it.

import { type Column, columnOf } from "../../records/batch.ts";
import type { Rows } from "../../records/column-source.ts";
import type { RecordColumns } from "../../records/record-columns.ts";
import type { Interval } from "../../records/intervals.ts";
import { type RecordType } from "../../records/schema.ts";
import { allocateZeroed, copyIn, heapBytes, heapWords, kernel } from "../../runtime/kernel.ts";
import { keywordMarker } from "./keywords.ts";
import { patternMarker } from "./patterns.ts";
import { type IdsByType, type Selection, TEXT_FIELDS, THREAD_FIELD } from "./selection.ts";

/** Sets the byte at `marks` for each row that passes. A null passes nothing. */
type Marker = (column: Column, rows: number, marks: number) => void;

export interface Rule {
  /** As the user knows it. */
  name: string;
  /** Whether the marked rows are the ones kept. */
  keeps: boolean;
  /** A row is marked when any of these fields passes its test. */
  tests(type: RecordType): [field: string, marker: Marker][];
}

const MAX_INT64 = 2n ** 63n - 1n;

function among(given: string[], areIds = false): Marker {
  const names = areIds ? given.flatMap((id) => [id, `t3_${id}`]) : given;
  const found = allocateZeroed(names.length);
  const keys = columnOf("", "text", names);
  const set = kernel.makeNameSet(keys.offsets, keys.data, names.length);
  return ({ valid, offsets, data }, rows, marks) => kernel.markNames(set, found, valid, offsets, data, rows, marks);
}

function between(least: bigint, most: bigint): Marker {
  return ({ valid, data }, rows, marks) => kernel.markBetween(least, most, valid, data, rows, marks);
}

function rule(name: string, keeps: boolean, fields: string | ((type: RecordType) => string[]), marker: Marker): Rule {
  return {
    name,
    keeps,
    tests: (type) => (typeof fields === "string" ? [fields] : fields(type)).map((field) => [field, marker]),
  };
}

function idTests(ids: IdsByType): Rule["tests"] {
  const markers = { comments: among(ids.comments, true), submissions: among(ids.submissions, true) };
  return (type) => ids[type].length ? [["id", markers[type]]] : [];
}

export function timeRule(times: Interval[]): Rule {
  return {
    name: "date",
    keeps: true,
    tests: () => times.map(([start, end]) => ["created_utc", between(BigInt(start), BigInt(end) - 1n)]),
  };
}

/** The rules keep their tables in the heap, so call this outside any scratch. */
export function compileRules(selection: Selection): Rule[] {
  const {
    removals,
    period,
    subreddits,
    authors,
    ids,
    linkIds,
    threads,
    excludedAuthors,
    minScore,
    sample,
    terms,
    patterns,
  } = selection;
  const rules: Rule[] = [];
  const threadField = (type: RecordType): string[] => [THREAD_FIELD[type]];
  const textFields = (type: RecordType): string[] => TEXT_FIELDS[type];
  if (period) rules.push(timeRule([period]));
  if (subreddits) rules.push(rule("subreddit", true, "subreddit", among(subreddits)));
  if (authors) rules.push(rule("author", true, "author", among(authors)));
  if (ids) rules.push({ name: "id", keeps: true, tests: idTests(ids) });
  if (linkIds) rules.push(rule("link-id", true, threadField, among(linkIds, true)));
  if (threads) {
    const [inThread, isLoner] = [among(threads.ids, true), idTests({ comments: threads.loners, submissions: [] })];
    rules.push({ name: "threads", keeps: true, tests: (type) => [[THREAD_FIELD[type], inThread], ...isLoner(type)] });
  }
  if (minScore !== undefined) rules.push(rule("min-score", true, "score", between(BigInt(minScore), MAX_INT64)));
  if (sample) {
    const sampled: Marker = ({ valid, offsets, data }, rows, marks) =>
      kernel.markSampled(BigInt(sample.seed), sample.rate, valid, offsets, data, rows, marks);
    rules.push(rule("sample", true, sample.byThread ? threadField : "id", sampled));
  }
  if (excludedAuthors) rules.push(rule("exclude-author", false, "author", among(excludedAuthors)));
  if (removals) {
    const [byAuthor, byId] = [among(removals.authors), idTests(removals.ids)];
    rules.push({ name: "forget", keeps: false, tests: (type) => [["author", byAuthor], ...byId(type)] });
  }
  if (selection.dropDeleted) {
    const fields = (type: RecordType): string[] => ["author", ...TEXT_FIELDS[type]];
    rules.push(
      rule(
        "drop-deleted",
        false,
        fields,
        among(["[deleted]", "[removed]", "[ removed by reddit ]", "[deleted by user]"]),
      ),
    );
  }
  if (terms) rules.push(rule("contains", true, textFields, keywordMarker(terms)));
  if (patterns) rules.push(rule("regex", true, textFields, patternMarker(patterns)));
  return rules;
}

/** The chosen rows that pass. */
export function applyRule({ keeps, tests }: Rule, source: RecordColumns, chosen?: Rows): Rows {
  const rows = chosen?.length ?? source.rows;
  const marks = allocateZeroed(rows);
  for (const [name, marker] of tests(source.type)) {
    const distinct = source.dictionary(name);
    if (!distinct) {
      marker(source.column(name, chosen), rows, marks);
      continue;
    }
    const valueMarks = allocateZeroed(distinct.size);
    marker(distinct.values, distinct.size, valueMarks);
    const passing = heapBytes(valueMarks, distinct.size).slice();
    if (passing.includes(1)) between(1n, 1n)(distinct.substitute(passing, chosen), rows, marks);
  }
  const listed = kernel.allocate(rows * 4);
  const count = kernel.listMarked(marks, rows, Number(keeps), chosen ? copyIn(chosen) : 0, listed);
  return heapWords(listed, count).slice();
}
