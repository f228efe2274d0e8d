// Where a job's selected records go: to a consumer such as a terminal, or into a folder.

import { originOfQuote } from "../engine/context/joins.ts";
import type { Consumer, Shape } from "../engine/reading.ts";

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

/** Parquet may be read again after a `forget`, which must then be able to tell whose text a record quotes. */
export function extrasFor(output: FolderOutput | OpenConsumer, extras: string[]): string[] {
  if (typeof output === "function" || output.text) return extras;
  const authors = extras.flatMap((field) => originOfQuote(field)?.author ?? []);
  return [...new Set([...extras, ...authors])];
}
