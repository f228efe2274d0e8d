// The job behind `process`: files of the user's into the store, or into a folder.

import { basename, join } from "node:path";
import pMap from "p-map";
import { MemoryGate } from "../../engine/memory-gate.ts";
import { type Unmatched, unmatchedNames } from "../../engine/select/unmatched.ts";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import { likelyType } from "../../records/dump-names.ts";
import { otherType, type RecordType } from "../../records/schema.ts";
import { NoDataError } from "../../runtime/errors.ts";
import { attempt, type OnOutcome } from "../../runtime/outcomes.ts";
import { describeFoundDump, findDumps } from "../../store/find-dumps.ts";
import { unitFolder, unitsDirectory } from "../../store/layout.ts";
import type { Manifest } from "../../store/manifest.ts";
import { mayReplace, originOf, Places, PlaceTaken } from "../../store/places.ts";
import { isPipe } from "../../store/same-source.ts";
import { originOfManifest, ShardFolder } from "../../store/shard-folder.ts";
import { warnOfUnread } from "../../store/walk.ts";
import { withoutForgottenName } from "../conceal.ts";
import { type Conversion, startConversion } from "../conversion.ts";
import { finishWriting, type Written } from "../finish-writing.ts";
import type { Workspace } from "../workspace.ts";
import { importDump, OnlyOtherType } from "./import-dump.ts";

export interface ImportRequest {
  inputs: string[];
  /** An absolute path. Without it, the store. */
  out?: string;
  /** One type overrides the files' names. With both, a file may hold both. */
  types?: RecordType[];
  extras: string[];
  indexes: boolean;
  force: boolean;
}

export interface ImportedUnit {
  manifest: Manifest;
  path: string;
}

export const UNKNOWN_TYPE =
  "cannot tell comments from submissions by name; pass --type comments, --type submissions or --type both";

/** Small files spend their time waiting for the disk, so this many share the turn of one large one. */
const SMALL_FILES_A_TURN = 16;
const SMALL_FILE_BYTES = 1024 * 1024;

function placesIn(parent: string): Places {
  // One listing saves a search for each of thousands of new names.
  const listed = new Set(ShardFolder.listIn(parent).map(({ path }) => basename(path).toLowerCase()));
  return new Places((name) => {
    const isUnlisted = !listed.has(name.toLowerCase());
    // A name is asked for a second time when another process has taken it since.
    listed.add(name.toLowerCase());
    const manifest = isUnlisted ? undefined : new ShardFolder(join(parent, name)).soundManifest();
    return manifest && originOfManifest(manifest);
  });
}

class FileImporter {
  readonly written: Written = new Map();
  readonly filledFields = new Set<string>();
  /** Whether every import read its file, so that `filledFields` is all there is. */
  hasReadAll = true;
  readonly #places = new Map<string, Places>();
  /** The file that has each month in this run. */
  readonly #months = new Map<string, string>();
  readonly #turns: MemoryGate;

  constructor(readonly conversion: Conversion, readonly request: ImportRequest) {
    this.#turns = new MemoryGate(conversion.workspace.budget.maxProcess * SMALL_FILES_A_TURN);
  }

  #placesIn(parent: string): Places {
    if (!this.#places.has(parent)) this.#places.set(parent, placesIn(parent));
    return this.#places.get(parent)!;
  }

  #monthFolder({ path, type }: DumpFile, month: string): ShardFolder {
    const folder = unitFolder(this.conversion.workspace.directories, { kind: "month", name: month, type });
    const rival = this.#months.get(folder.path);
    if (rival) throw new Error(`would replace ${rival}, which is the same month; import one of them, or rename one`);
    this.#months.set(folder.path, path);
    return folder;
  }

  async #importTo(folder: ShardFolder, dump: DumpFile): Promise<ImportedUnit> {
    const { out, extras, indexes, force } = this.request;
    const isSmall = (dump.identity.bytes ?? Infinity) <= SMALL_FILE_BYTES;
    using _turn = await this.#turns.enter(isSmall ? 1 : SMALL_FILES_A_TURN);
    const job = { dump, folder, extras, indexes, force, isInStore: !out, madeBy: "process", verified: false } as const;
    const { manifest, tally } = await importDump(this.conversion, job);
    this.hasReadAll &&= tally !== undefined;
    for (const name of tally?.filledFields ?? []) this.filledFields.add(name);
    if (tally) this.written.set(folder.path, manifest.records);
    return { manifest, path: folder.path };
  }

  /** The place is chosen before anything is awaited, so files get their numbers in the order given. */
  async #importType(named: DumpFile): Promise<ImportedUnit> {
    const { out } = this.request;
    if (named.month && !out) return await this.#importTo(this.#monthFolder(named, named.month), named);
    const dump = withoutForgottenName(named, this.conversion.engine.removalList());
    const parent = out ?? unitsDirectory(this.conversion.workspace.directories, "file", dump.type);
    const places = this.#placesIn(parent);
    const origin = originOf(dump, false);
    // In one folder, the two types of a file need two names.
    const needsSuffix = out && dump.presumedType && dump.type !== likelyType(dump.path);
    const suffix = needsSuffix ? `_${dump.type}` : "";
    for (;;) {
      const name = places.choose(dump.stem + suffix, origin);
      try {
        const imported = await this.#importTo(new ShardFolder(join(parent, name)), dump);
        if (dump !== named) await removeIfSame(new ShardFolder(join(parent, named.stem + suffix)), named);
        return imported;
      } catch (error) {
        if (!(error instanceof PlaceTaken)) throw error;
        places.withdraw(name);
      }
    }
  }

  async import(path: string): Promise<ImportedUnit[]> {
    const { types = [] } = this.request;
    const mayHoldBoth = types.length > 1;
    const type = types.length === 1 ? types[0] : likelyType(path);
    const dump = describeFoundDump(path, type ?? "comments");
    if (!mayHoldBoth) {
      if (!type) throw new Error(UNKNOWN_TYPE);
      return [await this.#importType(dump)];
    }
    if (isPipe(dump.identity)) throw new Error("both types take two readings, which a pipe does not allow");
    const presumedType = dump.type;
    const first = await this.#importType({ ...dump, presumedType }).catch((error) => {
      if (!(error instanceof OnlyOtherType)) throw error;
    });
    if (first && !first.manifest.otherRecords) return [first];
    // The name speaks of a month of the first type only.
    const second = await this.#importType({ ...dump, presumedType, type: otherType(presumedType), month: undefined });
    return first ? [first, second] : [second];
  }
}

/** What a file gave under its own name, before that name was forgotten. */
function removeIfSame(folder: ShardFolder, dump: DumpFile): Promise<void> {
  return folder.removeWithoutTrace((manifest) => mayReplace(originOfManifest(manifest), originOf(dump, false)));
}

/** Resolves to the extra fields that no record had. */
export async function importFiles(
  workspace: Workspace,
  request: ImportRequest,
  onOutcome: OnOutcome<ImportedUnit[]>,
): Promise<Unmatched[]> {
  const { inputs, out, extras } = request;
  using conversion = await startConversion(workspace);
  const { paths, unread } = findDumps(inputs);
  warnOfUnread(unread);
  if (paths.length === 0) throw new NoDataError(`no .zst, .gz, .bz2, .xz or .jsonl file in ${inputs.join(", ")}`);

  const importer = new FileImporter(conversion, request);
  const targets = { signal: workspace.signal, onOutcome };
  const concurrency = workspace.budget.maxProcess * SMALL_FILES_A_TURN;
  await pMap(paths, (path) => attempt(targets, path, () => importer.import(path)), { concurrency });
  if (!out) await finishWriting(conversion, importer.written);
  const isKnown = importer.hasReadAll && importer.written.size > 0;
  return unmatchedNames("extras", isKnown ? extras.filter((name) => !importer.filledFields.has(name)) : []);
}
