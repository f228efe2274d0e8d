// What killed writers leave. None of it is data: a unit counts only once it has been swapped in.

import { dirname, join } from "node:path";
import { ifExists, listDirectory, removeTree } from "../../runtime/files.ts";
import { type Directories, shardParents } from "../layout.ts";
import { isLocked } from "../../runtime/lock.ts";
import { ShardFolder } from "../shard-folder.ts";

/** A file is written aside in far less time than this. */
const ABANDONED_MS = 600_000;

export interface Leftover {
  path: string;
  clear(): Promise<void>;
}

async function* halfWrittenFiles(directory: string): AsyncGenerator<Leftover> {
  for (const { name } of (await listDirectory(directory)).filter(({ name }) => /\.jsonl?\.\d+\.tmp$/.test(name))) {
    const path = join(directory, name);
    const modified = (await ifExists(Deno.stat(path)))?.mtime?.getTime() ?? Infinity;
    if (Date.now() - modified > ABANDONED_MS) yield { path, clear: () => removeTree(path) };
  }
}

export async function* findLeftovers(directories: Directories): AsyncGenerator<Leftover> {
  yield* halfWrittenFiles(directories.data);
  for (const parent of shardParents(directories)) {
    const hidden = dirname(new ShardFolder(join(parent, "any")).aside);
    for (const { name } of await listDirectory(hidden)) {
      const unit = /^(.+)\.(new|old)$/s.exec(name)?.[1];
      const folder = unit === undefined ? undefined : new ShardFolder(join(parent, unit));
      // Taking the lock finishes or undoes the swap.
      if (folder && !await isLocked(folder.lockFile)) {
        yield {
          path: join(hidden, name),
          clear: async () => (await folder.lock())[Symbol.dispose](),
        };
      }
    }
    for (const { path } of await ShardFolder.listIn(parent)) yield* halfWrittenFiles(path);
  }
}
