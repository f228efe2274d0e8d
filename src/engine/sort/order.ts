// The step that sorts records, or takes some of each group.

import { fieldNamed } from "../../records/schema.ts";
import { Engine } from "../engine.ts";
import { shapeOfField } from "../groups/group-table.ts";
import { consumerOf, feed, type Pass, readBatches } from "../reading.ts";
import type { Selection } from "../select/selection.ts";
import type { Keying, Leaders } from "../sinks/keyed.ts";
import { columnNamesOf, projectionFor } from "../sinks/projection.ts";
import { bestNumbers, type SortKey } from "./keyed-rows.ts";
import { Sorter } from "./sorter.ts";

export type Order = Pick<Keying, "groups" | "sort" | "seed" | "take">;

/** Finding the bound of more leaders than this saves little. */
const MAX_LEADERS = 100_000;

/** Keeps `bound` up to date as the tasks give their best values. */
class Leaderboard implements Leaders {
  readonly bound = new Float64Array(new SharedArrayBuffer(8)).fill(NaN);
  #best = new Float64Array();

  constructor(readonly key: SortKey, readonly count: number) {}

  static of({ groups, sort: [key], seed, take }: Order): Leaderboard | undefined {
    const isByNumber = groups.length === 0 && seed === undefined && fieldNamed(key.field).type !== "text";
    return isByNumber && take > 0 && take <= MAX_LEADERS ? new Leaderboard(key, take) : undefined;
  }

  add(values: Float64Array | undefined): void {
    if (!values?.length) return;
    this.#best = bestNumbers(Float64Array.from([...this.#best, ...values]), this.count, this.key.isFalling);
    this.bound[0] = this.#best[this.count - 1] ?? NaN;
  }
}

/**
 * The selection, narrowed to the records that can be the first in the order. It costs a pass over one column, and
 * spares most of the pages of the others.
 */
export async function narrowToLeaders(selection: Selection, order: Order, read: Pass): Promise<Selection> {
  const leaders = Leaderboard.of(order);
  if (!leaders) return selection;
  const { key, count, bound } = leaders;
  await read(consumerOf({ kind: "leaders", key, count, bound }, (result) => leaders.add(result.leaders)));
  if (Number.isNaN(bound[0])) return selection;
  const [min, max] = key.isFalling ? [bound[0], Infinity] : [-Infinity, bound[0]];
  return { ...selection, range: { field: key.field, min, max } };
}

/** `held` has every field that any of the records has. */
export function inOrder(engine: Engine, upstream: Pass, order: Order, held: string[]): Pass {
  return async (consumer) => {
    const projection = projectionFor(consumer.sink);
    const columns = columnNamesOf({ ...projection, fields: projection.fields ?? held });
    const leaders = Leaderboard.of(order);
    using sorter = new Sorter(engine, columns.map(shapeOfField), order.take);
    await upstream(consumerOf({ kind: "keyed", ...order, ...projection, columns, leaders }, (result) => {
      leaders?.add(result.leaders);
      return sorter.add(result.keyed);
    }));
    await feed(consumer, readBatches(engine, sorter.sorted(), consumer.sink));
  };
}
