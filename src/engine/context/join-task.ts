// A worker's parts in looking up context: answering some partitions' requests, and filling the answers into a chunk.

import { withoutHelperMark } from "../../records/batch-records.ts";
import { type Batch, type Column, columnNamed, nullColumn, toBatch, wholeNumberColumn } from "../../records/batch.ts";
import { rowRange } from "../../records/column-source.ts";
import { type IdKeys, IdSet } from "../../records/id-set.ts";
import {
  type ColumnShape,
  dealRows,
  joinPacked,
  type Packed,
  packRows,
  type Partitioned,
  UnpackedRows,
} from "../../records/packed-rows.ts";
import { release } from "../../runtime/buffers.ts";
import { heapBytes, heapWords, withScratch } from "../../runtime/kernel.ts";
import { shapeOfField } from "../groups/group-table.ts";
import { ANSWER, FILLED_BY, ID, type Join, PARENT, PLACE, QUOTED, RELATION_ROOM, RELATIONS } from "./joins.ts";

export interface JoinTask {
  join: Join;
  requests: Packed;
  sources: Packed;
  chunks: number;
}

export interface FillTask {
  packed: Packed;
  names: string[];
  answers: Packed;
  /** The fields of context to fill. */
  fields: string[];
}

const NOT_FOUND = -1;

function wordsOf(unpacked: UnpackedRows, { name }: ColumnShape): IdKeys {
  return heapWords(unpacked.column(name).data, unpacked.rows * 2).slice();
}

/** The result gives the row of the id at an index in some keys, or `NOT_FOUND`. */
function rowFinder(sources: UnpackedRows): (keys: IdKeys, index: number) => number {
  const own = wordsOf(sources, ID);
  const ids = IdSet.withRoomFor(sources.rows);
  const rows = new Int32Array(ids.slots);
  for (let row = 0; row < sources.rows; row++) if (ids.add(own, row)) rows[ids.find(own, row)] = row;
  return (keys, index) => rows[ids.find(keys, index)] ?? NOT_FOUND;
}

/** For each of the parents, the depth of a reply to it. It is 0 where a comment on the way is missing. */
function depthsUnder(asked: IdKeys, sources: UnpackedRows): Uint32Array {
  const findRow = rowFinder(sources);
  const parents = wordsOf(sources, PARENT);
  const hasParent = heapBytes(sources.column(PARENT.name).valid, sources.rows).slice();
  const UNSEEN = 0xffffffff;
  const underRow = new Uint32Array(sources.rows).fill(UNSEEN);
  const depthUnder = (keys: IdKeys, index: number): number => {
    const path: number[] = [];
    let depth = 1;
    while (keys[2 * index] | keys[2 * index + 1]) {
      const row = findRow(keys, index);
      if (row === NOT_FOUND || !hasParent[row] || underRow[row] !== UNSEEN) {
        depth = row === NOT_FOUND || !hasParent[row] ? 0 : underRow[row];
        break;
      }
      // A comment that turns out to be its own ancestor then has no depth.
      underRow[row] = 0;
      path.push(row);
      keys = parents;
      index = row;
    }
    for (const row of path.reverse()) underRow[row] = depth &&= depth + 1;
    return depth;
  };
  return rowRange(0, asked.length / 2).map((request) => depthUnder(asked, request));
}

/** The answers by their chunks, and how many requests of each relation have none. */
export function answerRequests({ join, chunks, ...task }: JoinTask): { answers: Partitioned; missing: number[] } {
  return withScratch(() => {
    const requests = new UnpackedRows(task.requests, [ID, PLACE]);
    const sources = new UnpackedRows(task.sources, [ID, ...join === "depth" ? [PARENT] : QUOTED]);
    const asked = wordsOf(requests, ID);
    const places = wordsOf(requests, PLACE);
    const all = rowRange(0, requests.rows);
    // A depth or a source's row, counted from 1.
    const findRow = join === "depth" ? undefined : rowFinder(sources);
    const found = findRow ? all.map((request) => findRow(asked, request) + 1) : depthsUnder(asked, sources);

    const answered = all.filter((request) => found[request] > 0);
    const values = answered.map((request) => found[request]);
    const rows = answered.length;
    const given = findRow
      ? sources.table(values.map((row) => row - 1), QUOTED).columns
      : [wholeNumberColumn("depth", values)];
    const table = { rows, columns: [requests.column(PLACE.name, answered), ...given] };
    const columns = ANSWER.map(({ name, type }) => columnNamed(table, name) ?? nullColumn(name, type, rows));
    const missing = RELATIONS.map(() => 0);
    for (const request of all) if (!found[request]) missing[places[2 * request] % RELATION_ROOM]++;
    return {
      answers: dealRows({ rows, columns }, chunks, answered.map((request) => places[2 * request + 1])),
      missing,
    };
  });
}

export function fillContext({ packed, names, answers: packedAnswers, fields }: FillTask): Batch {
  return withScratch(() => {
    const table = new UnpackedRows(packed, names.map(shapeOfField)).table();
    // A row without an answer gets this first one.
    const noAnswer = packRows({ rows: 1, columns: ANSWER.map(({ name, type }) => nullColumn(name, type, 1)) });
    const answers = new UnpackedRows(joinPacked([noAnswer, packedAnswers]), ANSWER);
    release(packedAnswers.bytes.buffer);
    const places = wordsOf(answers, PLACE);
    const answersByRelation = RELATIONS.map(() => new Uint32Array(table.rows));
    for (let answer = 1; answer < answers.rows; answer++) {
      answersByRelation[places[2 * answer] % RELATION_ROOM][Math.floor(places[2 * answer] / RELATION_ROOM)] = answer;
    }
    const fill = (held: Column): Column => {
      const field = withoutHelperMark(held.name);
      if (!fields.includes(field)) return held;
      const { relation, column } = FILLED_BY[field];
      return { ...answers.column(column, answersByRelation[RELATIONS.indexOf(relation)]), name: held.name };
    };
    return toBatch({ ...table, columns: table.columns.map(fill) });
  });
}
