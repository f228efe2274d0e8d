// A reader of a dump that is still being downloaded.

import { describeByEnds, type DumpFile, sampledRanges } from "../../formats/dump/dump-file.ts";
import type { RecordType } from "../../records/schema.ts";
import { untilAborted } from "../../runtime/abort.ts";
import { messageOf } from "../../runtime/errors.ts";
import { Copy } from "./copy.ts";

const CHUNK_BYTES = 1024 * 1024;

/** A download failed after its reader had begun. With `mayRetry`, another torrent has the dump. */
export class BrokenStream extends Error {
  constructor(cause: unknown, readonly mayRetry: boolean) {
    super(messageOf(cause), { cause });
  }
}

export interface Followed {
  dump: DumpFile;
  infoHash: string;
}

export class Following {
  /** It resolves once the dump's ends are there, and never if no torrent gets that far. */
  readonly start = Promise.withResolvers<Followed>();
  /** It aborts when the reader has gone, or the download has failed. */
  readonly stopping = new AbortController();
  readonly resources = new DisposableStack();
  hasStarted = false;

  /** `finished` resolves once all of the dump is verified and, if it is to be kept, in its place. */
  constructor(
    readonly path: string,
    readonly type: RecordType,
    readonly mayDrop: boolean,
    readonly finished: () => Promise<unknown>,
  ) {}

  async *#chunksOf(copy: Copy): AsyncGenerator<Uint8Array<ArrayBuffer>> {
    const chunks = copy.follow(0, copy.file.length, CHUNK_BYTES);
    for (let position = 0;;) {
      const { value: bytes } = await untilAborted(this.stopping.signal, chunks.next());
      if (!bytes) break;
      position += bytes.length;
      yield bytes;
      copy.passed(position);
    }
    await this.finished();
  }

  /** A dump is known by its two ends, so those are fetched first. */
  async begin(copy: Copy, infoHash: string): Promise<void> {
    const bytes = copy.file.length;
    const [head, tail] = await copy.readFirst(sampledRanges(bytes));
    const dump = describeByEnds(this.path, this.type, bytes, head, tail);
    this.hasStarted = true;
    this.start.resolve({ infoHash, dump: { ...dump, stream: this.#chunksOf(copy) } });
  }
}
