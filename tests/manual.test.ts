import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { commandReference } from "../scripts/command-reference.ts";
import { permissionFlags, ROOT } from "../scripts/launch.ts";
import { buildTree } from "../src/cli/tree.ts";
import { BOTS } from "../src/engine/select/bots.ts";
import { ApiServer, comments } from "./support/api-server.ts";
import { HubServer } from "./support/hub-server.ts";
import { dumpPath, hubRows, ledger } from "./support/publishing.ts";
import { execute, jsonl, parseJsonl, PYTHON, test, zstd } from "./support/sandbox.ts";
import { NEEDS_ARIA2, seed, serveFiles } from "./support/swarm.ts";

const read = (path) => Deno.readTextFileSync(join(ROOT, path));
const PAGES = [
  "README.md",
  ...[...Deno.readDirSync(join(ROOT, "docs"))].filter(({ isFile }) => isFile).map(({ name }) => `docs/${name}`),
];
const shellBlocks = (page) => Array.from(read(page).matchAll(/```sh\n(.*?)```/gs), ([, block]) => block);

Deno.test("the command reference, the bots and the permission list are current", () => {
  assert.deepEqual(/leaves out (AutoModerator[^.]*)/.exec(read("docs/selecting.md"))[1].split(/,\s|\sand\s/), BOTS);
  assert.equal(read("docs/commands.md"), commandReference(), "run: deno task reference");
  for (const flag of permissionFlags("arctic").slice(1)) {
    assert.ok(read("docs/installing.md").replaceAll("'", "").includes(flag), flag);
  }
});

Deno.test("every link in the manual leads to a file, and the README to every page", () => {
  for (const page of PAGES) {
    for (const [, target] of read(page).matchAll(/\]\((?!https?:)([^)#]+)/g)) {
      assert.ok(Deno.statSync(join(ROOT, page, "..", target)));
    }
    assert.ok(page === "README.md" || read("README.md").includes(`(${page})`), page);
  }
});

Deno.test("every example in the manual and in --help is a valid command line", () => {
  const helps = (command) => {
    let text = "";
    command.configureOutput({ writeOut: (part) => text += part }).outputHelp();
    return [text.split("Examples:")[1] ?? "", ...command.commands.flatMap(helps)];
  };
  const lines = [...PAGES.flatMap(shellBlocks), ...helps(buildTree(() => {}))].join("\n").replaceAll("\\\n", "");
  const examples = Array.from(
    lines.matchAll(/(?:^\s*|\| |until )arctic ((?:'[^']*'|"[^"]*"|[^\n|>;#'"])+)/gm),
    ([, line]) => line,
  );
  assert.ok(examples.length > 50);
  for (const example of examples) {
    let invoked = false;
    const words = example.match(/'[^']*'|"[^"]*"|\S+/g).map((word) => word.replace(/^['"]|['"]$/g, ""));
    assert.doesNotThrow(() => buildTree(() => invoked = true).parse(words, { from: "user" }), example);
    assert.ok(invoked, example);
  }
});

test("the recipes run, one after the other", async (box) => {
  const JANUARY = 1_704_067_200;
  const where = { subreddit: "AskHistorians", link_id: "t3_p", parent_id: "t3_p" };
  const january = [
    ...comments(20, JANUARY, 60, { ...where, body: "Plague, 疫病 😷" }),
    ...comments(1, JANUARY + 9, 1, { ...where, author: "some_user" }),
  ];
  const dumps = {
    [dumpPath("comments", "2024-01")]: [...january, ...comments(5, JANUARY + 7)],
    [dumpPath("comments", "2024-02")]: comments(2, JANUARY + 3e6, 1, where),
    [dumpPath("submissions", "2024-01")]: [{
      id: "p",
      title: "A question",
      author: "asker",
      subreddit: "AskHistorians",
      created_utc: JANUARY,
    }],
    [dumpPath("submissions", "2024-02")]: [{ id: "q", title: "Another", subreddit: "history" }],
  };
  await using swarm = await seed(
    box,
    Object.fromEntries(Object.entries(dumps).map(([path, records]) => [path, zstd(jsonl(records))])),
  );
  await using hub = await HubServer.start(box);
  await using site = serveFiles({
    "*": `| Release | zst |\n| --- | --- |\n| 2026-11 | [link](https://academictorrents.com/details/${
      "a".repeat(40)
    }) |\n`,
  });
  using api = await ApiServer.start(box);
  api.records.comments = january;
  await box.ok("catalog add", [swarm.torrent]);

  const script = `arctic() { ${box.launcher.join(" ")} "$@"; }\n${shellBlocks("docs/recipes.md").join("\n")}`;
  const { code, stderr } = await execute(["bash", "-exc", script], {
    cwd: box.dir,
    clearEnv: true,
    env: { ...box.env, ARCTIC_CATALOG_URL: site.url },
  });
  assert.equal(code, 0, stderr);
  const table = (name) => parse(box.read(name), { bom: true, columns: true });
  assert.deepEqual([table("comments.csv").length, table("comments.csv")[0].body, table("study.csv").length], [
    21,
    "Plague, 疫病 😷",
    24,
  ]);
  assert.match(box.read("sample.jsonl"), /"author":"anon_/);
  assert.deepEqual(table("trend.csv").map((row) => Object.values(row).slice(0, 4).join()), [
    "2024-01,plague,20,21",
    "2024-01,black death,0,21",
    "2024-02,black death,0,2",
    "2024-02,plague,0,2",
  ]);
  assert.match(box.read("trend.svg"), /<svg.*black death/s);
  const [annotated] = (await box.ok("query corpus --fields submission_title,parent_text")).rows;
  assert.deepEqual(annotated, { submission_title: "A question", parent_text: "A question" });
  assert.deepEqual(parseJsonl(box.read("elsewhere.jsonl")), [{ subreddit: "Test", records: 5 }]);
  const counts = ["top", "authors", "each"].map((name) => parseJsonl(box.read(`${name}.jsonl`)).length);
  assert.deepEqual(counts, [1, 3, 26]);
  if (PYTHON) {
    const script = `import networkx, pandas
print(sorted(networkx.from_pandas_edgelist(pandas.read_csv("edges.csv"), edge_attr=True, create_using=networkx.DiGraph).edges(data="weight")))`;
    const { stdout } = await execute([PYTHON, "-c", script], { cwd: box.dir });
    assert.equal(stdout, "[('Someone', 'asker', 20), ('some_user', 'asker', 1)]\n");
  }
  assert.equal(ledger(hub).length, 4);
  assert.equal((await hubRows(hub, "comments", "2024-01")).length, 25);
}, NEEDS_ARIA2);

Deno.test("a folder imports only from those above it in the architecture's table", () => {
  const order = Array.from(
    read("docs/architecture.md").matchAll(/`src\/(\w+)\/`(?=.*\|.*\|$)/gm),
    ([, folder]) => folder,
  );
  for (const path of readdirSync(join(ROOT, "src"), { recursive: true }).filter((path) => /\/.*\.ts$/.test(path))) {
    for (const [, target] of read(`src/${path}`).matchAll(/(?:from |import\()"(\.[^"]+)"/g)) {
      const [from, to] = [path, join(path, "..", target)].map((file) => file.split("/")[0]);
      assert.ok(order.includes(from) && order.indexOf(to) <= order.indexOf(from), `${path} imports ${target}`);
    }
  }
});
