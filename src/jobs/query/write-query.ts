// `query --out`: the records as a dataset, with the totals that its rates need.

import { join, sep } from "node:path";
import { GroupCounts } from "../../engine/groups/group-counts.ts";
import { Answering } from "../../engine/question.ts";
import { hasTextRule } from "../../engine/select/selection.ts";
import { RECORD_TYPES, type RecordType } from "../../records/schema.ts";
import { UsageError } from "../../runtime/errors.ts";
import { statIfExists } from "../../runtime/files.ts";
import { digestOf } from "../../runtime/hash.ts";
import { countTotals } from "../count/add-counts.ts";
import { holdingsOfParts } from "../count/holdings.ts";
import { Provenance } from "../count/provenance.ts";
import { TOTALS_KEYS } from "../count/totals-file.ts";
import { type AnswerSource, writeAnswer, type WrittenAnswer } from "../extract/write-answer.ts";
import type { WrittenInput } from "../extract/write-input.ts";
import type { FolderOutput } from "../output.ts";
import type { Workspace } from "../workspace.ts";
import { ShardRecords } from "./shard-records.ts";

function refuseOwnInput({ parts }: ShardRecords, directory: string): void {
  if (!statIfExists(directory)) return;
  const written = RECORD_TYPES.map((type) => join(Deno.realPathSync(directory), type) + sep);
  const input = parts.find(({ path }) => written.some((folder) => Deno.realPathSync(path).startsWith(folder)));
  if (input) throw new UsageError(`${input.path} is an input, and lies where this query writes; choose another --out`);
}

export async function writeQuery(
  workspace: Workspace,
  answering: Answering,
  records: ShardRecords,
  output: FolderOutput,
  onWritten: (written: WrittenInput) => Promise<unknown>,
): Promise<WrittenAnswer> {
  const { scope, engine } = records;
  const { question } = answering;
  refuseOwnInput(records, output.directory);
  const provenance = new Provenance(records.parts);
  const isFiltered = hasTextRule(question.selection) || provenance.isFilteredByText;
  using stack = new DisposableStack();
  const totalsOf = async (type: RecordType): Promise<GroupCounts | undefined> => {
    if (!isFiltered) return undefined;
    const counts = stack.use(new GroupCounts(engine, TOTALS_KEYS));
    const obstacle = await countTotals(records, { ...question, types: [type], sort: undefined }, provenance, counts);
    return obstacle === undefined ? counts : undefined;
  };
  const source: AnswerSource = {
    // A path can say who one is.
    described: {
      scope: scope.kind === "store" ? scope.months ?? "store" : digestOf(scope.path),
      within: provenance.selections[0],
    },
    holdings: () => holdingsOfParts(records.parts, provenance),
    heldOf: (type) => records.heldOf(type),
    totalsOf,
  };
  return await writeAnswer({ workspace, engine }, answering, source, output, onWritten);
}
