// What killed writers leave. None of it is data: a unit counts only once it has been swapped in.

import { join } from "node:path";
import { listDirectory, removeTree, statIfExists } from "../../runtime/files.ts";
import { isLocked } from "../../runtime/lock.ts";
import { type Directories, shardParents } from "../layout.ts";
import { HIDDEN, ShardFolder } from "../shard-folder.ts";

/** A file is written aside in far less time than this. */
const ABANDONED_MS = 600_000;

export interface Leftover {
  path: string;
  clear(): Promise<void>;
}

function* halfWrittenFiles(directory: string): Generator<Leftover> {
  for (const { name } of listDirectory(directory)) {
    if (!/\.jsonl?\.\d+\.tmp$/.test(name)) continue;
    const path = join(directory, name);
    const modified = statIfExists(path)?.mtime?.getTime() ?? Infinity;
    if (Date.now() - modified > ABANDONED_MS) yield { path, clear: () => removeTree(path) };
  }
}

export async function* findLeftovers(directories: Directories): AsyncGenerator<Leftover> {
  yield* halfWrittenFiles(directories.data);
  for (const parent of shardParents(directories)) {
    for (const { name } of listDirectory(join(parent, HIDDEN))) {
      const unit = /^(.+)\.(new|old)$/s.exec(name)?.[1];
      if (unit === undefined) continue;
      const folder = new ShardFolder(join(parent, unit));
      if (!await isLocked(folder.lockFile)) yield { path: join(parent, HIDDEN, name), clear: () => folder.recover() };
    }
    for (const { path } of ShardFolder.listIn(parent)) yield* halfWrittenFiles(path);
  }
}
