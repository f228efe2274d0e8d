// Dumps, opened for a question.

import pLimit from "p-limit";
import { Engine } from "../../engine/engine.ts";
import { GroupCounts } from "../../engine/groups/group-counts.ts";
import { type PartialResult, REPEAT, type Sink, type Source } from "../../engine/plan.ts";
import { type Consumer, feed, type Records, type Shape } from "../../engine/reading.ts";
import type { Selection } from "../../engine/select/selection.ts";
import { Tally } from "../../engine/tally.ts";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import { fieldNames, RECORD_TYPES, type RecordType } from "../../records/schema.ts";
import { EmptyFileError, NoDataError, UsageError } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import type { OnOutcome, Outcome } from "../../runtime/outcomes.ts";
import { spellCount } from "../../runtime/wording.ts";
import { Downloads } from "../../sources/torrent/downloads.ts";
import { freeBytes } from "../../store/disk.ts";
import { isPipe } from "../../store/same-source.ts";
import { warnOfUnread } from "../../store/walk.ts";
import type { Conversion } from "../conversion.ts";
import { type Holding, holdingOfDump } from "../count/holdings.ts";
import { assignPlaces } from "./claim-outputs.ts";
import { InputChain, type InputFacts } from "./input-chain.ts";
import { everyReading, findInputs, type FoundInputs, type Input, type InputChoice, type OpenInput } from "./inputs.ts";
import { traverse, type Visit } from "./traverse.ts";

/** A dump stays for the next pass while the disk has this many times its size free. */
const ROOM_TO_STAY = 3;

export async function discardIfShortOfRoom(
  input: Input,
  { path, month, identity }: DumpFile,
  minFreeBytes: number,
): Promise<void> {
  if (month && freeBytes(path) < minFreeBytes + ROOM_TO_STAY * (identity.bytes ?? 0)) await input.discard();
}

export function warnOfSecondPass(inputs: Input[]): void {
  const months = inputs.filter(({ dump }) => dump.month).length;
  const staying = "Each stays on disk between the passes while three times its size is free";
  log.warn`this reads these ${months} dumps twice. ${staying}; the others are downloaded twice`;
}

export function warnOfLosses(
  { label }: Input,
  { skipped, dropped }: Pick<Tally, "skipped" | "dropped">,
  hint = "",
): void {
  if (skipped) log.warn`${label}: skipped ${skipped} lines that are not records${hint}`;
  if (dropped[REPEAT]) {
    log.warn`${label}: dropped ${spellCount(dropped[REPEAT])} repeats of records that were read already`;
  }
}

/** For a pass over one type: reporting no records of the other keeps the traversal from reading or naming them. */
export function narrowedTo<Result extends InputFacts>(
  type: RecordType | undefined,
  inputs: Input[],
  visit: Visit<Result>,
): [Input[], Visit<Result>] {
  if (!type) return [inputs, visit];
  const ofType = everyReading(inputs).filter(({ dump }) => dump.type === type);
  return [ofType, async (input, chain) => ({ ...await visit(input, chain), otherRecords: 0 })];
}

/** With `totals`, those are counted on the way. */
export async function* readWithTotals(
  { engine, input, chain, totals }: { engine: Engine; input: Input; chain: InputChain; totals?: GroupCounts },
  source: Source,
  selection: Selection,
  sink: Sink,
): AsyncGenerator<PartialResult> {
  for await (const result of chain.read(input, engine.plan(source, selection, { ...sink, totalsBy: totals?.keys }))) {
    await totals?.add(result.totals);
    yield result;
  }
}

export interface DumpReading {
  choice: InputChoice;
  downloads: Downloads;
  extras: string[];
  /** It hears of each input once. */
  onOutcome: OnOutcome<undefined>;
}

export class DumpRecords implements Records {
  readonly isColumnar = false;
  readonly storedContext = [];
  readonly shapes: Shape[];
  /** Of each input's first reading. */
  readonly tallies = new Map<Input, Tally>();
  readonly failed = new Set<string>();
  /** Whether an input failed that has records, or may have. */
  hasLostAny = false;
  /** Whether the first pass, which applies the question's own selection, read everything. */
  hasSearchedAll?: boolean;
  /** Where they are given, the first pass counts its totals into them. */
  firstTotals?: Record<RecordType, GroupCounts>;
  readonly engine: Engine;
  readonly #converting: ReturnType<typeof pLimit>;
  readonly #reported = new Set<string>();
  #types: readonly RecordType[];
  #readsAgain = false;

  constructor(readonly conversion: Conversion, readonly reading: DumpReading, public inputs: Input[]) {
    this.engine = conversion.engine;
    this.#converting = pLimit(conversion.workspace.budget.maxProcess);
    this.#types = reading.choice.types;
    const types = new Set(everyReading(inputs).map(({ dump }) => dump.type));
    this.shapes = Array.from(types, (type) => ({ type, fields: fieldNames(type, reading.extras) }));
  }

  /** Before a question that takes several passes. Context may be of a type that was not asked for. */
  prepareToReadAgain(): void {
    const { choice, downloads } = this.reading;
    if (this.inputs.some(({ dump, isOnDisk }) => isOnDisk && isPipe(dump.identity))) {
      throw new UsageError("threads and context take a second reading of the input, which a pipe does not allow");
    }
    if (this.#types.length === 1) this.inputs = findInputs({ ...choice, types: RECORD_TYPES }, downloads).inputs;
    this.#types = RECORD_TYPES;
    this.#readsAgain = true;
    assignPlaces(this.inputs);
    if (choice.pulls) warnOfSecondPass(this.inputs);
  }

  async #report(outcome: Outcome<unknown>): Promise<void> {
    const { label } = outcome;
    if ("error" in outcome) {
      this.failed.add(label);
      this.hasLostAny ||= !(outcome.error instanceof NoDataError || outcome.error instanceof EmptyFileError);
      await this.reading.onOutcome(outcome);
    } else if (!this.#reported.has(label)) await this.reading.onOutcome({ label, result: undefined });
    this.#reported.add(label);
  }

  async read(types: readonly RecordType[], selection: Selection, consumer: Consumer): Promise<void> {
    const { engine, conversion: { workspace }, reading: { extras } } = this;
    const isInOrder = ["rows", "text", "replies"].includes(consumer.sink.kind);
    let lastTurn: Promise<unknown> = Promise.resolve();
    const visit: Visit<InputFacts> = async (input, chain) => {
      const tally = new Tally();
      const readDump = async ({ dump }: OpenInput): Promise<DumpFile> => {
        const totals = this.hasSearchedAll === undefined ? this.firstTotals?.[dump.type] : undefined;
        const results = readWithTotals(
          { engine, input, chain, totals },
          { kind: "dump", dump, extras },
          selection,
          consumer.sink,
        );
        if (consumer.wantsMore) await feed(consumer, tally.watch(results));
        return dump;
      };
      if (consumer.wantsMore) {
        // The next dump may download now, but its rows wait for those before it.
        const turn = Promise.all([input.open(), isInOrder && lastTurn]).then(([opened]) =>
          this.#converting(() => readDump(opened))
        );
        lastTurn = Promise.allSettled([lastTurn, turn]);
        const dump = await turn;
        await (this.#readsAgain ? discardIfShortOfRoom(input, dump, workspace.minFreeBytes) : input.discard());
      }
      if (!this.tallies.has(input)) {
        warnOfLosses(input, tally, "; extract --out keeps them");
        this.tallies.set(input, tally);
      }
      return { source: input.dump.identity, extent: tally.extent, otherRecords: tally.otherRecords };
    };
    const inputs = this.inputs.filter(({ label }) => !this.failed.has(label));
    const onlyType = types.length < this.#types.length ? types[0] : undefined;
    await traverse(workspace, engine, ...narrowedTo(onlyType, inputs, visit), (outcome) => this.#report(outcome));
    this.hasSearchedAll ??= consumer.wantsMore;
  }

  /** After the last pass: deletes the dumps that were downloaded for it. */
  async finish(): Promise<void> {
    if (this.#readsAgain) { for (const input of this.tallies.keys()) await input.discard(); }
  }

  holdings(): Holding[] {
    return Array.from(this.tallies, ([{ dump }, { extent }]) => holdingOfDump(dump.type, dump.month, extent));
  }
}

/** Finds the inputs, and reports those that cannot be read. It throws if there is none at all. */
export function findReadableInputs(choice: InputChoice, downloads: Downloads): FoundInputs {
  const found = findInputs(choice, downloads);
  warnOfUnread(found.unread);
  if (found.inputs.length + found.failures.length > 0) return found;
  const searched = choice.given.map(({ text }) => text).join(", ");
  throw new NoDataError(`no dump of ${choice.types.join(" or ")} in ${searched}`);
}
