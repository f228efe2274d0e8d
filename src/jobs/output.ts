// Where a job's selected records go: to a consumer such as a terminal, or into a folder.

import type { Consumer, Shape } from "../engine/reading.ts";
import { Tally } from "../engine/tally.ts";

export interface RecordConsumer extends Consumer, AsyncDisposable {}

/** A job calls it once it knows what its sources hold, and disposes of the consumer after the last record. */
export type OpenConsumer = (shapes: Shape[]) => Promise<RecordConsumer>;

/** How records are printed to a file. */
export interface TextFormat {
  extension: string;
  /** All that decides the files' form. */
  settings: object;
  /** The fields that it prints, where those are not the records' own. It throws if the shapes cannot give one. */
  fieldsOf(shapes: Shape[]): string[] | undefined;
  open(shape: Shape, file: Deno.FsFile): Promise<RecordConsumer>;
}

export interface FolderOutput {
  /** An absolute path. */
  directory: string;
  /** Without it, Parquet. */
  text?: TextFormat;
  /** Replace another extraction there. */
  force: boolean;
  /** The first so many of a sort, or 0 for all. */
  limit: number;
}

/** The same consumer, whose results are counted. */
export function tallied(consumer: Consumer, tally: Tally): Consumer {
  return {
    sink: consumer.sink,
    get wantsMore(): boolean {
      return consumer.wantsMore;
    },
    take: (result) => {
      tally.add(result);
      return consumer.take(result);
    },
  };
}
