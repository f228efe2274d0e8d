import { log } from "../../runtime/log.ts";
import { type Listing, saveEntries } from "../../sources/catalog/files.ts";
import { parseCatalogPage } from "../../sources/catalog/page.ts";
import { withBuiltIn } from "../../sources/catalog/catalog.ts";
import { fetchBytes } from "../../sources/torrent/http.ts";
import type { Context } from "../context.ts";

/** The withdrawal of a torrent that was not in use is no change. */
function changeOf(now: Listing, before?: Listing): "new" | "withdrawn" | undefined {
  const wasLive = before !== undefined && !before.withdrawn;
  return now.withdrawn ? wasLive ? "withdrawn" : undefined : wasLive ? undefined : "new";
}

export async function run(context: Context): Promise<void> {
  await using report = context.report({ month: "text", info_hash: "text", state: "text" });
  const { settings } = context;
  const { catalogUrl } = settings.services;
  const listings = parseCatalogPage(new TextDecoder().decode(await fetchBytes(catalogUrl, settings)));
  if (listings.length === 0) throw new Error(`${catalogUrl} holds no table of monthly dumps; the catalog is unchanged`);

  const before = withBuiltIn(await saveEntries(settings.directories, "listed", listings));
  const changes = listings.map((listing) => ({
    month: listing.first === listing.last ? listing.first : `${listing.first}..${listing.last}`,
    info_hash: listing.infoHash,
    state: changeOf(listing, before.find(({ infoHash }) => infoHash === listing.infoHash)),
  })).filter(({ state }) => state);
  if (changes.length === 0) log.info`the catalog is up to date`;
  await report.print(changes);
}
