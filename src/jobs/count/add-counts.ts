// Fills counts from any records: those that a question selects, and the totals that they are a share of.

import { GroupCounts } from "../../engine/groups/group-counts.ts";
import { TOTAL_TAG } from "../../engine/groups/group-table.ts";
import { RECORDS } from "../../engine/groups/merge-task.ts";
import type { Sink } from "../../engine/plan.ts";
import { Answering, type Question } from "../../engine/question.ts";
import { consumerOf, type Records } from "../../engine/reading.ts";
import { withoutTextRules } from "../../engine/select/selection.ts";
import type { GroupBy } from "../../engine/sinks/groups.ts";
import { MATCHED } from "../../records/schema.ts";
import { ShardRecords } from "../query/shard-records.ts";
import { addKnownCounts, mayBeKnown } from "./known-counts.ts";
import { Provenance } from "./provenance.ts";

/** `distinct` gets the groups with each value of the field that `grouping` names. Resolves to the records that were read for it. */
export async function addCounts(
  answering: Answering,
  grouping: GroupBy,
  counts: GroupCounts,
  distinct?: GroupCounts,
): Promise<number> {
  const { records, question } = answering;
  let matches = 0;
  const consumer = consumerOf({ kind: "groups", ...grouping }, async ({ rows, groups, distinctValues }) => {
    matches += rows;
    await counts.add(groups);
    await distinct?.add(distinctValues);
  });
  const isPlain = !grouping.byTerm && !distinct && answering.isOnePlan(consumer.sink) &&
    mayBeKnown(question, grouping.keys);
  if (isPlain && records instanceof ShardRecords) {
    const known = await addKnownCounts(records, question, counts, grouping.tag);
    await records.read(question.types, question.selection, consumer, known);
  } else await answering.read(consumer);
  return matches;
}

/** Resolves to why there are none, if that is so. */
export async function countTotals(
  records: Records,
  question: Question,
  provenance: Provenance,
  counts: GroupCounts,
): Promise<string | undefined> {
  const { keys } = counts;
  if (keys.includes(MATCHED)) return "a record that matches nothing is in no group by matched; term has totals";
  if (question.sampling) return "a fixed number of each group is no share of anything";
  if (!provenance.isFilteredByText) {
    const selection = withoutTextRules(question.selection);
    await addCounts(new Answering(records, { ...question, selection }), { keys, tag: TOTAL_TAG }, counts);
    return undefined;
  }
  const obstacle = provenance.obstacleTo(question, keys);
  if (obstacle) return obstacle;
  const { engine } = records;
  const { subreddits, excludedSubreddits, period, pseudonyms } = question.selection;
  const selection = { subreddits, excludedSubreddits, pseudonyms, period: period && provenance.narrowerPeriod(period) };
  const sink: Sink = { kind: "groups", keys, tag: TOTAL_TAG, weight: RECORDS };
  for (const part of provenance.totalsParts(question.types)) {
    const plan = engine.plan({ kind: "shards", parts: [part] }, selection, sink);
    for await (const { groups } of engine.run(plan)) await counts.add(groups);
  }
}
