// A dump as batches, in order: one thread decodes it while the pool scans the blocks.

import { pMapIterable, pMapStop } from "p-map";
import { BLOCK_BYTES } from "../../formats/dump/blocks.ts";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import { LineAudit, type SkippedLine } from "../../formats/dump/line-audit.ts";
import { release } from "../../runtime/kernel.ts";
import type { Meter } from "../../runtime/progress.ts";
import type { Selected, Wanted } from "../select/selector.ts";
import { scrubber } from "../select/skipped-lines.ts";
import { CONVERSION_BYTES, MIB } from "../budget.ts";
import type { Pool } from "../pool.ts";

/** Enough that the decoder goes on while the only other core compresses a row group. */
const BLOCKS_AHEAD = 96 * MIB / BLOCK_BYTES;
/** A dump this small fits wherever arctic itself does. */
const SMALL_WINDOW = 32 * MIB;

export interface DumpReading {
  dump: DumpFile;
  wanted: Wanted;
  meter?: Meter;
  onSkipped(lines: SkippedLine[]): Promise<void>;
}

function* forever(): Generator<void> {
  for (;;) yield;
}

function maxWindow(pool: Pool): number {
  return Math.max(SMALL_WINDOW, pool.budget.availableMemory - CONVERSION_BYTES);
}

export async function* readDump(pool: Pool, { dump, wanted, meter, onSkipped }: DumpReading): AsyncGenerator<Selected> {
  const { path, compression, type } = dump;
  const room = await pool.memory.enter(dump.window + CONVERSION_BYTES);
  const decoder = pool.takeDecoder();
  const audit = new LineAudit(type, compression === "none");
  const spares: ArrayBuffer[] = [];
  let asked = 0;
  let scrub: ReturnType<typeof scrubber> | undefined;
  let closing: Promise<void> | undefined;
  // Nobody waits for this: the last rows are written while the window is freed.
  const close = (): Promise<void> => closing ??= pool.returnDecoder(decoder).then(() => room[Symbol.dispose]());
  try {
    await decoder.call("open", { path, compression, maxWindow: maxWindow(pool) });
    const scans = pMapIterable(forever(), async () => {
      if (asked++ === 0) pool.noteDecoding(1);
      const block = await decoder.call("next", spares.pop()).finally(() => --asked === 0 && pool.noteDecoding(-1));
      if (!block) void close();
      return block ? await pool.run("scan", { block, type, wanted }) : pMapStop;
    }, { concurrency: BLOCKS_AHEAD });

    for await (const scan of scans) {
      const skipped = audit.review(scan);
      if (skipped.length) await onSkipped(skipped.map(scrub ??= scrubber(pool.selection)));
      if (scan.lines.buffer.byteLength === BLOCK_BYTES) spares.push(scan.lines.buffer);
      else release(scan.lines.buffer);
      if (meter) meter.done = scan.position;
      yield scan.selected;
    }
    audit.finish();
  } finally {
    spares.forEach(release);
    if (!closing) decoder[Symbol.dispose]();
    void close();
  }
}
