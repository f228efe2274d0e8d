// An extraction in which each input has an output of its own, so that a run can resume after any of them.

import pLimit from "p-limit";
import type { Question } from "../../engine/question.ts";
import { type Selection, withMatching } from "../../engine/select/selection.ts";
import { unmatchedOf } from "../../engine/select/unmatched.ts";
import { Tally } from "../../engine/tally.ts";
import { FoundThreads, widenToThreads } from "../../engine/threads.ts";
import { MATCHED } from "../../records/schema.ts";
import { digestOf } from "../../runtime/hash.ts";
import type { Conversion } from "../conversion.ts";
import type { FolderOutput } from "../output.ts";
import { claimOutputs, keyOf } from "./claim-outputs.ts";
import { describeQuestion, digestOfIds } from "./describe-selection.ts";
import { narrowedTo, warnOfLosses } from "./dump-records.ts";
import { emptyExtras, type ExtractSummary, type OnInput } from "./extract.ts";
import { Extraction } from "./extraction.ts";
import { findThreads, type InputThreads } from "./find-threads.ts";
import type { InputSource } from "./input-source.ts";
import type { FoundInputs, Input } from "./inputs.ts";
import { openExtraction } from "./output.ts";
import { traverse, type Visit } from "./traverse.ts";
import { InputWriter, type WrittenInput } from "./write-input.ts";

export interface InputsToWrite {
  question: Question;
  extras: string[];
  /** Those that are written beside or in place of the fixed ones. */
  fields: string[];
  folder: FolderOutput;
  found: FoundInputs;
  announce: InputSource["announce"];
}

class Extractor {
  records = 0;
  /** Whether the selection's found flags have met every record. */
  hasSearchedAll = true;
  /** Undefined unless every kept record was seen with all its extra fields. */
  filledFields? = new Set<string>();
  readonly #converting: ReturnType<typeof pLimit>;

  constructor(
    readonly conversion: Conversion,
    readonly request: InputsToWrite,
    readonly extraction: Extraction,
    readonly onOutcome: OnInput,
  ) {
    this.#converting = pLimit(conversion.workspace.budget.maxProcess);
  }

  /** An input that was done already has no tally, so this run cannot tell what it holds. */
  #noteCoverage(tally: Tally | undefined): void {
    if (tally) {
      for (const name of tally.filledFields) this.filledFields?.add(name);
      return;
    }
    this.filledFields = undefined;
    if (!this.request.question.wholeThreads) this.hasSearchedAll = false;
  }

  /** The first pass for whole threads. Returns the widened selection, and the inputs that did not fail. */
  async widen(selection: Selection, inputs: Input[]): Promise<[Selection, Input[]]> {
    const { conversion, extraction, request: { question: { types } } } = this;
    const search = { conversion, selection, converting: this.#converting };
    const searchInput: Visit<InputThreads> = (input, chain, room) =>
      findThreads(search, input, chain, room, extraction.threadsPath(input.dump.type, input.place));
    const searched = narrowedTo(types.length === 1 ? types[0] : undefined, inputs, searchInput);
    const failed = new Set<string>();
    const searchAll = (found: FoundThreads): Promise<void> =>
      traverse(conversion.workspace, conversion.engine, ...searched, async (outcome) => {
        if ("error" in outcome) {
          failed.add(outcome.label);
          return await this.onOutcome(outcome);
        }
        found.add(outcome.result);
        this.hasSearchedAll &&= outcome.result.wasRead;
      });
    const widened = await widenToThreads(selection, types, searchAll);
    return [widened, inputs.filter(({ label }) => !failed.has(label))];
  }

  async write(selection: Selection, inputs: Input[]): Promise<void> {
    const { conversion, extraction, request: { extras, folder: { text, force } } } = this;
    const threads = selection.threads && digestOf([selection.threads.ids, selection.threads.orphans].map(digestOfIds));
    const writing = { conversion, extraction, selection, extras, threads, text, force, converting: this.#converting };
    const visit: Visit<WrittenInput> = async (input, chain, room) => {
      const written = await new InputWriter(writing, input, chain).run(room);
      await input.discard();
      warnOfLosses(input, written);
      this.records += written.kept;
      this.#noteCoverage(written.tally);
      return written;
    };
    await traverse(conversion.workspace, conversion.engine, inputs, visit, this.onOutcome);
  }
}

export async function writeEachInput(
  conversion: Conversion,
  request: InputsToWrite,
  onOutcome: OnInput,
): Promise<ExtractSummary> {
  const { question, extras, fields, folder, found } = request;
  await using extraction = openExtraction(conversion, describeQuestion(question), folder, extras);
  await claimOutputs(extraction, found.inputs, folder.force, folder.text?.extension);
  for (const failure of found.failures) await onOutcome(failure);
  // With nothing to read, stop before `begin`, which under --force would remove the folder's earlier extraction.
  if (found.inputs.length === 0) return { records: 0, unmatched: [] };
  await extraction.begin(folder.force);

  await request.announce(found.inputs.filter((input) => !extraction.recordOf(keyOf(input))), {
    readsAgain: Boolean(question.wholeThreads),
  });
  const extractor = new Extractor(conversion, request, extraction, onOutcome);
  const asked = fields.includes(MATCHED) ? withMatching(question.selection) : question.selection;
  const [selection, inputs] = question.wholeThreads
    ? await extractor.widen(asked, found.inputs)
    : [asked, found.inputs];
  await extractor.write(selection, inputs);

  const { records, hasSearchedAll, filledFields } = extractor;
  const empty = filledFields && records > 0 ? emptyExtras(extras, filledFields) : [];
  return { records, unmatched: [...hasSearchedAll ? unmatchedOf(asked) : [], ...empty], manifestPath: extraction.path };
}
