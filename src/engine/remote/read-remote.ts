// A remote part as results, in order. This thread fetches, since it alone has the network, and the pool decodes.

import { pMapIterable } from "p-map";
import { rangesOfPages } from "../../formats/parquet/fetched-slice.ts";
import type { Interval } from "../../records/intervals.ts";
import { emptyMask, type RowMask, setRow } from "../../records/row-mask.ts";
import { fieldNames } from "../../records/schema.ts";
import type { Meter } from "../../runtime/progress.ts";
import { MIB } from "../budget.ts";
import { IdHistory } from "../copies/id-history.ts";
import { Engine, EVERYTHING, type RunOptions } from "../engine.ts";
import { TOTAL_TAG } from "../groups/group-table.ts";
import { MemoryGate } from "../memory-gate.ts";
import { limitOf, type PartialResult, type Plan, type Sink, type Source } from "../plan.ts";
import { Pool } from "../pool.ts";
import { type Selection, withoutTextRules } from "../select/selection.ts";
import { isProjecting, projectedOn } from "../sinks/projection.ts";
import { Fetcher } from "./fetching.ts";
import { GroupLister, type RemoteGroup, type RemotePart } from "./remote-groups.ts";

const GROUPS_AHEAD = 32;
const MEMORY_BYTES = 384 * MIB;
/** Rows take about this many times their compressed size, with that. */
const GROWTH_IN_MEMORY = 4;
/** Where few groups are read, the time goes into waiting for replies. */
const EAGER_GAP_BYTES = MIB;

type RemotePlan = Plan & { source: Source & { kind: "remote" } };

function rangesOf({ portions: [{ slice }] }: RemoteGroup): Interval[] {
  const chunks = Object.values(slice.group.columns).flatMap(({ chunks }) => chunks);
  return chunks.flatMap(({ pages, start, bytes }) => pages ? rangesOfPages(pages) : [[start, start + bytes]]);
}

/** A group, from when it has its share of the memory until its results have been taken. */
class GroupReading implements Disposable {
  readonly masks: (RowMask | undefined)[] = [];

  constructor(
    readonly pool: Pool,
    readonly part: RemotePart,
    readonly group: RemoteGroup,
    readonly fetcher: Fetcher,
    readonly room: Disposable,
  ) {}

  /** One result for each slice. */
  async read(selection: Selection, sink: Sink): Promise<PartialResult[]> {
    const { pool, fetcher, masks, part: { type }, group: { file, portions, presumedType, partition } } = this;
    for (;;) {
      // Their buffers move to the worker, and are needed again for the next try.
      const sent = portions.map(({ slice, rows }, place) => ({
        slice,
        rows: rows?.slice(),
        mask: masks[place] && { rows: masks[place].slice(), keeps: false },
      }));
      const task = {
        name: file.name,
        fileBytes: file.bytes,
        ranges: fetcher.held.takeRanges(),
        type,
        presumedType,
        partition,
        portions: sent,
        sink,
      };
      const { ranges, missing, results } = await pool.select("readFetched", selection, task);
      fetcher.held.add(ranges);
      if (missing.length === 0) return results;
      await fetcher.fetch(missing);
    }
  }

  /** `ids` has the id of every row. */
  maskRepeats(ids: PartialResult[], history: IdHistory): void {
    ids.forEach(({ keys, positions }, place) => {
      const firstCopies = keys && history.firstCopies(keys, this.group.extent!);
      if (!firstCopies) return;
      const mask = this.masks[place] = emptyMask(this.group.portions[place].slice.rows);
      for (const row of new Set(positions).difference(new Set(firstCopies.map((copy) => positions![copy])))) {
        setRow(mask, row);
      }
    });
  }

  [Symbol.dispose](): void {
    this.fetcher[Symbol.dispose]();
    this.room[Symbol.dispose]();
  }
}

async function* readGroups(
  engine: Engine,
  { source: { part, extras }, selection, sink }: RemotePlan,
  meter: Meter,
  history: IdHistory,
): AsyncGenerator<PartialResult> {
  const projected = projectedOn(sink, part.type, fieldNames(part.type, [...part.fields, ...extras]));
  const isInHaste = limitOf(sink) > 0;
  const memory = new MemoryGate(isInHaste ? MEMORY_BYTES / 16 : MEMORY_BYTES);
  const onFetched = (bytes: number): void => void (meter.done += bytes);

  const begin = async (group: RemoteGroup): Promise<{ reading: GroupReading; ids?: PartialResult[] }> => {
    const ranges = rangesOf(group);
    const bytes = ranges.reduce((sum, [start, end]) => sum + end - start, 0);
    const room = await memory.enter(isProjecting(sink) ? bytes * GROWTH_IN_MEMORY : bytes);
    const reading = new GroupReading(engine.pool, part, group, new Fetcher(group.file, onFetched), room);
    if (group.isEager) await reading.fetcher.fetch(ranges, EAGER_GAP_BYTES);
    return { reading, ids: group.extent && await reading.read(EVERYTHING, { kind: "ids" }) };
  };
  // Repeats can be told only in order, and that is all that is not done side by side.
  const withoutRepeats = async function* (): AsyncGenerator<GroupReading> {
    const groups = new GroupLister(part, selection, onFetched).groups({ isInHaste });
    for await (const { reading, ids } of pMapIterable(groups, begin, { concurrency: GROUPS_AHEAD })) {
      if (ids) reading.maskRepeats(ids, history);
      yield reading;
    }
  };
  const finish = async (reading: GroupReading): Promise<{ reading: GroupReading; results: PartialResult[] }> => ({
    reading,
    results: await reading.read(selection, projected),
  });
  for await (const { reading, results } of pMapIterable(withoutRepeats(), finish, { concurrency: GROUPS_AHEAD })) {
    using _reading = reading;
    for (const result of results) yield { ...result, extent: reading.group.extent };
  }
}

export async function* readRemote(
  engine: Engine,
  plan: RemotePlan,
  { history }: RunOptions,
): AsyncGenerator<PartialResult> {
  const { totalsBy, ...sink } = plan.sink;
  using meter = engine.options.startMeter(plan.source.part.name, "bytes");
  using own = new IdHistory();
  yield* readGroups(engine, { ...plan, sink }, meter, history ?? own);
  if (!totalsBy) return;
  // The totals need no text, and the matches need only the pages that the index names. So they are two readings.
  const counting: RemotePlan = {
    ...plan,
    selection: withoutTextRules(plan.selection),
    sink: { kind: "groups", keys: totalsBy, tag: TOTAL_TAG },
  };
  using again = new IdHistory();
  for await (const { groups } of readGroups(engine, counting, meter, again)) {
    yield { rows: 0, dropped: {}, totals: groups };
  }
}
