import { readRange } from "../../runtime/files.ts";

const CHUNK_BYTES = 256 * 1024;

type ReadRange = (start: number, length: number) => Uint8Array<ArrayBuffer>;

/**
 * A body that is read only as the network takes it, which is how an upload's progress is seen.
 * It is a Blob because `fetch` sends a plain stream without its Content-Length.
 */
export class LazyBlob extends Blob {
  private constructor(
    private readonly read: ReadRange,
    private readonly length: number,
    private readonly onRead?: (bytes: number) => void,
  ) {
    super();
  }

  static ofFile(path: string, length: number): LazyBlob {
    return new LazyBlob((start, length) => {
      using file = Deno.openSync(path);
      const bytes = readRange(file, start, length);
      if (bytes.length < length) throw new Error(`${path} is shorter than its manifest says`);
      return bytes;
    }, length);
  }

  static ofBytes(bytes: Uint8Array): LazyBlob {
    return new LazyBlob((start, length) => bytes.slice(start, start + length), bytes.length);
  }

  watched(onRead: (bytes: number) => void): LazyBlob {
    return new LazyBlob(this.read, this.length, onRead);
  }

  override get size(): number {
    return this.length;
  }

  override slice(start = 0, end = this.length): LazyBlob {
    return new LazyBlob((at, length) => this.read(start + at, length), Math.max(0, Math.min(end, this.length) - start));
  }

  override arrayBuffer(): Promise<ArrayBuffer> {
    return Promise.try(() => this.read(0, this.length).buffer);
  }

  override stream(): ReadableStream<Uint8Array<ArrayBuffer>> {
    let done = 0;
    return new ReadableStream({
      pull: (controller) => {
        if (done === this.length) return controller.close();
        const bytes = this.read(done, Math.min(CHUNK_BYTES, this.length - done));
        done += bytes.length;
        this.onRead?.(bytes.length);
        controller.enqueue(bytes);
      },
    }, { highWaterMark: 0 });
  }
}
