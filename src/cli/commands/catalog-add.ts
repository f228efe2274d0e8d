import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { ifExists } from "../../runtime/files.ts";
import { log } from "../../runtime/log.ts";
import { type Contacts, saveEntries } from "../../sources/catalog/files.ts";
import { subjectOf } from "../../sources/catalog/catalog.ts";
import { fetchBytes } from "../../sources/torrent/http.ts";
import type { TorrentLibrary } from "../../sources/torrent/library.ts";
import { baseName, contactsOf, type Metadata, parseMagnet } from "../../sources/torrent/metadata.ts";
import type { Context } from "../context.ts";
import { startDownloads } from "../downloads.ts";

async function open(library: TorrentLibrary, torrent: string): Promise<{ metadata: Metadata; contacts: Contacts }> {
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

export async function run(context: Context, { torrent, stallMs }: { torrent: string; stallMs: number }): Promise<void> {
  await using report = context.report({ month: "text", info_hash: "text", state: "text" });
  await using downloads = await startDownloads(context, { stallMs });
  const { metadata, contacts } = await open(downloads.library, torrent);
  const { infoHash } = metadata;
  const files = metadata.files.filter(({ length }) => length > 0).map(baseName).filter(subjectOf);
  if (files.length === 0) {
    throw new NoDataError(
      "the torrent holds no file named like RC_2024-01.zst, RS_2024-01.zst, NAME_comments.zst or NAME_submissions.zst",
    );
  }
  const earlier = await saveEntries(context.settings.directories, "added", [{ infoHash, ...contacts, files }]);
  const state = earlier.some((entry) => entry.infoHash === infoHash) ? "known" : "added";

  const subjects = files.map((name) => subjectOf(name)!);
  const months = [...new Set(subjects.flatMap(({ month }) => month ?? []))].sort();
  const subreddits = new Set(subjects.flatMap(({ subreddit }) => subreddit?.toLowerCase() ?? []));
  if (subreddits.size) log.info`subreddits that \`arctic sub\` now takes from this torrent: ${subreddits.size}`;
  await report.print((months.length ? months : [null]).map((month) => ({ month, info_hash: infoHash, state })));
}
