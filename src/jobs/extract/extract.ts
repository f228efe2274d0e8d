// The job behind `extract`: a selection straight from dumps, printed or written as a dataset.

import pLimit from "p-limit";
import { REPEAT } from "../../engine/plan.ts";
import type { Selection } from "../../engine/select/selection.ts";
import { type Unmatched, unmatchedNames, unmatchedOf, withFoundFlags } from "../../engine/select/unmatched.ts";
import { Tally } from "../../engine/tally.ts";
import { type FoundThreads, widenToThreads } from "../../engine/threads.ts";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import { fieldNames, RECORD_TYPES, type RecordType } from "../../records/schema.ts";
import { NoDataError } from "../../runtime/errors.ts";
import { digestOf } from "../../runtime/hash.ts";
import { log } from "../../runtime/log.ts";
import type { OnOutcome } from "../../runtime/outcomes.ts";
import { spellCount } from "../../runtime/wording.ts";
import { warnOfUnread } from "../../store/walk.ts";
import { forgottenOf, withoutAnyName, withoutForgottenName } from "../conceal.ts";
import { type Conversion, startConversion } from "../conversion.ts";
import { startDownloads } from "../downloads.ts";
import { feed, type OpenConsumer } from "../record-consumer.ts";
import type { Workspace } from "../workspace.ts";
import { assignPlaces, claimOutputs } from "./claim-outputs.ts";
import { type Described, describeSelection, digestOfIds, settledDescription } from "./describe-selection.ts";
import { Extraction } from "./extraction.ts";
import { findThreads, type InputThreads } from "./find-threads.ts";
import type { InputFacts } from "./input-chain.ts";
import { everyReading, findInputs, type Input, type NamedInput } from "./inputs.ts";
import { traverse, type Visit } from "./traverse.ts";
import { InputWriter, type TextFormat, type WrittenInput } from "./write-input.ts";

export interface FolderOutput {
  /** An absolute path. */
  directory: string;
  /** Without it, Parquet. `settings` is all that decides the files' form. */
  text?: TextFormat & { settings: object };
  /** Replace another extraction there. */
  force: boolean;
}

export interface ExtractRequest {
  inputs: NamedInput[];
  /** The types that the user named, if any. With whole threads, they say only where to look for matches. */
  types?: readonly RecordType[];
  selection: Selection;
  wholeThreads: boolean;
  extras: string[];
  /** Download the months that are missing, and delete each once it is filtered. */
  pulls: boolean;
  stallMs: number;
  output: FolderOutput | OpenConsumer;
}

export interface ExtractSummary {
  /** How many were printed, or how many the folder holds from these inputs. */
  records: number;
  /** Empty unless every input was read to its end in this run. */
  unmatched: Unmatched[];
  manifestPath?: string;
}

/** A result is given for each input of a folder. A printed input ends without one. */
type OnInput = OnOutcome<WrittenInput | undefined>;

function warnOfLosses(
  { label }: Input,
  { skipped, dropped }: Pick<Tally, "skipped" | "dropped">,
  keepsSkipped: boolean,
): void {
  const hint = keepsSkipped ? "" : "; --out keeps them";
  if (skipped) log.warn`${label}: skipped ${skipped} lines that are not records${hint}`;
  if (dropped[REPEAT]) {
    log.warn`${label}: dropped ${spellCount(dropped[REPEAT])} repeats of records that were read already`;
  }
}

class Extractor {
  records = 0;
  /** Whether the selection's found flags have met every record. */
  hasSearchedAll = true;
  /** Undefined unless every kept record was seen with all its extra fields. */
  filledFields? = new Set<string>();
  readonly #converting: ReturnType<typeof pLimit>;

  constructor(readonly conversion: Conversion, readonly request: ExtractRequest, readonly onOutcome: OnInput) {
    this.#converting = pLimit(conversion.workspace.budget.maxProcess);
  }

  #traverse<Result extends InputFacts>(
    inputs: Input[],
    visit: Visit<Result>,
    onOutcome: OnOutcome<Result>,
  ): Promise<void> {
    return traverse(this.conversion.workspace, this.conversion.engine, inputs, visit, onOutcome);
  }

  /** An input that was done already has no tally, so this run cannot tell what it holds. */
  #noteCoverage(tally: Tally | undefined): void {
    if (tally) {
      for (const name of tally.filledFields) this.filledFields?.add(name);
      return;
    }
    this.filledFields = undefined;
    if (!this.request.wholeThreads) this.hasSearchedAll = false;
  }

  /** The first pass of `--threads`. Returns the widened selection, and the inputs that did not fail. */
  async widen(selection: Selection, inputs: Input[], extraction?: Extraction): Promise<[Selection, Input[]]> {
    const { conversion, request: { types = RECORD_TYPES, pulls } } = this;
    if (pulls) {
      const months = inputs.filter(({ dump }) => dump.month).length;
      const staying = "Each stays on disk between the passes while three times its size is free";
      log.warn`--threads reads these ${months} dumps twice. ${staying}; the others are downloaded twice`;
    }
    const searchesBothTypes = types.length > 1;
    const searched = searchesBothTypes ? inputs : everyReading(inputs).filter(({ dump }) => dump.type === types[0]);
    const search = { conversion, selection, converting: this.#converting };
    const searchInput: Visit<InputThreads> = async (input, chain) => {
      const savedPath = extraction?.threadsPath(input.dump.type, input.place);
      const threads = await findThreads(search, input, chain, savedPath);
      // Reporting no records of the other type keeps the traversal from reading them or warning of them.
      return searchesBothTypes ? threads : { ...threads, otherRecords: 0 };
    };
    const failed = new Set<string>();
    const searchAll = (found: FoundThreads): Promise<void> =>
      this.#traverse(searched, searchInput, async (outcome) => {
        if ("error" in outcome) {
          failed.add(outcome.label);
          return await this.onOutcome(outcome);
        }
        found.add(outcome.result);
        this.hasSearchedAll &&= outcome.result.wasRead;
      });
    const widened = await widenToThreads(selection, searchAll);
    return [widened, inputs.filter(({ label }) => !failed.has(label))];
  }

  async print(selection: Selection, inputs: Input[], open: OpenConsumer): Promise<void> {
    const { conversion: { engine }, request: { extras, wholeThreads } } = this;
    const types = new Set(everyReading(inputs).map(({ dump }) => dump.type));
    await using consumer = await open(Array.from(types, (type) => ({ type, fields: fieldNames(type, extras) })));
    let lastTurn: Promise<unknown> = Promise.resolve();
    const visit: Visit<InputFacts> = async (input, chain) => {
      const tally = new Tally();
      const printRecords = async ({ dump }: { dump: DumpFile }): Promise<void> => {
        const plan = engine.plan({ kind: "dump", dump, extras }, selection, consumer.sink);
        if (consumer.wantsMore) await feed(consumer, tally.watch(chain.read(input, plan)));
      };
      if (consumer.wantsMore) {
        // The next dump may download now, but its rows wait for those before it.
        const printing = Promise.all([input.open(), lastTurn]).then(([opened]) => printRecords(opened));
        lastTurn = Promise.allSettled([lastTurn, printing]);
        await printing;
        await input.discard();
      }
      warnOfLosses(input, tally, false);
      this.records += tally.kept;
      this.#noteCoverage(tally);
      return { source: input.dump.identity, extent: tally.extent, otherRecords: tally.otherRecords };
    };
    await this.#traverse(
      inputs,
      visit,
      (outcome) => this.onOutcome("error" in outcome ? outcome : { ...outcome, result: undefined }),
    );
    const { fields = extras } = "fields" in consumer.sink ? consumer.sink : {};
    // A field that is not printed is not read either, so it must not be reported as empty.
    for (const name of extras) if (!fields.includes(name)) this.filledFields?.add(name);
    if (!consumer.wantsMore) this.filledFields = undefined;
    this.hasSearchedAll &&= consumer.wantsMore || wholeThreads;
  }

  async write(
    selection: Selection,
    inputs: Input[],
    extraction: Extraction,
    { text, force }: FolderOutput,
  ): Promise<void> {
    const { conversion, request: { extras } } = this;
    const threads = selection.threads && digestOf([selection.threads.ids, selection.threads.orphans].map(digestOfIds));
    const writing = { conversion, extraction, selection, extras, threads, text, force, converting: this.#converting };
    const visit: Visit<WrittenInput> = async (input, chain) => {
      const written = await new InputWriter(writing, input, chain).run();
      await input.discard();
      warnOfLosses(input, written, true);
      this.records += written.kept;
      this.#noteCoverage(written.tally);
      return written;
    };
    await this.#traverse(inputs, visit, this.onOutcome);
  }
}

function openExtraction({ workspace, engine }: Conversion, request: ExtractRequest, output: FolderOutput): Extraction {
  const { selection, wholeThreads, types = RECORD_TYPES, extras } = request;
  const list = engine.removalList();
  const removals = list && { forgotten: forgottenOf(list), salt: list.salt };
  return new Extraction(output.directory, {
    selection: { ...describeSelection(selection), ...wholeThreads && { threads: true, matching: types } },
    output: { ...output.text?.settings ?? { format: "parquet", shardRows: workspace.shardRows }, extras },
    settle: (described: Described) => settledDescription(described, removals),
  });
}

export async function extract(
  workspace: Workspace,
  request: ExtractRequest,
  onOutcome: OnInput,
): Promise<ExtractSummary> {
  const { types: named, wholeThreads, extras, pulls, output } = request;
  const folder = typeof output === "function" ? undefined : output;
  using conversion = await startConversion(workspace, { convertsDumps: false });
  await using downloads = await startDownloads(workspace, request.stallMs);
  const { pseudonyms } = request.selection;
  const conceal = (dump: DumpFile): DumpFile => {
    if (!folder) return dump;
    if (pseudonyms) return withoutAnyName(dump, pseudonyms.key);
    return withoutForgottenName(dump, conversion.engine.removalList());
  };
  const types = wholeThreads ? RECORD_TYPES : named ?? RECORD_TYPES;
  const found = findInputs({ given: request.inputs, named, types, pulls, out: folder?.directory, conceal }, downloads);
  warnOfUnread(found.unread);
  if (found.inputs.length + found.failures.length === 0) {
    const searched = request.inputs.map(({ text }) => text).join(", ");
    throw new NoDataError(`no dump of ${types.join(" or ")} in ${searched}`);
  }

  await using extraction = folder && openExtraction(conversion, request, folder);
  if (extraction) await claimOutputs(extraction, found.inputs, folder!.force, folder!.text?.extension);
  else assignPlaces(found.inputs);
  for (const failure of found.failures) await onOutcome(failure);
  // With nothing to read, stop before `begin`, which under --force would remove the folder's earlier extraction.
  if (found.inputs.length === 0) return { records: 0, unmatched: [] };
  await extraction?.begin(folder!.force);

  const extractor = new Extractor(conversion, request, onOutcome);
  const asked = withFoundFlags(request.selection);
  const [selection, inputs] = wholeThreads
    ? await extractor.widen(asked, found.inputs, extraction)
    : [asked, found.inputs];
  if (typeof output === "function") await extractor.print(selection, inputs, output);
  else await extractor.write(selection, inputs, extraction!, output);

  const { records, hasSearchedAll, filledFields } = extractor;
  const emptyExtras = filledFields && records > 0 ? extras.filter((name) => !filledFields.has(name)) : [];
  const unmatched = [...hasSearchedAll ? unmatchedOf(asked) : [], ...unmatchedNames("extras", emptyExtras)];
  return { records, unmatched, manifestPath: extraction?.path };
}
