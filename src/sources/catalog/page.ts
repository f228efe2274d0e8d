// Reads the table of monthly dumps in Arctic Shift's download_links.md.

import { isMonth } from "../../records/months.ts";
import type { Listing } from "./files.ts";

const MONTHS = /^[\s~*_]*(\d{4})(-\d\d)?(?![\d-])(?:\s*(?:-|–|to)\s*(\d{4})(-\d\d)?(?![\d-]))?/;
/** A strikethrough mark (`~~`), which may close a link's label; the end of a link; or the info hash in a link. */
const MARK = /(~~)(\]\()?|\)|academictorrents\.com\/details\/([0-9a-f]{40})(?![0-9a-f])/gi;
/** No dump is this late, and a typo on the page must not add thousands of months. */
const MAX_YEAR = "2099";

const cellsOf = (row: string): string[] => row.trim().replace(/^\|/, "").split(/(?<!\\)\|/);
const isStruckAt = (text: string, position: number): boolean => text.slice(0, position).split("~~").length % 2 === 0;

function* linksIn(cell: string): Generator<{ infoHash: string; isStruck: boolean }> {
  let isInStrikethrough = false;
  let isLabelStruck = false;
  for (const [, tildes, labelEnd, infoHash] of cell.matchAll(MARK)) {
    if (infoHash) {
      yield { infoHash: infoHash.toLowerCase(), isStruck: isInStrikethrough || isLabelStruck };
    } else if (tildes) {
      isInStrikethrough = !isInStrikethrough;
      if (labelEnd !== undefined) isLabelStruck = true;
    } else {
      isLabelStruck = false;
    }
  }
}

function listingsIn(cells: string[], column: number): Listing[] {
  const [matched, year, month, lastYear = year, ending] = MONTHS.exec(cells[0]) ?? [];
  if (!matched) return [];
  const isRange = matched.match(/\d{4}/g)!.length > 1;
  const lastMonth = isRange ? ending : month;
  const first = year + (month ?? "-01");
  const last = lastYear + (lastMonth ?? "-12");
  if (!isMonth(first) || !isMonth(last) || first > last || lastYear > MAX_YEAR) return [];
  const isRowStruck = isStruckAt(cells[0], cells[0].indexOf(year));
  return Array.from(linksIn(cells[column] ?? ""), ({ infoHash, isStruck }) => ({
    infoHash,
    first,
    last,
    withdrawn: isRowStruck || isStruck,
  }));
}

/** Empty when the page has no such table. Tables after it hold other things. */
export function parseCatalogPage(markdown: string): Listing[] {
  const [monthly] = markdown.split(/^#+\s*Other\b/im);
  for (const [table] of monthly.replaceAll("\r", "").matchAll(/(?:^.*\|.*$\n?)+/gm)) {
    const [header, ...rows] = table.trim().split("\n").map(cellsOf);
    const column = header.findIndex((cell) => /zst(?!\\?_blocks)/i.test(cell));
    const listings = rows.flatMap((cells) => listingsIn(cells, Math.max(1, column)));
    // Of two mentions of a torrent, the withdrawal counts.
    const mentions = Map.groupBy(listings, ({ infoHash }) => infoHash).values();
    if (listings.length) return Array.from(mentions, (same) => same.find(({ withdrawn }) => withdrawn) ?? same[0]);
  }
  return [];
}
