// What the jobs that write units share.

import { Engine } from "../engine/engine.ts";
import { type ShardWriter } from "../engine/sinks/write-folder.ts";
import { writeShards } from "../engine/sinks/write-shards.ts";
import { loadDuckDb } from "./duckdb-registry.ts";
import type { Workspace } from "./workspace.ts";

export interface Conversion extends Disposable {
  workspace: Workspace;
  engine: Engine;
  /** What writes the shards of dumps. Every other unit is written natively. */
  writer: ShardWriter;
  /** The digest of the removal list when the job began. */
  removalsAtStart?: string;
}

export async function startConversion(workspace: Workspace, { convertsDumps = true } = {}): Promise<Conversion> {
  const usesDuckDb = convertsDumps && workspace.engine === "duckdb";
  const writer = usesDuckDb ? (await loadDuckDb("--engine duckdb")).writeShards : writeShards;
  const engine = new Engine(workspace);
  const removalsAtStart = engine.removalDigest();
  return { workspace, engine, writer, removalsAtStart, [Symbol.dispose]: () => engine[Symbol.dispose]() };
}
