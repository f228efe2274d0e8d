// Inputs that may hold the same records, read newest first, so that each record comes from the first that has it.

import { IdHistory } from "../../engine/copies/id-history.ts";
import { countingPlan, type Engine } from "../../engine/engine.ts";
import type { PartialResult, Plan } from "../../engine/plan.ts";
import { Tally } from "../../engine/tally.ts";
import type { DumpFile, DumpIdentity } from "../../formats/dump/dump-file.ts";
import { ANYWHERE, type Extent, extentsMeet } from "../../records/extent.ts";
import { EmptyFileError } from "../../runtime/errors.ts";
import { digestOf } from "../../runtime/hash.ts";
import { spillDirectory } from "../../store/layout.ts";
import { type Input, sourceOf } from "./inputs.ts";

/** What is known of an input that has been read, in this run or an earlier one. */
export interface InputFacts {
  source: DumpIdentity;
  /** Missing where it has no record of its type. */
  extent?: Extent;
  otherRecords?: number;
}

const FAILED = "failed";

interface Link {
  input: Input;
  version: string;
  extent?: Extent;
  /** Whether its ids are in the history. They are not if its result was done already. */
  isRead: boolean;
}

/** It changes whenever the records may have. */
export function versionOf(
  { identity: { fingerprint, bytes, modified }, compression }: Pick<DumpFile, "identity" | "compression">,
): string {
  return `${fingerprint} ${bytes} ${compression === "none" && modified}`;
}

export class InputChain implements Disposable {
  #history: IdHistory;
  readonly #links: Link[] = [];
  readonly #read = new Set<Input>();
  #catchingUp?: Promise<void>;

  /** The inputs of `newer`, which must have all ended, come before these. `last` is an input that nothing follows. */
  constructor(readonly engine: Engine, readonly last?: Input, readonly newer?: InputChain) {
    this.#history = this.#newHistory();
  }

  #newHistory(): IdHistory {
    return new IdHistory(spillDirectory(this.engine.options.directories), this.newer && this.newer.#history);
  }

  /** The inputs so far that may supersede records within `extent`. */
  #rivalsIn(extent: Extent | undefined): Link[] {
    const links = [...this.newer ? this.newer.#links : [], ...this.#links];
    return links.filter((link) => extent && link.extent && extentsMeet(link.extent, extent));
  }

  countRivals(extent: Extent | undefined): number {
    return this.#rivalsIn(extent).length;
  }

  /** A digest of them. Undefined where there are none. */
  rivalsOf(extent: Extent | undefined): string | undefined {
    const rivals = this.#rivalsIn(extent);
    return rivals.length ? digestOf(rivals.map(({ version }) => version)) : undefined;
  }

  /** Reads the ids of the inputs that were done already, now that a later one needs them. */
  #catchUp(): Promise<void> {
    const readIds = async (): Promise<void> => {
      for (const link of this.#links.filter(({ isRead }) => !isRead)) {
        await using opened = await link.input.open({ mayDrop: true });
        const { dump } = opened;
        this.#history.beginInput(true);
        const plan = { ...countingPlan(dump), source: sourceOf(link.input, dump, []) };
        await Tally.of(this.engine.run(plan, { history: this.#history, label: `${dump.identity.name} (ids)` }));
        link.isRead = true;
      }
    };
    this.#catchingUp ??= readIds().finally(() => this.#catchingUp = undefined);
    return this.#catchingUp;
  }

  /** Runs a plan over the input's dump. */
  async *read(input: Input, plan: Plan): AsyncGenerator<PartialResult> {
    if (this.#read.has(input)) {
      // It starts over, and its own ids must not pass for those of an earlier input.
      this.#history[Symbol.dispose]();
      this.#history = this.#newHistory();
      for (const link of this.#links) link.isRead = link.version === FAILED;
    }
    if (this.newer) await this.newer.#catchUp();
    await this.#catchUp();
    this.#history.beginInput(input !== this.last);
    this.#read.add(input);
    yield* this.engine.run(plan, { history: this.#history });
  }

  add(input: Input, { source, extent }: InputFacts): void {
    const version = versionOf({ ...input.dump, identity: source });
    this.#links.push({ input, version, extent, isRead: this.#read.has(input) });
  }

  /** Some of its ids may be in the history, so the results that follow must be made again once it is mended or gone. */
  addFailure(input: Input, error: unknown): void {
    if (!this.#read.has(input) || error instanceof EmptyFileError) return;
    this.#links.push({ input, version: FAILED, extent: ANYWHERE, isRead: true });
  }

  [Symbol.dispose](): void {
    this.#history[Symbol.dispose]();
  }
}
