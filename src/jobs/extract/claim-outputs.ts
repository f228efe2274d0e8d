// Gives each input its place in the folder, and refuses, before any work, to touch what is not the extraction's own.

import { join, resolve, sep } from "node:path";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import { STDIN } from "../../records/dump-names.ts";
import { RECORD_TYPES } from "../../records/schema.ts";
import { messageOf, UsageError } from "../../runtime/errors.ts";
import { statIfExists } from "../../runtime/files.ts";
import { type Origin, originOf, Places } from "../../store/places.ts";
import { originOfManifest, ShardFolder } from "../../store/shard-folder.ts";
import { assertUntouched, type Extraction, type InputRecord } from "./extraction.ts";
import { everyReading, type Input } from "./inputs.ts";

interface Placed {
  dump: Pick<DumpFile, "type">;
  place: string;
}

export const keyOf = ({ dump, place }: Placed): string => `${dump.type}/${place}`;

/** The output's path, relative to the extraction's folder. Without an `extension` it is a folder of shards. */
export function outputOf(input: Placed, extension?: string): string {
  return extension ? `${keyOf(input)}.${extension}` : keyOf(input);
}

export function originOfRecord({ type, source }: InputRecord): Origin {
  return { type, source, isExtract: true };
}

/** `originAt` says what is at each `TYPE/PLACE`. */
export function assignPlaces(inputs: Input[], originAt: (key: string) => Origin | undefined = () => undefined): void {
  for (const type of RECORD_TYPES) {
    const places = new Places((name) => originAt(`${type}/${name}`));
    for (const input of everyReading(inputs).filter(({ dump }) => dump.type === type)) {
      input.place = places.choose(input.dump.stem, originOf(input.dump, true));
    }
  }
}

function refuseInputsAmong(outputs: string[], inputs: Input[]): void {
  const real = (path: string): string => Deno.realPathSync(resolve(path));
  const written = new Set(outputs.filter(statIfExists).map(real));
  for (const { dump: { path }, isOnDisk, remote } of inputs) {
    if (path === STDIN || remote || !isOnDisk || !statIfExists(path)?.isFile) continue;
    const file = real(path);
    if (written.has(file) || written.has(file.slice(0, file.lastIndexOf(sep)))) {
      throw new UsageError(`${path} is an input, and lies where this extraction writes; choose another --out`);
    }
  }
}

/** For an extraction whose inputs have no outputs of their own. */
export function refuseInputsIn(directory: string, inputs: Input[]): void {
  refuseInputsAmong(RECORD_TYPES.map((type) => join(directory, type)), inputs);
}

/** `outputs` are relative to the extraction's folder. */
export async function refuseStrangers(
  extraction: Extraction,
  outputs: string[],
  force: boolean,
  isText: boolean,
): Promise<void> {
  if (!force) extraction.refuseAnother();
  const recorded = new Set(extraction.records.map(({ output }) => output));
  for (const output of outputs) {
    const path = join(extraction.directory, output);
    // A file that the manifest records is checked later, and only if it has to be written again.
    if (isText && !recorded.has(output)) await assertUntouched(path, undefined);
    try {
      if (!isText) new ShardFolder(path).assertReplaceable();
    } catch (error) {
      throw new UsageError(messageOf(error));
    }
  }
}

export async function claimOutputs(
  extraction: Extraction,
  inputs: Input[],
  force: boolean,
  extension?: string,
): Promise<void> {
  const { directory, holdsAnother, records } = extraction;
  assignPlaces(inputs, (key) => {
    const record = holdsAnother ? undefined : extraction.recordOf(key);
    if (record) return originOfRecord(record);
    const manifest = extension ? undefined : new ShardFolder(join(directory, key)).soundManifest();
    const isToBeRemoved = holdsAnother && manifest?.madeBy === "extract";
    return manifest && !isToBeRemoved ? originOfManifest(manifest) : undefined;
  });
  const outputs = everyReading(inputs).map((input) => outputOf(input, extension));
  refuseInputsAmong(
    [...outputs, ...records.map(({ output }) => output)].map((output) => join(directory, output)),
    inputs,
  );
  await refuseStrangers(extraction, outputs, force, extension !== undefined);
}
