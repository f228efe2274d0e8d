import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { knownRecords } from "../src/sources/catalog/counts.ts";
import { loadCatalog } from "../src/sources/catalog/catalog.ts";
import { REAL_DATA, test } from "./support/sandbox.ts";
import { makeTorrent, serveFiles } from "./support/swarm.ts";

const BUNDLE = "ba051999301b109eab37d16f027b3f49ade2de13";
const APRIL_2024 = "ad4617a3e9c1f52405197fc088b28a8018e12a7a";
const OCTOBER_2026 = "cad23a4958be1af511a0f85d7cdb6b5ff50ea972";
const hash = (digit) => digit.repeat(40);
const link = (infoHash) => `[Academic Torrents](https://academictorrents.com/details/${infoHash})`;
const catalogOf = (box) => loadCatalog({ data: box.path("data") });
const hashesFor = (catalog, month) => catalog.monthSources("comments", month).map(({ infoHash }) => infoHash);

test("the built-in catalog needs no network, and prefers a month's own torrent", async (box) => {
  const { rows } = await box.ok("catalog");
  assert.deepEqual(rows[0], { month: "2005-06", in_bundle: true, comments_bytes: null, submissions_bytes: null });
  assert.deepEqual([rows.length, rows.at(-1).month], [257, "2026-10"]);
  assert.equal(rows.findLast((row) => row.in_bundle).month, "2024-12");
  const catalog = await catalogOf(box);
  assert.deepEqual(hashesFor(catalog, "2024-04"), [APRIL_2024, BUNDLE]);
  assert.deepEqual([catalog.has("comments", "2005-11"), catalog.has("submissions", "2005-11")], [false, true]);
  assert.deepEqual([knownRecords("comments", "2005-12"), knownRecords("comments", "2015-08")], [1075, undefined]);
});

test("refresh learns new months and withdrawals, and a bad reply changes nothing", async (box) => {
  const page = [
    "| months | zst | zst_blocks |",
    "|---|---|---|",
    `| ~~2005 - 2023-09~~ | ~~${link(hash("1"))}~~ | - |`,
    `| 2023-04 - 2023-09 | - | ${link(hash("2"))} |`,
    `| 2005-06 - 2024-12 | ${link(BUNDLE)}<br>~~${link(hash("3"))}~~ removed on request | |`,
    `| 2024-04 | ~~${link(APRIL_2024)}~~ | discontinued |`,
    `| ~~2026-10~~ | ${link(OCTOBER_2026)} | |`,
    `| 2026-11 \\* | ${link(hash("4"))}<br>a note | ${link(hash("5"))} |`,
    "",
    "### Other",
    "| Release | link |",
    "|---|---|",
    `| 2005-06 - 2027-12 | ${link(hash("6"))} |`,
  ].join("\r\n");
  await using site = serveFiles({ "*": page });
  box.env.ARCTIC_CATALOG_URL = site.url;
  assert.deepEqual((await box.ok("catalog refresh")).rows, [
    { month: "2024-04", info_hash: APRIL_2024, state: "withdrawn" },
    { month: "2026-10", info_hash: OCTOBER_2026, state: "withdrawn" },
    { month: "2026-11", info_hash: hash("4"), state: "new" },
  ]);
  assert.deepEqual((await box.ok("catalog refresh")).rows, []);

  const saved = box.read("data/catalog/listed.json");
  for (const [reply, code] of [["<html>a | b</html>", 1], [page.slice(page.indexOf("###")), 1], [500, 1], [429, 5]]) {
    site.routes["*"] = reply;
    await box.exits(code, "catalog refresh");
  }
  assert.equal(box.read("data/catalog/listed.json"), saved);
  const catalog = await catalogOf(box);
  assert.equal(catalog.last, "2026-11");
  assert.deepEqual(
    ["2023-05", "2024-04", "2026-09", "2026-10"].map((month) => hashesFor(catalog, month).length),
    [1, 1, 1, 0],
  );
  await box.exits(3, "pull 2026-10");
});

test("add registers months and subreddits ahead of the built-in torrents", async (box) => {
  const months = makeTorrent({ "x/RC_2024-04.zst": "four", "RS_2031-01.zst": "january", "notes.txt": "n" });
  const communities = makeTorrent({ "subreddits24/AskFoo_comments.zst": "c", "top_posts_submissions.zst": "s" });
  await using site = serveFiles({ "/c.torrent": communities.bytes, "/no.torrent": 403 });
  assert.deepEqual(
    (await box.ok("catalog add", box.write("m.torrent", months.bytes))).rows,
    ["2024-04", "2031-01"].map((month) => ({ month, info_hash: months.infoHash, state: "added" })),
  );
  await box.ok("catalog add", `${site.url}/c.torrent`);
  const catalog = await catalogOf(box);
  assert.deepEqual(hashesFor(catalog, "2024-04"), [months.infoHash, APRIL_2024, BUNDLE]);
  assert.deepEqual([catalog.has("submissions", "2031-01"), catalog.has("comments", "2031-01")], [true, false]);
  assert.ok(catalog.hasSubreddit("askfoo", "comments") && catalog.hasSubreddit("TOP_posts", "submissions"));
  assert.ok(!catalog.hasSubreddit("askfoo", "submissions"));

  await Promise.all([
    box.exits(5, "catalog add", `${site.url}/no.torrent`),
    box.exits(1, "catalog add missing.torrent"),
    box.exits(1, "catalog add", box.write("page.torrent", "<html>")),
    box.exits(2, "catalog add magnet:?dn=nothing"),
    box.exits(3, "catalog add", box.write("film.torrent", makeTorrent({ "film.mkv": "f" }).bytes)),
  ]);
});

test("the info hash is that of the file's own bytes, even with keys out of order", async (box) => {
  const info = `d4:name14:RC_2031-01.zst6:lengthi1e12:piece lengthi16384e6:pieces20:${"x".repeat(20)}e`;
  const { rows } = await box.ok("catalog add", box.write("odd.torrent", `d7:comment2:hi4:info${info}e`));
  assert.equal(rows[0].info_hash, createHash("sha1").update(info).digest("hex"));
});

test("--sizes reads the real bundle's metadata once", async (box) => {
  const bundle = Deno.readFileSync(join(REAL_DATA, "bundle-2005-06_2024-12.torrent"));
  await using site = serveFiles({ [`/${BUNDLE}.torrent`]: bundle });
  box.env.ARCTIC_TORRENT_URL = site.url;
  const { rows } = await box.ok("catalog --sizes -n 7");
  assert.equal(rows[0].comments_bytes, null);
  assert.equal(rows[6].comments_bytes, Deno.statSync(join(REAL_DATA, "RC_2005-12.zst")).size);

  // The monthly torrents answer 404: those in the bundle take its sizes, and the later ones have none.
  const all = await box.exits(4, "catalog --sizes");
  const total = all.rows.reduce((sum, row) => sum + row.comments_bytes + row.submissions_bytes, 0);
  assert.equal(total, 3_124_743_990_853);
  assert.equal(site.requests.filter((path) => path.includes(BUNDLE)).length, 1);
}, { ignore: !REAL_DATA });
