// A dump as results, in order: one thread decodes it while the pool scans the blocks.

import { pMapIterable, pMapStop } from "p-map";
import { type Block, BLOCK_BYTES } from "../../formats/dump/blocks.ts";
import type { Decoded } from "../../formats/dump/decoder-service.ts";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import { describeMisfits, LineAudit } from "../../formats/dump/line-audit.ts";
import { ChecksumChecker } from "../../formats/zstd/checksums.ts";
import { fieldNames } from "../../records/schema.ts";
import { release } from "../../runtime/buffers.ts";
import { log } from "../../runtime/log.ts";
import type { Meter } from "../../runtime/progress.ts";
import { spellCount } from "../../runtime/wording.ts";
import { CONVERSION_BYTES, MIB } from "../budget.ts";
import { IdHistory } from "../copies/id-history.ts";
import type { PartialResult, Plan, Source } from "../plan.ts";
import type { Decoder, Pool } from "../pool.ts";
import { skippedLineScrubber } from "../select/skipped-lines.ts";
import { projectedOn } from "../sinks/projection.ts";
import type { Scan, ScanTask } from "./scan-task.ts";

/** Enough that the decoder goes on while the only other core compresses a row group. */
const BLOCKS_AHEAD = 96 * MIB / BLOCK_BYTES;
/** Of a stream, so that the decoder goes on while this thread takes in a burst from the peers. */
const CHUNKS_AHEAD = 32;
/** A dump this small fits wherever arctic itself does. */
const SMALL_WINDOW = 32 * MIB;

/** A decoder thread on one dump, and the memory that its window takes. */
class Decoding implements Disposable {
  /** Buffers of earlier blocks, to be used again. */
  readonly #spares: ArrayBuffer[] = [];
  #asked = 0;
  #isAtEnd = false;
  /** Why a stream has stopped, and the decoder with it. */
  #failure?: unknown;

  private constructor(
    readonly pool: Pool,
    readonly decoder: Decoder,
    readonly giveBack: (isClosed: boolean) => Promise<void>,
    readonly checker: ChecksumChecker,
  ) {}

  static async start(pool: Pool, dump: DumpFile): Promise<Decoding> {
    const checker = await ChecksumChecker.start();
    const { decoder, giveBack } = await pool.borrowDecoder(dump.window + CONVERSION_BYTES);
    return new Decoding(pool, decoder, giveBack, checker);
  }

  #check({ block, marks }: Decoded): void {
    this.checker.expect(marks);
    if (block?.leftOut) this.checker.push(block.leftOut);
    if (block) this.checker.push(block.lines);
    if (!block || block.isLast) this.checker.finish();
  }

  async #ask(request: () => Promise<Decoded>): Promise<Block | undefined> {
    if (this.#isAtEnd) return undefined;
    if (this.#asked++ === 0) this.pool.noteDecoding(1);
    try {
      const decoded = await request().catch((error) => Promise.reject(this.#failure ?? error));
      this.#check(decoded);
      const { block } = decoded;
      if (!block || block.isLast) this.#end(decoded.isClosed);
      return block;
    } finally {
      if (--this.#asked === 0) this.pool.noteDecoding(-1);
    }
  }

  async #supply(stream: NonNullable<DumpFile["stream"]>): Promise<void> {
    const send = (bytes?: Uint8Array<ArrayBuffer>): Promise<void> => this.decoder.call("supply", bytes);
    for await (const _sent of pMapIterable(stream, send, { concurrency: CHUNKS_AHEAD }));
    await send();
  }

  first({ path, compression, stream }: DumpFile): Promise<Block | undefined> {
    const maxWindow = Math.max(SMALL_WINDOW, this.pool.budget.availableMemory - CONVERSION_BYTES);
    const opening = { path: stream ? undefined : path, compression, maxWindow };
    const first = this.#ask(() => this.decoder.call("open", opening));
    if (!stream) return first;
    this.#supply(stream).catch((error) => {
      if (this.#isAtEnd) return;
      this.#failure = error;
      this.decoder[Symbol.dispose]();
    });
    return first;
  }

  /** Calls may overlap, and are answered in order. */
  next(): Promise<Block | undefined> {
    return this.#ask(() => this.decoder.call("next", this.#spares.pop()));
  }

  recycle({ lines: { buffer } }: Block): void {
    if (buffer.byteLength === BLOCK_BYTES && !this.#isAtEnd) this.#spares.push(buffer);
    else release(buffer);
  }

  /** Nobody waits for this: the last rows are written while the window is freed. */
  #end(isClosed = false): void {
    if (this.#isAtEnd) return;
    this.#isAtEnd = true;
    this.giveBack(isClosed);
  }

  [Symbol.dispose](): void {
    this.#spares.splice(0).forEach(release);
    // It may be blocked on a pipe, so it is stopped and not asked to close.
    if (!this.#isAtEnd) this.decoder[Symbol.dispose]();
    this.#end();
  }
}

function* blocksOf(decoding: Decoding, first: Block | undefined): Generator<() => Promise<Block | undefined>> {
  if (!first) return;
  yield () => Promise.resolve(first);
  while (!first.isLast) yield () => decoding.next();
}

/** Without a `history`, only a repeat inside this dump is known for one. */
export async function* readDump(
  pool: Pool,
  { source: { dump, extras }, selection, sink }: Plan & { source: Source & { kind: "dump" } },
  showProgress: () => Meter,
  history?: IdHistory,
): AsyncGenerator<PartialResult> {
  const { type, presumedType, partition } = dump;
  const task: Omit<ScanTask, "block"> = {
    type,
    presumedType,
    partition,
    sink: projectedOn(sink, type, fieldNames(type, extras)),
  };
  using ownHistory = history ? undefined : new IdHistory();
  const seen = history ?? ownHistory!;
  using decoding = await Decoding.start(pool, dump);
  using meter = showProgress();
  const scanNext = async (nextBlock: () => Promise<Block | undefined>): Promise<Scan | typeof pMapStop> => {
    const block = await nextBlock();
    return block ? await pool.select("scan", selection, { ...task, block }) : pMapStop;
  };

  const audit = new LineAudit(dump);
  let scrub: ReturnType<typeof skippedLineScrubber> | undefined;
  let kept = 0;
  const blocks = blocksOf(decoding, await decoding.first(dump));
  for await (let scan of pMapIterable(blocks, scanNext, { concurrency: BLOCKS_AHEAD })) {
    // Blocks are scanned side by side, each as if it held no repeat. One that does is rare, and is scanned again.
    const firstCopies = scan.result.extent && seen.firstCopies(scan.keys, scan.result.extent);
    if (firstCopies) scan = await pool.select("scan", selection, { ...task, block: scan.report, firstCopies });
    const { report, result } = scan;
    const skipped = audit.review(report).map((line) => (scrub ??= skippedLineScrubber(selection))(line));
    decoding.recycle(report);
    kept += result.rows;
    meter.done = report.position;
    if (kept < audit.records) meter.detail = `${spellCount(kept)} kept`;
    yield { ...result, skipped };
  }
  audit.finish();
  if (audit.misfits) log.warn`${dump.path}: ${describeMisfits(audit.misfits)}; the records are kept without it`;
}
