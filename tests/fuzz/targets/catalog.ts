// A page gives the listings that it was written from. A damaged one gives only sound listings of hashes that it holds.

import assert from "node:assert/strict";
import { parseCatalogPage } from "../../../src/sources/catalog/page.ts";
import { Catalog } from "../../../src/sources/catalog/catalog.ts";
import { mutateText } from "../random.ts";

export const OUTCOMES = ["no table", "listings"];

const link = (infoHash, label = "torrent") => `[${label}](https://academictorrents.com/details/${infoHash})`;
const TOKENS = [
  ..."|\n\r~*_-–#\\()[] 09\u2028",
  "~~",
  "~~](",
  " to ",
  "2024",
  "-13",
  "zst",
  "# Other",
  link("a".repeat(40)),
];

function generate(random) {
  const month = (year) => `${year}-${String(1 + random.below(12)).padStart(2, "0")}`;
  const listings = [];
  const isSwapped = random.oneIn(2);
  const row = (months, wanted, other) =>
    `| ${months} | ${(isSwapped ? [other, wanted] : [wanted, other]).join(" | ")} |`;
  const hash = () => random.bytes(20, 20).toString("hex");
  const rows = random.list(1, 5, () => {
    const year = 2005 + random.below(25);
    const [start, end, dash] = [month(year), month(year + 1), random.pick([" - ", "–", " to "])];
    const [months, first, last] = random.pick([
      [start, start, start],
      [`**${start}** \\*`, start, start],
      [`${year}`, `${year}-01`, `${year}-12`],
      [start + dash + end, start, end],
      [year + dash + end, `${year}-01`, end],
    ]);
    const isRowStruck = random.oneIn(6);
    const links = random.list(0, 3, () => {
      const [infoHash, style] = [hash(), random.below(5)];
      listings.push({ infoHash, first, last, withdrawn: isRowStruck || style < 2 });
      return [`~~${link(infoHash)}~~`, link(infoHash, "~~old~~"), link(infoHash.toUpperCase())][style] ??
        link(infoHash);
    });
    return row(isRowStruck ? `~~${months}~~` : months, links.join("<br>"), link(hash()));
  });
  const header = row("months", "zst", random.pick(["zst_blocks", "zst\\_blocks"]));
  const other = ["", "## Other", "| a | zst |", `| 2020 | ${link(hash())} |`];
  const page = ["# Dumps", "", header, "|-|-|-|", ...rows, ...other].join(random.pick(["\n", "\r\n"]));
  return { page, listings, damaged: mutateText(random, page, TOKENS, random.oneIn(200) ? 20_000 : 40) };
}

function check({ page, listings, damaged }) {
  assert.deepEqual(parseCatalogPage(page), listings);
  const found = parseCatalogPage(damaged);
  const text = damaged.replaceAll("\r", "").toLowerCase();
  for (const { infoHash, first, last } of found) {
    assert.match(`${infoHash} ${first} ${last}`, /^[0-9a-f]{40}( \d{4}-(0[1-9]|1[0-2])){2}$/);
    assert.ok(text.includes(infoHash) && first <= last && last < "2100");
  }
  assert.equal(new Set(found.map(({ infoHash }) => infoHash)).size, found.length);
  const catalog = new Catalog(found.slice(0, 2), []);
  const offered = catalog.monthSources("submissions", catalog.last).map(({ infoHash }) => infoHash);
  assert.ok(!found.some(({ infoHash, withdrawn }) => withdrawn && offered.includes(infoHash)));
  return found.length ? "listings" : "no table";
}

export const prepare = () => ({ generate, check });
