// The ids that dumps have given so far, so that a later copy of a record is known for one.
//
// Ids are kept in generations of about a million. The last two are always searched. In a dump that is in time order,
// copies share a second, so those two are all it takes. An older generation is kept only if later inputs are to come,
// on disk, and is searched only for a block whose extent meets its own.

import { join } from "node:path";
import type { Rows } from "../../records/column-source.ts";
import { type Extent, extentsMeet, joinExtents } from "../../records/extent.ts";
import { type IdKeys, IdSet } from "../../records/id-set.ts";
import { asideOf, readRange, writeAllSync } from "../../runtime/files.ts";

const GENERATION_IDS = 1_000_000;
/** A generation that is all one second goes on growing, up to this. */
const MAX_GENERATION_IDS = 16_000_000;
const LARGE_INPUT_IDS = 50_000;
/** So many old generations stay in memory when no block needs them. */
const RESIDENT_GENERATIONS = 4;

interface Generation {
  /** Undefined while it is on disk only. */
  ids?: IdSet;
  /** By the number of the input. */
  extents: Map<number, Extent>;
  /** Whether it has ids that later inputs must be compared with. */
  isKept: boolean;
  saved?: { start: number; bytes: number };
}

const newGeneration = (): Generation => ({ ids: new IdSet(), extents: new Map(), isKept: false });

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

    const rows = keys.length / 2;
    // The input is a large one, and growing step by step would move every id again.
    if (ids!.size > LARGE_INPUT_IDS) ids!.reserve(GENERATION_IDS);
    const isRepeat = new Uint8Array(rows);
    for (let row = 0; row < rows; row++) if (!ids!.add(keys, row)) isRepeat[row] = 1;
    for (const earlier of this.#earlierSets(extent)) {
      for (let row = 0; row < rows; row++) if (earlier.find(keys, row) >= 0) isRepeat[row] = 1;
    }
    if (!isRepeat.includes(1)) return undefined;
    return Uint32Array.from(isRepeat.keys().filter((row) => !isRepeat[row]));
  }

  #earlierSets(extent: Extent): IdSet[] {
    const sets = [this.#previous.ids!, ...this.#oldSetsMeeting(extent, this.#input)];
    const { earlier } = this;
    if (earlier) sets.push(earlier.#current.ids!, earlier.#previous.ids!, ...earlier.#oldSetsMeeting(extent));
    return sets.filter(({ size }) => size > 0);
  }

  #oldSetsMeeting(extent: Extent, ownInput?: number): IdSet[] {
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
    const retired = this.#previous;
    if (retired.isKept) this.#old.push(retired);
    // Fresh memory costs more than clearing does.
    const isReused = !retired.isKept && retired.ids!.size > 0;
    this.#previous = this.#current;
    this.#current = { ...newGeneration(), ids: isReused ? retired.ids!.cleared() : IdSet.withRoomFor(GENERATION_IDS) };
  }

  /** The file loses its name at once, so nothing is left of it however the process ends. */
  #openFile(): Deno.FsFile {
    Deno.mkdirSync(this.scratch!, { recursive: true });
    const path = asideOf(join(this.scratch!, "ids"));
    const file = Deno.openSync(path, { createNew: true, read: true, write: true });
    Deno.removeSync(path);
    return file;
  }

  #unload(generation: Generation): void {
    const bytes = new Uint8Array(generation.ids!.table.buffer);
    if (!generation.saved) {
      this.#file ??= this.#openFile();
      generation.saved = { start: this.#file.seekSync(0, Deno.SeekMode.End), bytes: bytes.length };
      writeAllSync(this.#file, bytes);
    }
    generation.ids![Symbol.dispose]();
    generation.ids = undefined;
  }

  #load({ saved }: Generation): IdSet {
    const { buffer } = readRange(this.#file!, saved!.start, saved!.bytes);
    return new IdSet(new Uint32Array(buffer), GENERATION_IDS);
  }

  [Symbol.dispose](): void {
    for (const { ids } of [...this.#old, this.#previous, this.#current]) ids?.[Symbol.dispose]();
    this.#file?.close();
  }
}
