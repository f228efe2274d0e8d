// Writes shards in small blocks, and beside them the index that finds those blocks.
//
// Each row group gives lists of its keys, which go to disk by the top bits of their hashes. Once the last shard is
// written, workers merge one such partition at a time, so memory does not grow with the unit.

import { join } from "node:path";
import { pMapIterable } from "p-map";
import { encodeDirectory, INDEXED_GROUP_LIMITS } from "../../formats/index/blocks.ts";
import type { IndexedGroup, KeyList } from "../../formats/index/build.ts";
import {
  encodeHeader,
  type IndexHeader,
  shardDigest,
  TABLE_NAMES,
  type TableName,
} from "../../formats/index/header.ts";
import { SectionWriter } from "../../formats/index/sections.ts";
import { type GroupCensus, UNKNOWN } from "../../records/census.ts";
import { rowRange } from "../../records/column-source.ts";
import { partsOf } from "../../records/packed-rows.ts";
import type { Field } from "../../records/schema.ts";
import type { Meter } from "../../runtime/progress.ts";
import { INDEX_FILE, type IndexFile, type Shard } from "../../store/manifest.ts";
import { MIB } from "../budget.ts";
import { Engine } from "../engine.ts";
import { Pool } from "../pool.ts";
import { type ShardWriter } from "../sinks/write-folder.ts";
import { type GroupEncoding, writeEncoded } from "../sinks/write-shards.ts";
import { Spill } from "../spill.ts";

/** The rows of about this many bytes give a partition a million keys of each table. */
const BYTES_A_PARTITION = 256 * MIB;
/** A look-up decodes one page up to its key. */
const POSTINGS_A_PAGE = 4096;
/** What the keys are set aside under. */
const LISTS = [...TABLE_NAMES, "vocabulary"] as const;

const bitsToCount = (count: number): number => Math.max(0, Math.ceil(Math.log2(count)));

/** The lowest and highest in lower case. Undefined where a row has none, and so may be a copy from any. */
function subredditRange(censuses: GroupCensus[]): Shard["subreddits"] {
  const names = censuses.flatMap(({ names, rows }) => names.filter((_, code) => rows[code] > 0));
  const sorted = names.map((name) => name.toLowerCase()).sort();
  return sorted[0] === UNKNOWN ? undefined : [sorted[0], sorted.at(-1)!];
}

class IndexBuild {
  readonly #shards: IndexHeader["shards"] = [];
  readonly #tables = new Map<TableName, Pick<KeyList, "keyBounds" | "postings">>();
  #groupRows: number[] = [];
  #censuses: GroupCensus[] = [];
  #groups = 0;
  #blocks = 0;

  constructor(
    readonly pool: Pool,
    readonly sections: SectionWriter,
    readonly spill: Spill,
    readonly partitionBits: number,
  ) {}

  #partOf(list: typeof LISTS[number], partition: number): number {
    return partition * LISTS.length + LISTS.indexOf(list);
  }

  addGroup({ rows, blockRows, pageIndexes, lists, census }: IndexedGroup, start: number, fields: Field[]): void {
    this.sections.add(encodeDirectory(start, blockRows, fields, pageIndexes!));
    this.#groups++;
    this.#blocks += Math.ceil(rows / blockRows);
    this.#groupRows.push(rows);
    this.#censuses.push(census);
    for (const { table, entries, words, keyBounds: [lowest, highest], postings } of lists) {
      const total = this.#tables.getOrInsert(table, { keyBounds: [lowest, highest], postings: 0 });
      total.keyBounds = [Math.min(total.keyBounds[0], lowest), Math.max(total.keyBounds[1], highest)];
      total.postings += postings;
      this.spill.addAll(entries, (partition) => this.#partOf(table, partition));
      if (words) this.spill.addAll(words, (partition) => this.#partOf("vocabulary", partition));
    }
  }

  endShard(shard: Shard): Shard {
    this.#shards.push({ digest: shardDigest(shard.sha256), groupRows: this.#groupRows.splice(0) });
    return { ...shard, subreddits: subredditRange(this.#censuses.splice(0)) };
  }

  /** Each task merges one partition, and gives what adds its sections to the file and to the header. */
  *#merges(header: IndexHeader): Generator<() => Promise<() => void>> {
    const { pool, sections, spill, partitionBits } = this;
    const partitions = rowRange(0, 2 ** partitionBits);
    for (const partition of partitions) {
      yield async () => {
        const lines = spill.take([this.#partOf("vocabulary", partition)]).bytes;
        const { compressed, bytes } = await pool.call("mergeVocabulary", lines);
        return () => {
          sections.add(compressed);
          header.vocabulary.sectionBytes.push(bytes);
        };
      };
    }
    for (const [table, { keyBounds, postings }] of this.#tables) {
      const pageBits = Math.max(partitionBits, bitsToCount(postings / POSTINGS_A_PAGE));
      const task = { table, partitionBits, pageBits, groups: this.#groups, blocks: this.#blocks };
      for (const partition of partitions) {
        yield async () => {
          const entries = spill.take([this.#partOf(table, partition)]).bytes;
          const pages = await pool.call("mergePostings", { ...task, entries });
          return () => {
            header.tables[table] ??= { firstSection: sections.count, pageBits, keyBounds };
            for (const page of partsOf(pages)) sections.add(page.bytes);
          };
        };
      }
    }
  }

  async finish(startMeter: (total: number) => Meter): Promise<IndexFile> {
    const vocabulary = { firstSection: this.sections.count, sectionBytes: [] };
    const header: IndexHeader = { shards: this.#shards, tables: {}, vocabulary };
    const merges = [...this.#merges(header)];
    using meter = startMeter(merges.length);
    for await (const write of pMapIterable(merges, (merge) => merge(), { concurrency: this.pool.size + 1 })) {
      write();
      meter.done++;
    }
    this.sections.add(encodeHeader(header));
    return { ...await this.sections.finish(), shards: this.#shards.length };
  }
}

/** `rawBytes` is about what the unit's rows take when they are not compressed. */
export function indexingWriter({ options }: Engine, rawBytes: number, label: string): ShardWriter {
  const partitionBits = bitsToCount(rawBytes / BYTES_A_PARTITION);
  return async function* (pool, batches, writing): AsyncGenerator<Shard> {
    const { directory, type, fields, onIndex } = writing;
    using sections = new SectionWriter(await Deno.create(join(directory, INDEX_FILE)));
    using spill = new Spill(directory);
    const build = new IndexBuild(pool, sections, spill, partitionBits);
    let number = 0;
    const encoding: GroupEncoding<IndexedGroup> = {
      limits: INDEXED_GROUP_LIMITS,
      encode: (group) => pool.call("encodeIndexed", { group, type, number: number++, partitionBits }),
      onWritten: (group, start) => build.addGroup(group, start, fields),
    };
    for await (const shard of writeEncoded(pool, batches, writing, encoding)) yield build.endShard(shard);
    onIndex(await build.finish((total) => options.startMeter(`${label} (merging look-ups)`, "parts", total)));
  };
}
