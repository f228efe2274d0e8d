// Gets a torrent's metadata: from the disk, else from the site, else from peers.

import { BlockedError, messageOf } from "../../runtime/errors.ts";
import { asideOf, ifExists, writeDurably } from "../../runtime/files.ts";
import { log } from "../../runtime/log.ts";
import type { Directories } from "../../store/layout.ts";
import { PUBLIC_TRACKERS } from "../catalog/built-in.ts";
import { type Contacts, metadataPath } from "../catalog/files.ts";
import type { TorrentSource } from "../catalog/catalog.ts";
import type { TorrentClient } from "./client.ts";
import { fetchBytes, type HttpOptions } from "../http.ts";
import { contactsOf, type Metadata, parseMetadata } from "./metadata.ts";

export interface LibraryOptions extends HttpOptions {
  directories: Directories;
  /** Where `<info hash>.torrent` files are. */
  torrentUrl: string;
  /** Replaces the trackers and web seeds of the archive's torrents, and adds to those of the user's. */
  trackers?: string[];
}

/** One error for several ways that all failed. A refusal among them makes it a refusal. */
export function allFailed(errors: unknown[]): Error {
  const Failure = errors.some((error) => error instanceof BlockedError) ? BlockedError : Error;
  return new Failure(errors.map(messageOf).join("; "));
}

export class TorrentLibrary {
  readonly #reads = new Map<string, Promise<Metadata>>();
  /** The site is asked once a run for each torrent. */
  readonly #siteFailures = new Map<string, unknown>();

  constructor(readonly client: TorrentClient, readonly options: LibraryOptions) {}

  contactsFor({ contacts }: TorrentSource, metadata?: Metadata): Contacts {
    const { trackers } = this.options;
    if (contacts) {
      const added = metadata?.private ? [] : trackers ?? [];
      return { ...contacts, trackers: [...contacts.trackers, ...added] };
    }
    if (trackers) return { trackers, webSeeds: [], peers: [] };
    const own = metadata ? contactsOf(metadata) : { trackers: [], webSeeds: [], peers: [] };
    return { ...own, trackers: [...own.trackers, ...PUBLIC_TRACKERS] };
  }

  read(source: TorrentSource, { askPeers = true } = {}): Promise<Metadata> {
    const { infoHash } = source;
    const reading = this.#reads.get(infoHash) ?? this.#find(source, askPeers).catch((error) => {
      this.#reads.delete(infoHash);
      throw error;
    });
    this.#reads.set(infoHash, reading);
    return reading;
  }

  /** Checks the bytes, against `infoHash` if one is expected, and keeps them. */
  async keep(bytes: Uint8Array, origin: string, infoHash?: string): Promise<Metadata> {
    const metadata = await parseMetadata(bytes, origin);
    if (infoHash && metadata.infoHash !== infoHash) throw new Error(`${origin} is another torrent`);
    const path = metadataPath(this.options.directories, metadata.infoHash);
    await writeDurably(path, bytes, asideOf(path));
    return metadata;
  }

  async #find(source: TorrentSource, askPeers: boolean): Promise<Metadata> {
    const { infoHash } = source;
    const path = metadataPath(this.options.directories, infoHash);
    const kept = await ifExists(Deno.readFile(path));
    const metadata = kept && await parseMetadata(kept, path).catch(() => undefined);
    if (metadata?.infoHash === infoHash) return metadata;

    // The site is not told of the user's own torrents.
    if (!source.contacts && !this.#siteFailures.has(infoHash)) {
      const url = `${this.options.torrentUrl}/${infoHash}.torrent`;
      try {
        return await this.keep(await fetchBytes(url, this.options), url, infoHash);
      } catch (error) {
        this.#siteFailures.set(infoHash, error);
        if (askPeers) log.info`${messageOf(error)}; asking peers for the metadata`;
      }
    }
    const errors = this.#siteFailures.has(infoHash) ? [this.#siteFailures.get(infoHash)] : [];
    if (!askPeers) throw allFailed(errors);
    try {
      const bytes = await this.client.fetchMetadata(infoHash, this.contactsFor(source));
      return await this.keep(bytes, "what the peers sent", infoHash);
    } catch (error) {
      throw allFailed([...errors, error]);
    }
  }
}
