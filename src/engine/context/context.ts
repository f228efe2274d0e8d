// The step that gives comments their context, in bounded memory.
//
// The rows wait in chunks while the records that they name are read. Requests and records meet in partitions by id, and
// the answers then go back to the chunks. Any of these may be on disk meanwhile.

import { pMapIterable } from "p-map";
import { type Batch, integerColumn } from "../../records/batch.ts";
import { type IdKeys, IdSet } from "../../records/id-set.ts";
import { dealRows } from "../../records/packed-rows.ts";
import { withScratch } from "../../runtime/kernel.ts";
import { spillDirectory } from "../../store/layout.ts";
import { MIB } from "../budget.ts";
import { limitOf } from "../plan.ts";
import { consumerOf, feed, type Pass, readBatches, type Records } from "../reading.ts";
import type { Selection } from "../select/selection.ts";
import type { Replies } from "../sinks/context.ts";
import { projectionFor } from "../sinks/projection.ts";
import { Spill } from "../spill.ts";
import { answerRequests } from "./join-task.ts";
import {
  FILLED_BY,
  ID,
  type Join,
  JOINS,
  PARTITIONS,
  partitionsOf,
  PLACE,
  type Relation,
  RELATION_ROOM,
  RELATIONS,
} from "./joins.ts";

const CHUNK_BYTES = 4 * MIB;
/** Past this many ids, every record is read and set aside, and no set of them is kept. */
const MAX_SOUGHT_IDS = 2_800_000;

/** By relation: the comments whose context is not there. */
export type MissingContext = Record<Relation, number>;

export interface ContextRequest {
  records: Records;
  fields: string[];
  /** How the context is to be changed, as the rows themselves are. */
  rewriting: Selection;
  /** It is added to. */
  missing: MissingContext;
}

interface Chunk {
  names: string[];
  rows: number;
}

/** One join's requests, and the ids of the records that can answer them. */
class Requests implements Disposable {
  readonly spill: Spill;
  sought? = new IdSet();

  constructor(directory: string) {
    this.spill = new Spill(directory);
  }

  /** `routes` say which records answer. Only the rows that `asks` is true for ask anything. */
  add(ids: IdKeys, routes: IdKeys, firstPlace: [low: number, high: number], asks: (row: number) => boolean): void {
    const targets = partitionsOf(routes);
    const places = new Uint32Array(ids.length);
    for (let row = 0; row < targets.length; row++) {
      places[2 * row] = firstPlace[0] + row * RELATION_ROOM;
      places[2 * row + 1] = firstPlace[1];
      if (asks(row)) this.sought?.add(routes, row);
      else targets[row] = PARTITIONS;
    }
    if (this.sought && this.sought.size > MAX_SOUGHT_IDS) {
      this.sought[Symbol.dispose]();
      this.sought = undefined;
    }
    withScratch(() => {
      const columns = [integerColumn(ID.name, ids), integerColumn(PLACE.name, places)];
      this.spill.addAll(dealRows({ rows: targets.length, columns }, PARTITIONS, targets));
    });
  }

  [Symbol.dispose](): void {
    this.spill[Symbol.dispose]();
  }
}

const isGiven = (keys: IdKeys, row: number): boolean => (keys[2 * row] | keys[2 * row + 1]) !== 0;

class ContextLookUp implements Disposable {
  rows = 0;
  readonly #chunks: Chunk[] = [];
  readonly #resources = new DisposableStack();
  readonly #directory: string;
  readonly #waiting: Spill;
  readonly #answers: Spill;
  readonly #requests: Record<Join, Requests>;
  readonly #relations: Relation[];

  constructor(readonly request: ContextRequest) {
    this.#directory = spillDirectory(request.records.engine.options.directories);
    this.#waiting = this.#resources.use(new Spill(this.#directory));
    this.#answers = this.#resources.use(new Spill(this.#directory));
    const newRequests = (): Requests => this.#resources.use(new Requests(this.#directory));
    this.#requests = { comments: newRequests(), submissions: newRequests(), depth: newRequests() };
    this.#relations = request.fields.map((field) => FILLED_BY[field].relation);
  }

  add({ packed, names, threads, parents, isNested }: Replies): void {
    const isLastFull = this.#waiting.bytesOf(this.#chunks.length - 1) >= CHUNK_BYTES;
    if (isLastFull || String(this.#chunks.at(-1)?.names) !== String(names)) this.#chunks.push({ names, rows: 0 });
    const number = this.#chunks.length - 1;
    const chunk = this.#chunks[number];
    const ask = (relation: Relation, join: Join, ids: IdKeys, routes: IdKeys, asks: (row: number) => boolean): void => {
      if (this.#relations.includes(relation)) {
        this.#requests[join].add(ids, routes, [chunk.rows * RELATION_ROOM + RELATIONS.indexOf(relation), number], asks);
      }
    };
    ask("submission", "submissions", threads, threads, (row) => isGiven(threads, row));
    ask("parent", "comments", parents, parents, (row) => isNested[row] === 1);
    ask("parent", "submissions", parents, parents, (row) => !isNested[row] && isGiven(parents, row));
    ask(
      "depth",
      "depth",
      parents.map((word, at) => isNested[at >> 1] ? word : 0),
      threads,
      (row) => isGiven(parents, row),
    );
    chunk.rows += packed.rows;
    this.rows += packed.rows;
    this.#waiting.add(number, packed);
  }

  async answer(join: Join): Promise<void> {
    const { records, fields, rewriting, missing } = this.request;
    const { pool } = records.engine;
    using own = this.#requests[join];
    const { spill: requests, sought } = own;
    if (requests.bytes === 0) return;

    const ids = sought?.share();
    const narrowing = join === "depth" ? { linkIds: ids } : { ids: ids && { comments: ids, submissions: ids } };
    const isServed = ({ relation }: { relation: Relation }): boolean =>
      relation === "parent" || relation === "submission" && join === "submissions";
    const projected = fields.map((field) => FILLED_BY[field]).filter(isServed).map(({ column }) => column);
    using sources = new Spill(this.#directory);
    const consumer = consumerOf({ kind: "context", join, projected }, ({ dealt }) => dealt && sources.addAll(dealt));
    await records.read(
      [join === "depth" ? "comments" : join],
      { ...records.contextScope, ...rewriting, ...narrowing },
      consumer,
    );

    const runs = requests.runs((partition) => requests.bytesOf(partition) + sources.bytesOf(partition));
    const chunks = this.#chunks.length;
    const answerRun = (run: number[]): Promise<Awaited<ReturnType<typeof answerRequests>>> =>
      pool.call("answerRequests", { join, chunks, requests: requests.take(run), sources: sources.take(run) });
    for await (const answered of pMapIterable(runs, answerRun, { concurrency: pool.size + 1 })) {
      this.#answers.addAll(answered.answers);
      RELATIONS.forEach((relation, place) => missing[relation] += answered.missing[place]);
    }
  }

  filled(): AsyncIterable<Batch> {
    const { fields, records: { engine: { pool } } } = this.request;
    const fill = ([number, { names }]: [number, Chunk]): Promise<Batch> =>
      pool.call("fillContext", {
        names,
        fields,
        packed: this.#waiting.take([number]),
        answers: this.#answers.take([number]),
      });
    return pMapIterable(this.#chunks.entries(), fill, { concurrency: pool.size + 1 });
  }

  [Symbol.dispose](): void {
    this.#resources.dispose();
  }
}

export function withContext(upstream: Pass, request: ContextRequest): Pass {
  return async (consumer) => {
    const limit = limitOf(consumer.sink);
    using lookUp = new ContextLookUp(request);
    await upstream({
      sink: { kind: "replies", limit, ...projectionFor(consumer.sink) },
      get wantsMore(): boolean {
        return lookUp.rows < (limit || Infinity);
      },
      take: ({ replies }) => replies && lookUp.add(replies),
    });
    for (const join of JOINS) await lookUp.answer(join);
    await feed(consumer, readBatches(request.records.engine, lookUp.filled(), consumer.sink));
  };
}
