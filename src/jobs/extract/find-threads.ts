// The first pass for whole threads, over one input. Its result is kept in the folder, since the dump may not be.

import { Buffer } from "node:buffer";
import type { Selection } from "../../engine/select/selection.ts";
import { Tally } from "../../engine/tally.ts";
import { FoundThreads, THREADS_SINK } from "../../engine/threads.ts";
import type { IdKeys } from "../../records/id-set.ts";
import { asideOf, ifExistsSync, writeDurably } from "../../runtime/files.ts";
import { CURRENT_REVISION, isDone, type Made } from "../../store/already-done.ts";
import type { Conversion } from "../conversion.ts";
import type { Room } from "../month-jobs.ts";
import { discardIfShortOfRoom } from "./dump-records.ts";
import type { InputChain, InputFacts } from "./input-chain.ts";
import { type Input, sourceOf } from "./inputs.ts";

export interface ThreadSearch {
  conversion: Conversion;
  selection: Selection;
  converting<Result>(work: () => Promise<Result>): Promise<Result>;
}

export interface InputThreads extends InputFacts {
  keys: IdKeys;
  orphanKeys: IdKeys;
  wasRead: boolean;
}

/** The first line of a saved result. The keys of the threads follow it, and then those of the orphans. */
type Header = Made & InputFacts & { threads: number };

function readSaved(path: string): (InputThreads & Header) | undefined {
  const bytes = ifExistsSync(() => Deno.readFileSync(path));
  if (!bytes) return undefined;
  const headerEnd = bytes.indexOf(0x0a) + 1;
  const header: Header = JSON.parse(new TextDecoder().decode(bytes.subarray(0, headerEnd)));
  const words = new Uint32Array(bytes.slice(headerEnd).buffer);
  return {
    ...header,
    keys: words.subarray(0, header.threads * 2),
    orphanKeys: words.subarray(header.threads * 2),
    wasRead: false,
  };
}

export async function findThreads(
  { conversion: { engine, workspace }, selection, converting }: ThreadSearch,
  input: Input,
  chain: InputChain,
  room: Room,
  savedPath: string,
): Promise<InputThreads> {
  const saved = readSaved(savedPath);
  const source = input.isOnDisk ? input.dump.identity : undefined;
  if (saved && isDone(saved, { source, removals: engine.removalDigest(), basis: chain.rivalsOf(saved.extent) })) {
    return saved;
  }

  await using opened = await input.open(room);
  const { dump } = opened;
  const plan = engine.plan(sourceOf(input, dump, []), selection, THREADS_SINK);
  const found = new FoundThreads();
  const tally = new Tally();
  await converting(async () => {
    for await (const result of tally.watch(chain.read(input, plan))) found.add(result);
  });
  const [keys, orphanKeys] = [found.ids, found.orphans].map((ids) => new Uint32Array(ids.sortedKeys().buffer));
  const facts = { source: dump.identity, extent: tally.extent, otherRecords: tally.otherRecords };
  const made = {
    revision: CURRENT_REVISION,
    settings: { removals: plan.removals },
    basis: chain.rivalsOf(tally.extent),
  };
  const header = JSON.stringify({ ...made, ...facts, threads: found.ids.size } satisfies Header);
  const bytes = Buffer.concat([Buffer.from(`${header}\n`), Buffer.from(keys.buffer), Buffer.from(orphanKeys.buffer)]);
  await writeDurably(savedPath, bytes, asideOf(savedPath));
  await discardIfShortOfRoom(input, workspace.minFreeBytes);
  return { ...facts, keys, orphanKeys, wasRead: true };
}
