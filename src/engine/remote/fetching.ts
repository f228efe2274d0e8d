// Fetches the parts of a remote file that a reader turns out to need.

import { type Footer, readFooter } from "../../formats/parquet/footer.ts";
import { SparseFile } from "../../formats/parquet/sparse-file.ts";
import { type Interval, union } from "../../records/intervals.ts";
import { release } from "../../runtime/buffers.ts";
import type { RandomAccess } from "../../runtime/files.ts";
import type { RemoteFile } from "../../sources/hub/dataset-reader.ts";

/** To fetch a gap of this size costs less than another request does. */
export const USUAL_GAP_BYTES = 16 * 1024;
/** A longer range is fetched in several requests at once. */
const MAX_REQUEST_BYTES = 8 * 2 ** 20;

export class Fetcher implements Disposable {
  readonly held: SparseFile;

  constructor(readonly file: RemoteFile, readonly onFetched: (bytes: number) => void) {
    this.held = new SparseFile(file.bytes);
  }

  async fetch(wanted: Interval[], maxGapBytes = USUAL_GAP_BYTES): Promise<void> {
    const padded = wanted.map(([start, end]): Interval => [start, end + maxGapBytes]);
    const gaps = union(padded).flatMap(([start, end]) => this.held.gapsIn([start, end - maxGapBytes]));
    if (gaps.length === 0) throw new Error(`${this.file.name} is not as long as the dataset says`);
    const requests = gaps.flatMap(([start, end]) =>
      Array.from(
        { length: Math.ceil((end - start) / MAX_REQUEST_BYTES) },
        (_, part) => start + part * MAX_REQUEST_BYTES,
      )
        .map((from) => [from, Math.min(end, from + MAX_REQUEST_BYTES)])
    );
    this.held.add(
      await Promise.all(requests.map(async ([start, end]) => {
        const bytes = await this.file.read(start, end);
        this.onFetched(bytes.length);
        return { start, bytes };
      })),
    );
  }

  /** Runs `read` again and again, until it has had all that it asks for. */
  async read<Result>(read: (file: RandomAccess) => Result): Promise<Result> {
    for (;;) {
      try {
        return read(this.held);
      } catch (error) {
        if (this.held.missing.length === 0) throw error;
      }
      await this.fetch(this.held.missing.splice(0));
    }
  }

  [Symbol.dispose](): void {
    for (const { bytes } of this.held.takeRanges()) release(bytes.buffer);
  }
}

export async function fetchFooter(file: RemoteFile, onFetched: Fetcher["onFetched"] = () => {}): Promise<Footer> {
  using fetcher = new Fetcher(file, onFetched);
  return await fetcher.read((held) => readFooter(file.name, { file: held }));
}
