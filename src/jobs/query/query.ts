// The job behind `query`: records from the store, or from a folder of Parquet.

import type { MissingContext } from "../../engine/context/context.ts";
import { Engine } from "../../engine/engine.ts";
import { Answering, fieldsNamedIn, type Question, withFound } from "../../engine/question.ts";
import { fieldsReadBy } from "../../engine/sinks/projection.ts";
import { tallied, Tally } from "../../engine/tally.ts";
import { MATCHED, outerFieldOf } from "../../records/schema.ts";
import type { WrittenInput } from "../extract/write-input.ts";
import { extrasFor, type FolderOutput, type OpenConsumer } from "../output.ts";
import type { Workspace } from "../workspace.ts";
import { openInventory, type Scope, type ScopeSummary, ShardRecords } from "./shard-records.ts";

export interface QueryRequest extends Question {
  scope: Scope;
  /** Fields to give beside the records' own. */
  extras: string[];
  output: FolderOutput | OpenConsumer;
}

export interface QuerySummary extends ScopeSummary {
  records: number;
  missing: MissingContext;
  manifestPath?: string;
}

async function print(answering: Answering, records: ShardRecords, open: OpenConsumer): Promise<number> {
  const tally = new Tally();
  await using consumer = await open(records.shapes);
  records.checkFields(fieldsReadBy(consumer.sink, []).filter((name) => name === MATCHED || outerFieldOf(name)));
  await answering.read(tallied(consumer, tally));
  return tally.kept;
}

/** `onWritten` gets each type's part of a folder. */
export async function query(
  workspace: Workspace,
  request: QueryRequest,
  onWritten: (written: WrittenInput) => Promise<unknown>,
): Promise<QuerySummary> {
  const { scope, output } = request;
  const extras = extrasFor(output, request.extras);
  using engine = new Engine(workspace);
  engine.pool.warmUp("read");
  using inventory = await openInventory(workspace, scope);
  const question = withFound(request);
  const records = new ShardRecords(engine, scope, inventory, question, extras);
  records.checkFields([...extras, ...fieldsNamedIn(question)]);
  const answering = new Answering(records, question);
  const { missing } = answering;
  if (typeof output === "function") {
    return { records: await print(answering, records, output), missing, ...records.summary() };
  }
  if (records.shapes.length === 0) return { records: 0, missing, ...records.summary() };
  const { writeQuery } = await import("./write-query.ts");
  return { ...await writeQuery(workspace, answering, records, output, onWritten), missing, ...records.summary() };
}
