// Torrent files and magnet links. Their libraries load on first use.

import { createHash } from "node:crypto";
import type { Contacts } from "../catalog/files.ts";
import type parseTorrent from "./parse-torrent.d.ts";
import type { ParsedFile, ParsedMagnet, ParsedTorrent } from "./parse-torrent.d.ts";

export type Metadata = ParsedTorrent;
export type TorrentFile = ParsedFile;

/** Decodes one value, and leaves its length in `position`. */
type Decode = { (bytes: Uint8Array): unknown; position: number };

/** A piece is held in memory until it is verified. */
const MAX_PIECE_BYTES = 256 * 1024 ** 2;
const DICTIONARY_END = 0x65;

export function sha1(bytes: Uint8Array): string {
  return createHash("sha1").update(bytes).digest("hex");
}

async function parser(): Promise<typeof parseTorrent> {
  return (await import("parse-torrent")).default as unknown as typeof parseTorrent;
}

/** parse-torrent hashes `info` as it would encode it, which is wrong for a file whose keys are out of order. */
async function rawInfoHash(bytes: Uint8Array): Promise<string> {
  const decode = (await import("bencode")).default.decode as unknown as Decode;
  let position = 1;
  const next = (): Uint8Array => {
    const start = position;
    decode(bytes.subarray(start));
    position += decode.position;
    return bytes.subarray(start, position);
  };
  while (position < bytes.length && bytes[position] !== DICTIONARY_END) {
    const key = next();
    const value = next();
    if (new TextDecoder().decode(key) === "4:info") return sha1(value);
  }
  throw new Error("no info dictionary");
}

function isConsistent({ files, length, pieceLength, pieces }: Metadata): boolean {
  return files.every((file) => Number.isSafeInteger(file.length) && file.length >= 0) &&
    Number.isInteger(pieceLength) && pieceLength > 0 && pieceLength <= MAX_PIECE_BYTES &&
    pieces.length === Math.ceil(length / pieceLength);
}

/** `origin` names the bytes in an error. */
export async function parseMetadata(bytes: Uint8Array, origin: string): Promise<Metadata> {
  const parse = await parser();
  try {
    const metadata = await parse(bytes);
    if (isConsistent(metadata)) return Object.assign(metadata, { infoHash: await rawInfoHash(bytes) });
  } catch {
    // The parsers' own messages speak of delimiters and offsets.
  }
  throw new Error(`${origin} is not a valid torrent file (BitTorrent v1 or hybrid)`);
}

/** Undefined for a link without a v1 info hash. */
export async function parseMagnet(link: string): Promise<ParsedMagnet | undefined> {
  const parse = await parser();
  return await parse(link).catch(() => undefined);
}

export function contactsOf({ announce, urlList, peerAddresses = [] }: ParsedMagnet): Contacts {
  return { trackers: announce, webSeeds: urlList.filter(Boolean), peers: peerAddresses };
}

export function baseName(file: TorrentFile): string {
  return String(file.name).split(/[/\\]/).at(-1)!;
}

/** Folders vary between torrents, so only the base name counts. An empty file is no dump. */
export function findFile({ files }: Metadata, name: string): TorrentFile | undefined {
  const wanted = name.toLowerCase();
  return files.find((file) => file.length > 0 && baseName(file).toLowerCase() === wanted);
}
