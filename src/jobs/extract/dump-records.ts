// Dumps, opened for a question.

import pLimit from "p-limit";
import { Engine } from "../../engine/engine.ts";
import { GroupCounts } from "../../engine/groups/group-counts.ts";
import { type PartialResult, REPEAT, type Sink, type Source } from "../../engine/plan.ts";
import { fieldsNamedIn, type Question, refuseTermsWithoutRule } from "../../engine/question.ts";
import { type Consumer, feed, type Records, type Shape } from "../../engine/reading.ts";
import type { Selection } from "../../engine/select/selection.ts";
import { Tally } from "../../engine/tally.ts";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import { fieldNames, RECORD_TYPES, type RecordType } from "../../records/schema.ts";
import { EmptyFileError, NoDataError, UsageError } from "../../runtime/errors.ts";
import { statIfExists } from "../../runtime/files.ts";
import { log } from "../../runtime/log.ts";
import type { OnOutcome, Outcome } from "../../runtime/outcomes.ts";
import { spellCount } from "../../runtime/wording.ts";
import { BrokenStream } from "../../sources/torrent/following.ts";
import { freeBytes } from "../../store/disk.ts";
import { isPipe } from "../../store/same-source.ts";
import type { Conversion } from "../conversion.ts";
import { type Holding, holdingOfDump } from "../count/holdings.ts";
import { checkFields } from "../query/check-fields.ts";
import { assignPlaces } from "./claim-outputs.ts";
import { InputChain, type InputFacts } from "./input-chain.ts";
import type { InputSource } from "./input-source.ts";
import { everyReading, type Input, sourceOf } from "./inputs.ts";
import { traverse, type Visit } from "./traverse.ts";

/** A dump stays for the next pass while the disk has this many times its size free. */
const ROOM_TO_STAY = 3;

export async function discardIfShortOfRoom(
  { dump: { path }, isOnDisk, discard }: Input,
  minFreeBytes: number,
): Promise<void> {
  const downloaded = isOnDisk ? undefined : statIfExists(path);
  if (downloaded && freeBytes(path) < minFreeBytes + ROOM_TO_STAY * downloaded.size) await discard();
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
  return [ofType, async (...visiting) => ({ ...await visit(...visiting), otherRecords: 0 })];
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
  source: InputSource;
  /** Those that the inputs were found for. */
  types: readonly RecordType[];
  extras: string[];
  /** It hears of each input once. */
  onOutcome: OnOutcome<undefined>;
}

export class DumpRecords implements Records {
  readonly isColumnar: boolean;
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
    this.#types = reading.types;
    this.isColumnar = reading.source.isColumnar;
    const shapeOf = ({ dump: { type }, remote }: Input): Shape => ({
      type,
      fields: fieldNames(type, [...remote?.fields ?? [], ...reading.extras]),
    });
    this.shapes = everyReading(inputs).map(shapeOf);
  }

  /** A dump may have any field. */
  checkFields(question: Question, names: string[]): void {
    if (this.isColumnar) {
      checkFields(this.inputs.map(({ remote }) => remote!), question.selection, [...names, ...fieldsNamedIn(question)]);
    } else refuseTermsWithoutRule(question, names);
  }

  /** Before the first pass. */
  async prepare({ readsAgain }: { readsAgain: boolean }): Promise<void> {
    if (readsAgain) this.#prepareToReadAgain();
    assignPlaces(this.inputs);
    await this.reading.source.announce(this.inputs, { readsAgain });
  }

  /** Context may be of a type that was not asked for. */
  #prepareToReadAgain(): void {
    if (this.inputs.some(({ dump, isOnDisk }) => isOnDisk && isPipe(dump.identity))) {
      throw new UsageError("threads and context take a second reading of the input, which a pipe does not allow");
    }
    if (this.#types.length === 1) this.inputs = this.reading.source.find(RECORD_TYPES).inputs;
    this.#types = RECORD_TYPES;
    this.#readsAgain = true;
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
    const visit: Visit<InputFacts> = async (input, chain, room) => {
      const tally = new Tally();
      const readDump = async (dump: DumpFile): Promise<void> => {
        const totals = this.hasSearchedAll === undefined ? this.firstTotals?.[dump.type] : undefined;
        const results = readWithTotals(
          { engine, input, chain, totals },
          sourceOf(input, dump, extras),
          selection,
          consumer.sink,
        );
        try {
          if (consumer.wantsMore) await feed(consumer, tally.watch(results));
        } catch (error) {
          // What the consumer has been given cannot be taken back, so no other torrent can be tried.
          throw error instanceof BrokenStream && tally.read > 0 ? error.cause : error;
        }
      };
      if (consumer.wantsMore) {
        {
          // The next dump may download now, but its rows wait for those before it.
          await using opened = await input.open(room);
          if (isInOrder) await room.turn;
          await this.#converting(() => readDump(opened.dump));
        }
        await (this.#readsAgain ? discardIfShortOfRoom(input, workspace.minFreeBytes) : input.discard());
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
