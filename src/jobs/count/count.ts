// The job behind `count`.

import type { MissingContext } from "../../engine/context/context.ts";
import { GroupCounts } from "../../engine/groups/group-counts.ts";
import { shapeOfField } from "../../engine/groups/group-table.ts";
import { DISTINCT, PER_MILLION, RECORDS, type Tabulation, TERM, TOTAL } from "../../engine/groups/merge-task.ts";
import type { Sink } from "../../engine/plan.ts";
import {
  Answering,
  fieldsNamedIn,
  NO_TERMS,
  noneMissing,
  type Question,
  typesReadBy,
  withFound,
} from "../../engine/question.ts";
import { feed, readBatches } from "../../engine/reading.ts";
import { hasTextRule, type TextRules, textRulesOf } from "../../engine/select/selection.ts";
import { termLabels } from "../../engine/select/terms.ts";
import { unmatchedOf } from "../../engine/select/unmatched.ts";
import type { SortKey } from "../../engine/sort/keyed-rows.ts";
import { Sorter } from "../../engine/sort/sorter.ts";
import { Tally } from "../../engine/tally.ts";
import { fieldOfKey } from "../../records/derived-fields.ts";
import type { ColumnShape } from "../../records/packed-rows.ts";
import { MATCHED, RECORD_TYPES, type RecordType } from "../../records/schema.ts";
import { isTimeKey } from "../../records/time-keys.ts";
import { UsageError } from "../../runtime/errors.ts";
import type { OnOutcome } from "../../runtime/outcomes.ts";
import { startConversion } from "../conversion.ts";
import { DumpRecords } from "../extract/dump-records.ts";
import { firstInputs, type InputScope, openInputs, workspaceFor } from "../extract/input-source.ts";
import type { RecordConsumer } from "../output.ts";
import { openInventory, type Scope, type ScopeSummary, ShardRecords } from "../query/shard-records.ts";
import type { Workspace } from "../workspace.ts";
import { addCounts, countTotals } from "./add-counts.ts";
import { holdingsOfParts } from "./holdings.ts";
import { Provenance } from "./provenance.ts";
import { addZeroRows } from "./zero-rows.ts";

export interface CountRequest extends Omit<Question, "sort" | "types"> {
  scope: Scope | InputScope;
  /** The types that the user named, if any. */
  types?: readonly RecordType[];
  /** As the result names them: periods, `TERM`, and fields. */
  by: string[];
  distinct?: string;
  /** By the result's columns. */
  sort?: SortKey[];
  /** 0 is none. */
  limit: number;
}

export interface CountSummary extends Partial<ScopeSummary> {
  rows: number;
  hasMatches: boolean;
  missing: MissingContext;
  /** Why the totals are null, if they are. */
  whyNoTotals?: string;
  /** The dataset was chosen by other rules on text than those that were counted. */
  mayLackMatches?: boolean;
}

/** It gets the result's columns before anything is read. */
export type OpenCounts = (columns: ColumnShape[]) => Promise<RecordConsumer>;

function columnsOf({ by, distinct }: CountRequest, hasRates: boolean): Tabulation["columns"] {
  const ofKeys = by.map((name) =>
    name === TERM ? { name, type: "text" as const } : { ...shapeOfField(fieldOfKey(name)), name, key: fieldOfKey(name) }
  );
  const counts = [RECORDS, ...hasRates ? [TOTAL, PER_MILLION] : [], ...distinct === undefined ? [] : [DISTINCT]];
  const clash = by.find((name) => counts.includes(name));
  if (clash) throw new UsageError(`${clash} is a column of every count, and no key`);
  return [
    ...ofKeys,
    ...counts.map((name) => ({ name, type: name === PER_MILLION ? "double" as const : "int64" as const })),
  ];
}

/** The keys come last in any order, so that it has no ties. */
function orderOf({ by, sort = [] }: CountRequest, columns: ColumnShape[]): SortKey[] {
  const names = columns.map(({ name }) => name);
  const unknown = sort.find(({ field }) => !names.includes(field));
  if (unknown) throw new UsageError(`cannot sort by "${unknown.field}"; the columns are ${names.join(", ")}`);
  const rising = (field: string): SortKey => ({ field });
  return [...sort, ...by.filter(isTimeKey).map(rising), { field: RECORDS, isFalling: true }, ...by.map(rising)];
}

interface Counting {
  request: CountRequest;
  records: ShardRecords | DumpRecords;
  question: Question;
  provenance: Provenance;
}

/** A dataset's own terms stand in where the question has none. */
function termRulesOf({ question: { selection }, provenance }: Counting): TextRules {
  return hasTextRule(selection) ? textRulesOf(selection) : provenance.textRules;
}

async function printedTerms(terms: string[], { selection }: Question): Promise<string[]> {
  if (!selection.pseudonyms) return terms;
  const { Pseudonyms } = await import("../../engine/select/pseudonyms.ts");
  const pseudonyms = new Pseudonyms(selection.pseudonyms);
  return terms.map((term) => pseudonyms.rewriteTerm(term));
}

async function countRecords(
  counting: Counting,
  counts: GroupCounts,
  hasRates: boolean,
): Promise<Pick<CountSummary, "hasMatches" | "missing" | "whyNoTotals">> {
  const { request: { by, distinct }, records, question, provenance } = counting;
  const { engine } = records;
  const grouping = { keys: counts.keys, byTerm: by.includes(TERM), distinct };
  const sink: Sink = { kind: "groups", ...grouping };
  const inheritsTerms = grouping.byTerm && !hasTextRule(question.selection);
  const selection = inheritsTerms
    ? { ...question.selection, matching: { selection: termRulesOf(counting) } }
    : question.selection;
  const answering = new Answering(records, { ...question, selection });
  const countsOnTheWay = records instanceof DumpRecords && hasRates && answering.isOnePlan(sink) &&
    !counts.keys.includes(MATCHED);
  if (countsOnTheWay) records.firstTotals = { comments: counts, submissions: counts };
  if (records instanceof DumpRecords) {
    await records.prepare({ readsAgain: !countsOnTheWay && (hasRates || answering.readsAgain(sink)) });
  }

  using values = distinct === undefined ? undefined : new GroupCounts(engine, [...counts.keys, distinct]);
  const hasMatches = await addCounts(answering, grouping, counts, values) > 0;
  for await (const ofDistinct of values?.drain((task) => engine.pool.call("countDistinct", task)) ?? []) {
    await counts.add(ofDistinct);
  }
  const whyNoTotals = hasRates && !countsOnTheWay
    ? await countTotals(records, question, provenance, counts)
    : undefined;
  if (records instanceof DumpRecords && records.hasLostAny) {
    throw new Error("no count is given, since it would lack those records");
  }
  return { hasMatches, missing: answering.missing, whyNoTotals };
}

async function countInto(counting: Counting, open: OpenCounts): Promise<CountSummary> {
  const { request, records, question, provenance } = counting;
  const { engine } = records;
  const terms = termLabels(termRulesOf(counting));
  const byTerm = request.by.includes(TERM);
  if (byTerm && terms.length === 0) throw new UsageError(NO_TERMS);
  const hasRates = hasTextRule(question.selection) || provenance.isFilteredByText;
  const columns = columnsOf(request, hasRates);
  const sort = orderOf(request, columns);
  await using consumer = await open(columns);

  using counts = new GroupCounts(engine, columns.flatMap(({ key }) => key ?? []));
  const summary = await countRecords(counting, counts, hasRates);
  const hasTimeKey = request.by.some(isTimeKey);
  const holdings = !hasTimeKey
    ? []
    : records instanceof DumpRecords
    ? records.holdings()
    : holdingsOfParts(records.parts, provenance);
  const isHeld = (type: RecordType): boolean =>
    (records instanceof DumpRecords ? records.shapes : records.parts).some((shape) => shape.type === type);
  const types = typesReadBy(question).filter(isHeld);
  await addZeroRows(counts, { question, types, holdings, terms: byTerm ? terms.length : 1 });

  const { limit } = request;
  const hasTotals = summary.whyNoTotals === undefined;
  const tabulation = { columns, sort, limit, terms: await printedTerms(terms, question), hasTotals };
  using sorter = new Sorter(engine, columns, limit);
  for await (const keyed of counts.drain((task) => engine.pool.call("tabulate", { ...task, tabulation }))) {
    await sorter.add(keyed);
  }
  const tally = new Tally();
  await feed(consumer, tally.watch(readBatches(engine, sorter.sorted(), consumer.sink)));

  return { ...summary, rows: tally.kept, mayLackMatches: provenance.mayLackMatches(question) };
}

function fieldsNamedBy({ by, distinct }: CountRequest): string[] {
  return [...by.filter((key) => key !== TERM).map(fieldOfKey), ...distinct === undefined ? [] : [distinct]];
}

/** `onOutcome` hears of each dump. */
export async function count(
  workspace: Workspace,
  request: CountRequest,
  open: OpenCounts,
  onOutcome: OnOutcome<undefined>,
): Promise<CountSummary> {
  const { scope, types: named } = request;
  const question = withFound({ ...request, types: named ?? RECORD_TYPES, sort: undefined });
  using conversion = await startConversion(workspaceFor(scope, workspace), { convertsDumps: false });
  if (scope.kind === "store" || scope.kind === "folder") {
    conversion.engine.pool.warmUp("read");
    using inventory = await openInventory(workspace, scope);
    const records = new ShardRecords(conversion.engine, scope, inventory, question);
    records.checkFields([...fieldsNamedBy(request), ...fieldsNamedIn(question)]);
    const provenance = new Provenance(records.parts);
    // An extraction that kept nothing has counts all the same.
    const holdsAny = records.shapes.length > 0 || provenance.selections.length > 0;
    if (!holdsAny) return { rows: 0, hasMatches: false, missing: noneMissing(), holdsAny };
    return { ...await countInto({ request, records, question, provenance }, open), ...records.summary(), holdsAny };
  }
  await using source = await openInputs(workspace, scope, question, { named, conceal: (dump) => dump });
  const { inputs, failures } = firstInputs(source, scope, question);
  for (const failure of failures) await onOutcome(failure);
  if (failures.length) throw new Error("no count is given, since it would lack those records");
  const records = new DumpRecords(conversion, { source, types: typesReadBy(question), extras: [], onOutcome }, inputs);
  records.checkFields(question, fieldsNamedBy(request));
  const summary = await countInto({ request, records, question, provenance: new Provenance([]) }, open);
  return { ...summary, unmatched: unmatchedOf(question.selection) };
}
