// The job behind `extract`: a selection straight from dumps, printed or written as a dataset.

import type { MissingContext } from "../../engine/context/context.ts";
import { GroupCounts } from "../../engine/groups/group-counts.ts";
import { Answering, type Question, refuseTermsWithoutRule, typesReadBy, withFound } from "../../engine/question.ts";
import { hasTextRule } from "../../engine/select/selection.ts";
import { type Unmatched, unmatchedNames, unmatchedOf } from "../../engine/select/unmatched.ts";
import { fieldsReadBy } from "../../engine/sinks/projection.ts";
import { tallied, Tally } from "../../engine/tally.ts";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import { COMPUTED_FIELDS, RECORD_TYPES, type RecordType } from "../../records/schema.ts";
import { digestOf } from "../../runtime/hash.ts";
import type { OnOutcome } from "../../runtime/outcomes.ts";
import { isPipe } from "../../store/same-source.ts";
import { withoutAnyName, withoutForgottenName } from "../conceal.ts";
import { startConversion } from "../conversion.ts";
import { TOTALS_KEYS } from "../count/totals-file.ts";
import { extrasFor, type FolderOutput, type OpenConsumer } from "../output.ts";
import type { Workspace } from "../workspace.ts";
import { refuseInputsIn } from "./claim-outputs.ts";
import { DumpRecords } from "./dump-records.ts";
import { versionOf } from "./input-chain.ts";
import { firstInputs, type InputScope, openInputs, workspaceFor } from "./input-source.ts";
import type { Input } from "./inputs.ts";
import { type AnswerSource, writeAnswer, type WrittenAnswer } from "./write-answer.ts";
import { writeEachInput } from "./write-each-input.ts";
import type { WrittenInput } from "./write-input.ts";

export interface ExtractRequest extends Omit<Question, "types"> {
  scope: InputScope;
  /** The types that the user named, if any. With whole threads, they say only where to look for matches. */
  types?: readonly RecordType[];
  extras: string[];
  output: FolderOutput | OpenConsumer;
}

export interface ExtractSummary {
  /** How many were printed, or how many the folder holds from these inputs. */
  records: number;
  /** Empty unless every input was read to its end in this run. */
  unmatched: Unmatched[];
  missing?: MissingContext;
  manifestPath?: string;
}

/** A result is given for each output in a folder. An input that has none of its own ends without one. */
export type OnInput = OnOutcome<WrittenInput | undefined>;

/** The source's fields among the `extras` that no kept record had a value for. */
export function emptyExtras(extras: string[], filledFields: Set<string>): Unmatched[] {
  const isEmpty = (name: string): boolean => !filledFields.has(name) && !COMPUTED_FIELDS.includes(name);
  return unmatchedNames("extras", extras.filter(isEmpty));
}

async function print(answering: Answering, records: DumpRecords, open: OpenConsumer): Promise<ExtractSummary> {
  const { extras } = records.reading;
  const tally = new Tally();
  await using consumer = await open(records.shapes);
  const fields = fieldsReadBy(consumer.sink, extras);
  refuseTermsWithoutRule(answering.question, fields);
  await records.prepare({ readsAgain: answering.readsAgain(consumer.sink) });
  await answering.read(tallied(consumer, tally));
  // A field that is not printed is not read either, so it must not be reported as empty.
  const printed = consumer.wantsMore && tally.kept > 0 ? extras.filter((name) => fields.includes(name)) : [];
  return { records: tally.kept, unmatched: emptyExtras(printed, tally.filledFields) };
}

/** What only all the inputs together can answer is written as one output of each type. */
async function writeWhole(
  answering: Answering,
  records: DumpRecords,
  output: FolderOutput,
  onOutcome: OnInput,
): Promise<WrittenAnswer> {
  const { conversion, inputs } = records;
  const { question } = answering;
  refuseInputsIn(output.directory, inputs);
  const versions = inputs.map(({ dump, isOnDisk }) => isOnDisk && versionOf(dump));
  // Context changes no total, so the first pass can count them on its way.
  const { selection } = question;
  const countsTotals = hasTextRule(selection) &&
    new Answering(records, { types: question.types, selection }).isOnePlan({ kind: "count" });
  using stack = new DisposableStack();
  const newTotals = (): GroupCounts => stack.use(new GroupCounts(conversion.engine, TOTALS_KEYS));
  const totals = records.firstTotals = countsTotals ? { comments: newTotals(), submissions: newTotals() } : undefined;
  const inputsOf = (type: RecordType): Input[] => [...records.tallies.keys()].filter(({ dump }) => dump.type === type);
  const source: AnswerSource = {
    described: {
      inputs: digestOf(inputs.map(({ dump }) => dump.month ? [dump.type, dump.month] : dump.identity.paths ?? "pipe")),
    },
    version: () =>
      records.hasLostAny || inputs.some(({ dump }) => isPipe(dump.identity)) ? undefined : digestOf(versions),
    holdings: () => records.holdings(),
    heldOf: (type) => {
      const held = inputsOf(type).reduce((sum, { remote }) => sum + (remote?.records ?? 0), 0);
      return Promise.resolve({ records: held });
    },
    dumpsOf: (type) => inputsOf(type).map(({ dump }) => dump.identity),
    prepare: (sink) => records.prepare({ readsAgain: answering.readsAgain(sink) }),
    totalsOf: (type) => Promise.resolve(totals?.[type]),
  };
  return await writeAnswer(
    conversion,
    answering,
    source,
    output,
    (result) => onOutcome({ label: result.path, result }),
  );
}

export async function extract(
  workspace: Workspace,
  request: ExtractRequest,
  onOutcome: OnInput,
): Promise<ExtractSummary> {
  const { scope, types: named, output } = request;
  const extras = extrasFor(output, request.extras);
  const folder = typeof output === "function" ? undefined : output;
  using conversion = await startConversion(workspaceFor(scope, workspace), { convertsDumps: false });
  const question = withFound({ ...request, types: named ?? RECORD_TYPES });

  const { pseudonyms } = question.selection;
  const conceal = (dump: DumpFile): DumpFile => {
    if (!folder) return dump;
    if (pseudonyms) return withoutAnyName(dump, pseudonyms.key);
    return withoutForgottenName(dump, conversion.engine.removalList());
  };
  await using source = await openInputs(workspace, scope, question, { named, out: folder?.directory, conceal });
  const found = firstInputs(source, scope, question);
  const records = new DumpRecords(
    conversion,
    { source, types: typesReadBy(question), extras, onOutcome },
    found.inputs,
  );
  records.checkFields(question, extras);
  const answering = new Answering(records, question);

  if (folder) {
    const fields = folder.text?.fieldsOf(records.shapes) ?? extras;
    refuseTermsWithoutRule(question, fields);
    const isByInput = new Answering(records, { ...question, wholeThreads: false }).isOnePlan({ kind: "rows", fields });
    if (isByInput) {
      return await writeEachInput(
        conversion,
        { question, extras, fields, folder, found, announce: source.announce },
        onOutcome,
      );
    }
  }
  for (const failure of found.failures) await onOutcome(failure);
  if (found.inputs.length === 0) return { records: 0, unmatched: [] };
  const summary = typeof output === "function"
    ? await print(answering, records, output)
    : { ...await writeWhole(answering, records, output, onOutcome), unmatched: [] };
  await records.finish();
  const unmatched = [...records.hasSearchedAll ? unmatchedOf(question.selection) : [], ...summary.unmatched];
  return { ...summary, unmatched, missing: answering.missing };
}
