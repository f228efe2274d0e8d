// The dumps that an extraction reads: files, and months that are on disk or are fetched for the purpose.

import { resolve } from "node:path";
import { describeDump, type DumpFile, type DumpIdentity, findDumps } from "../../formats/dump/dump-file.ts";
import { monthlyDumpName, parseDumpName, STDIN } from "../../records/dump-names.ts";
import { looksLikeMonths, type Month, resolveMonths } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { NoDataError } from "../../runtime/errors.ts";
import { ifExists } from "../../runtime/files.ts";
import type { Downloads } from "../../sources/torrent/downloads.ts";

export interface OpenInput {
  dump: DumpFile;
  infoHash?: string;
}

export interface Input {
  label: string;
  /** Names its output. */
  stem: string;
  /** Undefined where neither the name nor `--type` says, and then opening it fails. */
  type?: RecordType;
  month?: Month;
  /** Undefined for a dump that is not on disk. */
  identity(): Promise<DumpIdentity | undefined>;
  open(): Promise<OpenInput>;
  /** Deletes the dump, if extracting downloaded it. */
  discard(): Promise<void>;
}

function fileInput(path: string, type?: RecordType): Input {
  return {
    label: path,
    stem: path === STDIN ? "stdin" : parseDumpName(path).stem,
    type,
    identity: async () => (await describeDump(path, type)).identity,
    open: async () => ({ dump: await describeDump(path, type) }),
    discard: async () => {},
  };
}

function monthInput(month: Month, type: RecordType, downloads: Downloads, pulls: boolean): Input {
  const path = downloads.localPath(type, month);
  const identity = async (): Promise<DumpIdentity | undefined> =>
    await ifExists(Deno.stat(path)) && (await describeDump(path, type)).identity;
  return {
    label: `${month} ${type}`,
    stem: parseDumpName(monthlyDumpName(type, month)).stem,
    type,
    month,
    identity,
    open: async () => {
      if (await identity()) {
        return { dump: await describeDump(path, type), infoHash: await downloads.verifiedBy(type, month) };
      }
      if (!downloads.catalog.has(type, month)) throw new NoDataError("not published, so skipped");
      if (!pulls) throw new Error(`${path} is not there; add --pull to download it`);
      const { infoHash } = await downloads.month(type, month, "extract");
      return { dump: await describeDump(path, type), infoHash };
    },
    discard: async () => pulls ? await downloads.discard(type, month, "extract") : undefined,
  };
}

export function monthInputs(
  months: Month[],
  types: readonly RecordType[],
  downloads: Downloads,
  pulls: boolean,
): Input[] {
  return months.flatMap((month) => types.map((type) => monthInput(month, type, downloads, pulls)));
}

/** A path that exists is never taken for months. */
export async function namesMonths(text: string): Promise<boolean> {
  return looksLikeMonths(text) && !await ifExists(Deno.stat(text));
}

/** `named` is what `--type` says of a file whose name does not. */
export async function findInputs(
  given: string[],
  types: readonly RecordType[],
  named: RecordType | undefined,
  downloads: Downloads,
  pulls: boolean,
): Promise<Input[]> {
  const inputs = new Map<string, Input>();
  for (const text of given) {
    if (await namesMonths(text)) {
      for (const month of resolveMonths({ months: [text] }, downloads.catalog)) {
        for (const type of types) {
          inputs.set(downloads.localPath(type, month), monthInput(month, type, downloads, pulls));
        }
      }
      continue;
    }
    for (const path of await findDumps(text)) {
      const type = parseDumpName(path).type ?? named;
      if (!type || types.includes(type)) inputs.set(resolve(path), fileInput(path, type));
    }
  }
  return [...inputs.values()];
}
