// The dumps that an extraction reads: files, and months that are on disk or are fetched for the purpose.

import { resolve } from "node:path";
import type { Source } from "../../engine/plan.ts";
import type { RemotePart } from "../../engine/remote/remote-groups.ts";
import { describeDump, type DumpFile } from "../../formats/dump/dump-file.ts";
import { likelyType, monthlyDumpName, parseDumpName } from "../../records/dump-names.ts";
import { looksLikeMonths, type Month, resolveMonths } from "../../records/months.ts";
import { otherType, RECORD_TYPES, type RecordType } from "../../records/schema.ts";
import { NoDataError } from "../../runtime/errors.ts";
import { statIfExists } from "../../runtime/files.ts";
import type { Downloads } from "../../sources/torrent/downloads.ts";
import { describeFoundDump, findDumps } from "../../store/find-dumps.ts";
import type { Unread } from "../../store/walk.ts";
import { UNKNOWN_TYPE } from "../import/import-files.ts";
import type { Room } from "../month-jobs.ts";

export interface OpenInput extends AsyncDisposable {
  dump: DumpFile;
  infoHash?: string;
}

export interface Input {
  label: string;
  /** For a month that is not on disk, it has only the name. */
  dump: DumpFile;
  /** Whether its `dump` says what it holds. A month of a dataset counts as on disk. */
  isOnDisk: boolean;
  /** Given where it is read from a dataset, and its `dump` only describes it. */
  remote?: RemotePart;
  /** The name of its results. It starts as the stem, and gets a number where two inputs have one stem. */
  place: string;
  /** The same file's records of the other type, which are read if it turns out to have any. */
  sequel?: Input;
  /** As it was named before that name was concealed. */
  original: DumpFile;
  /** A dump that is being downloaded can be read once for each opening. */
  open(room: Room): Promise<OpenInput>;
  /** Deletes the dump, if extracting downloaded it. */
  discard(): Promise<void>;
}

/** A file or a folder, or months as a user types them. */
export interface NamedInput {
  text: string;
  isMonths: boolean;
}

export interface InputChoice {
  given: NamedInput[];
  /** The types that the user named, if any. */
  named?: readonly RecordType[];
  /** The types to read. */
  types: readonly RecordType[];
  pulls: boolean;
  /** The folder that is being written, which a walk leaves out. */
  out?: string;
  conceal(dump: DumpFile): DumpFile;
}

export interface FoundInputs {
  inputs: Input[];
  /** Files that cannot be read at all. */
  failures: { label: string; error: unknown }[];
  unread: Unread[];
}

export function sourceOf({ remote }: Pick<Input, "remote">, dump: DumpFile, extras: string[]): Source {
  return remote ? { kind: "remote", part: remote, extras } : { kind: "dump", dump, extras };
}

/** A path that exists is never taken for months. */
export function namedInput(text: string): NamedInput {
  return { text, isMonths: looksLikeMonths(text) && !statIfExists(text) };
}

const nothingToClose = { [Symbol.asyncDispose]: (): Promise<void> => Promise.resolve() };

export function inputOf(original: DumpFile, { conceal }: Pick<InputChoice, "conceal">): Input {
  const dump = conceal(original);
  const open = (): Promise<OpenInput> => Promise.resolve({ dump, ...nothingToClose });
  return { label: dump.path, dump, original, isOnDisk: true, place: dump.stem, open, discard: () => Promise.resolve() };
}

/** Undefined for a file whose name says that it has none of the types to read. */
function fileInput(path: string, choice: InputChoice): Input | undefined {
  const { named = [], types } = choice;
  const { type: certain } = parseDumpName(path);
  if (certain && !types.includes(certain)) return undefined;
  const presumed = likelyType(path) ?? named[0];
  const dump = describeFoundDump(path, presumed ?? "comments");
  if (!presumed) throw new Error(UNKNOWN_TYPE);
  const mayHoldBoth = named.length > 1 || named.length === 1 && !certain;
  if (!mayHoldBoth) return inputOf(dump, choice);
  if (types.length === 1) return inputOf({ ...dump, type: types[0], presumedType: presumed }, choice);
  const sequel = inputOf({ ...dump, type: otherType(presumed), presumedType: presumed, month: undefined }, choice);
  return { ...inputOf({ ...dump, presumedType: presumed }, choice), sequel };
}

function monthInput(month: Month, type: RecordType, downloads: Downloads, choice: InputChoice): Input {
  const path = downloads.localPath(type, month);
  const name = monthlyDumpName(type, month);
  const isOnDisk = statIfExists(path) !== undefined;
  // The fingerprint is empty, not missing: it matches no content, and a missing one would mark a pipe.
  const absent: DumpFile = {
    ...parseDumpName(name),
    path,
    type,
    identity: { name, fingerprint: "" },
    partition: {},
    window: 0,
  };
  const open = async (room: Room): Promise<OpenInput> => {
    if (statIfExists(path)) {
      return { dump: describeDump(path, type), infoHash: await downloads.verifiedBy(type, month), ...nothingToClose };
    }
    if (!downloads.catalog.has(type, month)) throw new NoDataError("not published, so skipped");
    if (!choice.pulls) throw new Error(`${path} is not there; add --pull to download it`);
    return await downloads.open(type, month, "extract", room);
  };
  return {
    ...inputOf(isOnDisk ? describeDump(path, type) : absent, choice),
    label: `${month} ${type}`,
    isOnDisk,
    open: async (room) => {
      const opened = await open(room);
      return { ...opened, dump: choice.conceal(opened.dump) };
    },
    discard: () => choice.pulls ? downloads.discard(type, month, "extract") : Promise.resolve(),
  };
}

export function findInputs(choice: InputChoice, downloads: Downloads): FoundInputs {
  const found: FoundInputs = { inputs: [], failures: [], unread: [] };
  const seenPaths = new Set<string>();
  const addOnce = (path: string, label: string, make: () => Input | undefined): void => {
    const absolute = resolve(path);
    if (seenPaths.has(absolute)) return;
    seenPaths.add(absolute);
    try {
      const input = make();
      if (input) found.inputs.push(input);
    } catch (error) {
      found.failures.push({ label, error });
    }
  };
  for (const { text, isMonths } of choice.given) {
    if (isMonths) {
      for (const month of resolveMonths({ months: [text] }, downloads.catalog)) {
        for (const type of RECORD_TYPES.filter((type) => choice.types.includes(type))) {
          const path = downloads.localPath(type, month);
          addOnce(path, `${month} ${type}`, () => monthInput(month, type, downloads, choice));
        }
      }
      continue;
    }
    const { paths, unread } = findDumps([text], choice.out);
    found.unread.push(...unread);
    for (const path of paths) addOnce(path, path, () => fileInput(path, choice));
  }
  return found;
}

/** Each input, followed by its `sequel` if it has one. */
export function everyReading(inputs: Input[]): Input[] {
  return inputs.flatMap((input) => input.sequel ? [input, input.sequel] : [input]);
}
