// The records that came from the API and are in no unit: the journals, and the files that were not to be imported.

import { dirname, join } from "node:path";
import type { Entity, EntityKind } from "../../records/names.ts";
import type { RecordType } from "../../records/schema.ts";
import { listDirectory, removeAsides, removeTree, statIfExists } from "../../runtime/files.ts";
import { isLocked } from "../../runtime/lock.ts";
import { apiFilesDirectory, type Directories, journalsDirectory, unitFolder } from "../../store/layout.ts";
import type { RemovalList } from "../../store/removal-list.ts";
import { forgottenOf, neutralStem } from "../conceal.ts";
import { isForgottenEntity } from "../fetch/fetch-entity.ts";
import { apiFilePath, Journal, parseApiFileName } from "../fetch/journal.ts";
import { rewriteRecordFile } from "../fetch/record-files.ts";

const KINDS: EntityKind[] = ["subreddit", "user"];

function lineClearer(list: RemovalList, type: RecordType): (line: string) => string | undefined {
  const forgotten = forgottenOf(list);
  return (line) => {
    try {
      return forgotten.clearRecord(line, type);
    } catch {
      // Not JSON, so someone has edited the file.
      return forgotten.isConcernedIn(line) ? undefined : line;
    }
  };
}

async function clearEntity(
  directories: Directories,
  entity: Entity,
  type: RecordType,
  list: RemovalList,
): Promise<void> {
  const folder = unitFolder(directories, { ...entity, type });
  // A first fetch may last for hours. It applies the list itself.
  if (!folder.stamp() && await isLocked(folder.lockFile)) return;
  using _writer = await folder.lock();
  const clear = lineClearer(list, type);
  const isForgotten = isForgottenEntity(entity, list.removals.authors);
  const forImport = new Journal(directories, entity, type, false);
  const forFile = new Journal(directories, entity, type, true);
  for (const journal of [forImport, forFile]) await (isForgotten ? journal.clear() : journal.rewrite(clear));

  const path = apiFilePath(directories, entity, type);
  await removeAsides(path);
  const bytes = statIfExists(path)?.size;
  if (bytes === undefined) return;
  // A profile has other people's comments too, which stay under a name that says nothing.
  const target = isForgotten ? join(dirname(path), `${neutralStem(entity.name, list.salt)}_${type}.jsonl`) : path;
  const fileBytes = await rewriteRecordFile({ path, bytes }, target, clear);
  if (isForgotten) await removeTree(path);
  if (isForgotten && fileBytes === 0) await removeTree(target);
  if (forFile.progress.fileBytes === bytes) await forFile.save({ ...forFile.progress, fileBytes });
}

export async function clearApiRecords(directories: Directories, list: RemovalList): Promise<void> {
  for (const kind of KINDS) {
    const files = [journalsDirectory(directories, kind), apiFilesDirectory(directories, kind)].flatMap(listDirectory);
    const subjects = files.flatMap(({ name }) => parseApiFileName(name) ?? []);
    const distinct = new Map(subjects.map((subject) => [`${subject.name} ${subject.type}`, subject]));
    for (const { name, type } of distinct.values()) await clearEntity(directories, { kind, name }, type, list);
  }
}
