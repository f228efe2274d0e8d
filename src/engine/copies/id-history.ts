// The ids that dumps have given so far, so that a later copy of a record is known for one.
//
// Ids are kept in generations of about a million. The last two are always searched. In a dump that is in time order,
// copies share a second, so those two are all it takes. An older generation is kept only if later inputs are to come,
// on disk, and is searched only for a block whose extent meets its own.

import type { Rows } from "../../records/column-source.ts";
import { type Extent, extentsMeet, joinExtents } from "../../records/extent.ts";
import type { IdKeys } from "../../records/id-set.ts";
import { openNamelessFile, readRange, writeAllSync } from "../../runtime/files.ts";
import { DenseIds } from "./dense-ids.ts";

const GENERATION_IDS = 1_000_000;
/** A generation that is all one second goes on growing, up to this. */
const MAX_GENERATION_IDS = 16_000_000;
/** So many old generations stay in memory when no block needs them. */
const RESIDENT_GENERATIONS = 4;

interface Generation {
  /** Undefined while it is on disk only. */
  ids?: DenseIds;
  /** By the number of the input. */
  extents: Map<number, Extent>;
  /** Whether it has ids that later inputs must be compared with. */
  isKept: boolean;
  saved?: { start: number; bytes: number };
}

const newGeneration = (): Generation => ({ ids: new DenseIds(), extents: new Map(), isKept: false });

export class IdHistory implements Disposable {
  readonly #old: Generation[] = [];
  #previous = newGeneration();
  #current = newGeneration();
  #input = 0;
  #keepsInput = false;
  #file?: Deno.FsFile;

  /** Old generations go to a file in `scratch`. The inputs of `earlier`, which must have all ended, come first. */
  constructor(readonly scratch?: string, readonly earlier?: IdHistory) {}

  /** `isKept` says that another input may hold the same records. */
  beginInput(isKept: boolean): void {
    this.#input++;
    this.#keepsInput = isKept;
  }

  /** Notes a block's ids. Undefined when all are new, and otherwise the rows that are. */
  firstCopies(keys: IdKeys, extent: Extent): Rows | undefined {
    this.#turnIfFull(extent);
    const { ids, extents } = this.#current;
    extents.set(this.#input, joinExtents(extents.get(this.#input), extent));
    this.#current.isKept ||= this.#keepsInput;

    const isRepeat = new Uint8Array(keys.length / 2);
    ids!.mark(keys, isRepeat, { adds: true });
    for (const earlier of this.#earlierSets(extent)) earlier.mark(keys, isRepeat, { adds: false });
    if (!isRepeat.includes(1)) return undefined;
    return Uint32Array.from(isRepeat.keys().filter((row) => !isRepeat[row]));
  }

  #earlierSets(extent: Extent): DenseIds[] {
    const sets = [this.#previous.ids!, ...this.#oldSetsMeeting(extent, this.#input)];
    const { earlier } = this;
    if (earlier) sets.push(earlier.#current.ids!, earlier.#previous.ids!, ...earlier.#oldSetsMeeting(extent));
    return sets.filter(({ isEmpty }) => !isEmpty);
  }

  #oldSetsMeeting(extent: Extent, ownInput?: number): DenseIds[] {
    const meets = ({ extents }: Generation): boolean =>
      extents.entries().some(([input, held]) => input !== ownInput && extentsMeet(held, extent));
    const needed = this.#old.filter(meets);
    const idle = this.#old.filter((generation) => generation.ids && !needed.includes(generation));
    idle.slice(0, -RESIDENT_GENERATIONS).forEach((generation) => this.#unload(generation));
    return needed.map((generation) => generation.ids ??= this.#load(generation));
  }

  #turnIfFull(next: Extent): void {
    const { ids, extents } = this.#current;
    if (ids!.size < GENERATION_IDS) return;
    const isOneSecond = next.first !== null && extents.get(this.#input)?.first === next.first;
    if (isOneSecond && ids!.size < MAX_GENERATION_IDS) return;
    if (this.#previous.isKept) this.#old.push(this.#previous);
    else this.#previous.ids![Symbol.dispose]();
    this.#previous = this.#current;
    this.#current = newGeneration();
  }

  #unload(generation: Generation): void {
    if (!generation.saved) {
      const bytes = generation.ids!.toBytes();
      this.#file ??= openNamelessFile(this.scratch!);
      generation.saved = { start: this.#file.seekSync(0, Deno.SeekMode.End), bytes: bytes.length };
      writeAllSync(this.#file, bytes);
    }
    generation.ids![Symbol.dispose]();
    generation.ids = undefined;
  }

  #load({ saved }: Generation): DenseIds {
    return DenseIds.fromBytes(readRange(this.#file!, saved!.start, saved!.bytes));
  }

  [Symbol.dispose](): void {
    for (const { ids } of [...this.#old, this.#previous, this.#current]) ids?.[Symbol.dispose]();
    this.#file?.close();
  }
}
