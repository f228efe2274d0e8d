// Which row groups of a remote part can hold a match, by its index or else by its footers.

import { pMapIterable } from "p-map";
import { DamagedIndex, SectionReader } from "../../formats/index/sections.ts";
import type { Footer } from "../../formats/parquet/footer.ts";
import { slicesOf } from "../../formats/parquet/slices.ts";
import type { Extent } from "../../records/extent.ts";
import type { Partition } from "../../records/record-columns.ts";
import { type RecordType, schemaOf } from "../../records/schema.ts";
import { log } from "../../runtime/log.ts";
import type { RemoteFile } from "../../sources/hub/dataset-reader.ts";
import type { Shard } from "../../store/manifest.ts";
import { groupFinder, type GroupHit, portionOf } from "../index/look-up-task.ts";
import { mayMatch, type Summary } from "../prune.ts";
import type { Selection } from "../select/selection.ts";
import type { Portion } from "../sources/read-task.ts";
import { extentOfGroup, summaryOfSlice } from "../sources/segments.ts";
import { Fetcher, fetchFooter } from "./fetching.ts";

export interface RemoteShard {
  file: RemoteFile;
  /** Where it has been read already. */
  footer?: Footer;
  partition?: Partition;
}

export interface RemoteShards {
  shards: RemoteShard[];
  /** With the manifest's entries for the shards. Such shards hold no record twice. */
  index?: { file: RemoteFile; shards: Shard[] };
}

/** A month of a dataset, or one of its files. */
export interface RemotePart {
  name: string;
  type: RecordType;
  fields: string[];
  /** As the dataset says. */
  records: number;
  open(): Promise<RemoteShards>;
}

export interface RemoteGroup extends Pick<RemoteShard, "file" | "partition"> {
  presumedType?: RecordType;
  portions: Portion[];
  /** Given where its records may have come before. */
  extent?: Extent;
  /** It is so much of the answer that all its columns are best fetched at once. */
  isEager?: boolean;
}

const FOOTERS_AHEAD = 16;
const DIRECTORIES_AT_ONCE = 256;
const MAX_EAGER_GROUPS = 2;
/** This share of an index, at its end, has its header and the places of its sections. */
const TAIL_SHARE = 1 / 128;
const TAIL_BYTES = [16 * 1024, 4 * 2 ** 20];

export class GroupLister {
  constructor(readonly part: RemotePart, readonly selection: Selection, readonly onFetched: Fetcher["onFetched"]) {}

  async *#byFooters(shards: RemoteShard[], ahead: number): AsyncGenerator<RemoteGroup> {
    const { part, selection } = this;
    const withFooter = async (shard: RemoteShard): Promise<RemoteShard & { footer: Footer }> => ({
      ...shard,
      footer: shard.footer ?? await fetchFooter(shard.file, this.onFetched),
    });
    for await (const { file, footer, partition } of pMapIterable(shards, withFooter, { concurrency: ahead })) {
      if (!footer.types.includes(part.type)) throw new Error(`${file.name} holds no ${part.type}`);
      const presumedType = footer.types.length > 1 ? footer.types[0] : undefined;
      const slices = slicesOf(file.name, footer, { isSticky: false, fileVersion: "" });
      for (const [group, ofGroup] of Map.groupBy(slices, (slice) => slice.group)) {
        if (!mayMatch(selection, summaryOfSlice(part, ofGroup[0]))) continue;
        yield {
          file,
          partition,
          presumedType,
          portions: ofGroup.map((slice) => ({ slice })),
          extent: extentOfGroup(group),
        };
      }
    }
  }

  async #hitsOf(fetcher: Fetcher, listed: Shard[]): Promise<GroupHit[][]> {
    const { bytes } = fetcher.file;
    const tailBytes = Math.ceil(Math.min(TAIL_BYTES[1], Math.max(TAIL_BYTES[0], bytes * TAIL_SHARE)));
    await fetcher.fetch([[Math.max(0, bytes - tailBytes), bytes]]);
    return await fetcher.read(await groupFinder(this.selection, { bytes, type: this.part.type, shards: listed }));
  }

  async *#byIndex(fetcher: Fetcher, shards: RemoteShard[], hitsByShard: GroupHit[][]): AsyncGenerator<RemoteGroup> {
    const { selection, part: { type } } = this;
    const hits = hitsByShard.flatMap((ofShard, place) => ofShard.map((hit) => ({ hit, file: shards[place].file })));
    const mayHoldMatch = (bounds: Partial<Summary>): boolean => mayMatch(selection, { type, ...bounds });
    for (let first = 0; first < hits.length; first += DIRECTORIES_AT_ONCE) {
      const some = hits.slice(first, first + DIRECTORIES_AT_ONCE);
      yield* await fetcher.read((held) => {
        const sections = new SectionReader(held, fetcher.file.bytes);
        sections.expect(() => some.map(({ hit }) => hit.number));
        return some.flatMap(({ hit, file }) => {
          const portion = portionOf(sections.read(hit.number), hit, schemaOf(type), mayHoldMatch);
          return portion
            ? [{ file, portions: [portion], isEager: hits.length <= MAX_EAGER_GROUPS && hit.blocks !== undefined }]
            : [];
        });
      });
    }
  }

  /** With `isInHaste`, little is fetched ahead, since the first rows may be enough. */
  async *groups({ isInHaste }: { isInHaste: boolean }): AsyncGenerator<RemoteGroup> {
    const { shards, index } = await this.part.open();
    if (index) {
      using fetcher = new Fetcher(index.file, this.onFetched);
      const hits = await this.#hitsOf(fetcher, index.shards).catch((error) => {
        if (!(error instanceof DamagedIndex)) throw error;
        log.warn`${index.file.name} is not used, since ${error.message}`;
      });
      if (hits) return yield* this.#byIndex(fetcher, shards, hits);
    }
    yield* this.#byFooters(shards, isInHaste ? 1 : FOOTERS_AHEAD);
  }
}
