// The tasks that any worker of the pool can take. Each loads its own libraries, so a worker starts fast.

import type { Block } from "../formats/dump/blocks.ts";
import type { ScanReport } from "../formats/dump/line-audit.ts";
import { ScannedBlock } from "../formats/dump/scanner.ts";
import type { EncodedGroup } from "../formats/parquet/group-writer.ts";
import type { PendingGroup } from "../formats/parquet/row-groups.ts";
import { fieldNamed, type RecordType, schemaOf } from "../records/schema.ts";
import { RecordColumns } from "../records/record-columns.ts";
import { kernel, withScratch } from "../runtime/kernel.ts";
import type { Selection } from "./select/selection.ts";
import { type Selected, Selector, type Wanted } from "./select/selector.ts";
import type { GroupTask, ShardTask } from "./plan-shard.ts";

const heapStart = kernel.heapTop();
let selector = await Selector.compile({});

/** Every later task applies this selection. */
export async function select(selection: Selection): Promise<void> {
  kernel.rewind(heapStart);
  selector = await Selector.compile(selection);
}

export function scan(
  { block, type, wanted }: { block: Block; type: RecordType; wanted: Wanted },
): ScanReport & { selected: Selected } {
  return withScratch(() => {
    const scanned = new ScannedBlock(block.lines, {
      type,
      presumedType: type,
      fields: [...schemaOf(type), ...wanted.fields.map(fieldNamed)],
    });
    const { rows, lineCount, refusals, others } = scanned;
    return {
      ...block,
      rows,
      lineCount,
      refusals,
      others,
      selected: selector.select(new RecordColumns(scanned), wanted),
    };
  });
}

const loadReaders = () =>
  Promise.all([import("../formats/parquet/group-reader.ts"), import("../formats/parquet/footer.ts")]);
let readers: ReturnType<typeof loadReaders> | undefined;

export async function readGroup({ path, type, group, range: [from, to], wanted }: GroupTask): Promise<Selected> {
  const [{ GroupReader }, { unreadable }] = await (readers ??= loadReaders());
  try {
    using file = Deno.openSync(path);
    const chosen = to - from < group.rows ? new Uint32Array(to - from).map((_, row) => from + row) : undefined;
    return withScratch(() => selector.select(new RecordColumns(new GroupReader(file, type, group)), wanted, chosen));
  } catch (error) {
    throw unreadable(path, error);
  }
}

export async function readWhole(shards: ShardTask[]): Promise<Selected[]> {
  const { planShard } = await import("./plan-shard.ts");
  const results = [];
  for (const task of shards.flatMap((shard) => planShard(shard, selector.selection))) {
    results.push(await readGroup(task));
  }
  return results;
}

export async function encodeGroup(group: PendingGroup): Promise<EncodedGroup> {
  return (await import("../formats/parquet/group-writer.ts")).encodeGroup(group);
}
