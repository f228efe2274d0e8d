// The jobs behind `catalog`, `catalog refresh` and `catalog add`.

import type { Month } from "../records/months.ts";
import { RECORD_TYPES } from "../records/schema.ts";
import { NoDataError, UsageError } from "../runtime/errors.ts";
import { ifExists } from "../runtime/files.ts";
import { log } from "../runtime/log.ts";
import { subjectOf, withBuiltIn } from "../sources/catalog/catalog.ts";
import { type Contacts, type Listing, readEntries, saveEntries } from "../sources/catalog/files.ts";
import { parseCatalogPage } from "../sources/catalog/page.ts";
import { dumpSizes } from "../sources/catalog/sizes.ts";
import { fetchBytes } from "../sources/http.ts";
import type { TorrentLibrary } from "../sources/torrent/library.ts";
import { baseName, contactsOf, type Metadata, parseMagnet } from "../sources/torrent/metadata.ts";
import { startDownloads } from "./downloads.ts";
import type { Workspace } from "./workspace.ts";

export interface ListedMonth {
  month: Month;
  isInBundle: boolean;
  /** In step with `RECORD_TYPES`. */
  bytes: (number | undefined)[];
}

export interface CatalogChange {
  /** A month or a range. Missing for a torrent that holds no month. */
  months?: string;
  infoHash: string;
  state: "new" | "withdrawn" | "added" | "known";
}

/** `failures` has the torrents whose metadata could not be had, by info hash. A `limit` of 0 is none. */
export async function listMonths(
  workspace: Workspace,
  { withSizes, limit }: { withSizes: boolean; limit: number },
): Promise<{ months: ListedMonth[]; failures: Map<string, unknown> }> {
  await using downloads = await startDownloads(workspace, workspace.timeoutMs);
  const { catalog, library } = downloads;
  const months = catalog.months.slice(0, limit || undefined);
  if (months.length === 0) throw new NoDataError("every torrent is withdrawn; `arctic catalog add` takes your own");
  const dumps = withSizes
    ? months.flatMap((month) => RECORD_TYPES.map((type) => catalog.monthSources(type, month)))
    : [];
  const { bytes, failures } = await dumpSizes(dumps, (source) => library.read(source));
  const listed = months.map((month, row) => ({
    month,
    isInBundle: catalog.inBundle(month),
    bytes: RECORD_TYPES.map((_, place) => bytes[row * RECORD_TYPES.length + place]),
  }));
  return { months: listed, failures };
}

export async function refreshCatalog(workspace: Workspace, { saves }: { saves: boolean }): Promise<CatalogChange[]> {
  const { directories, services: { catalogUrl } } = workspace;
  const listings = parseCatalogPage(new TextDecoder().decode(await fetchBytes(catalogUrl, workspace)));
  if (listings.length === 0) throw new Error(`${catalogUrl} holds no table of monthly dumps; the catalog is unchanged`);
  const earlier = saves ? await saveEntries(directories, "listed", listings) : await readEntries(directories, "listed");
  const liveBefore = withBuiltIn(earlier).filter(({ withdrawn }) => !withdrawn);
  const wasLive = new Set(liveBefore.map(({ infoHash }) => infoHash));
  // The withdrawal of a torrent that was not in use is no change.
  const hasChanged = ({ infoHash, withdrawn }: Listing): boolean =>
    withdrawn ? wasLive.has(infoHash) : !wasLive.has(infoHash);
  return listings.filter(hasChanged).map(({ first, last, infoHash, withdrawn }) => ({
    months: first === last ? first : `${first}..${last}`,
    infoHash,
    state: withdrawn ? "withdrawn" : "new",
  }));
}

async function openTorrent(
  library: TorrentLibrary,
  torrent: string,
): Promise<{ metadata: Metadata; contacts: Contacts }> {
  if (/^magnet:/i.test(torrent)) {
    const magnet = await parseMagnet(torrent);
    if (!magnet) throw new UsageError("the magnet link has no info hash (xt=urn:btih:…)");
    const contacts = contactsOf(magnet);
    return { metadata: await library.read({ infoHash: magnet.infoHash, contacts }), contacts };
  }
  const isUrl = /^https?:\/\//i.test(torrent);
  const bytes = isUrl ? await fetchBytes(torrent, library.options) : await ifExists(Deno.readFile(torrent));
  if (!bytes) throw new Error(`${torrent}: no such file`);
  const metadata = await library.keep(bytes, torrent);
  return { metadata, contacts: contactsOf(metadata) };
}

/** `torrent` is a file, a web address or a magnet link. */
export async function addTorrent(workspace: Workspace, torrent: string, stallMs: number): Promise<CatalogChange[]> {
  await using downloads = await startDownloads(workspace, stallMs);
  const { metadata, contacts } = await openTorrent(downloads.library, torrent);
  const { infoHash } = metadata;
  const files = metadata.files.filter(({ length }) => length > 0).map(baseName).filter(subjectOf);
  if (files.length === 0) {
    throw new NoDataError(
      "the torrent holds no file named like RC_2024-01.zst, RS_2024-01.zst, NAME_comments.zst or NAME_submissions.zst",
    );
  }
  const earlier = await saveEntries(workspace.directories, "added", [{ infoHash, ...contacts, files }]);
  const state = earlier.some((entry) => entry.infoHash === infoHash) ? "known" : "added";

  const subjects = files.map((name) => subjectOf(name)!);
  const months = [...new Set(subjects.flatMap(({ month }) => month ?? []))].sort();
  const subreddits = new Set(subjects.flatMap(({ subreddit }) => subreddit?.toLowerCase() ?? []));
  if (subreddits.size) log.info`subreddits that \`arctic sub\` now takes from this torrent: ${subreddits.size}`;
  return months.length ? months.map((month) => ({ months: month, infoHash, state })) : [{ infoHash, state }];
}
