// Jobs whose time and memory could grow faster than their input, each at a usual size and at ten times that.

import { join, relative } from "node:path";
import { ApiServer } from "../../tests/support/api-server.ts";
import { removeTree } from "../../src/runtime/files.ts";
import { arctic, cost, dumpOf, printHeader, printRow, quote, race, ratio, seconds, shell } from "./harness.ts";
import { madeOnce, NARROW_DIR, narrowDump, narrowMonth, narrowQuery, printed, storeFlag } from "./narrow.ts";

interface Job {
  label: string;
  size: number;
  /** Makes the input, and gives the script to time. */
  prepare(size: number): Promise<string>;
}

const printsLines = (args: string, lines: number): string => `[ $(${arctic(args)} | wc -l) = ${lines} ]`;

/** A folder of files of equal size, cut from the lines that `script` prints. */
function splitInto(name: string, script: string, rowsEach: number): Promise<string> {
  const split = (path: string): string => `split -d -a 5 -l ${rowsEach} --additional-suffix .json - ${path}/part-`;
  return madeOnce(`${name}/comments`, (path) => `mkdir ${path}; ${script} | ${split(path)}`);
}

function smallFiles(files: number, rowsEach: number): Promise<string> {
  return splitInto(`${files}x${rowsEach}`, printed(narrowQuery({ rows: files * rowsEach })), rowsEach);
}

const FIRST_FETCHED = 1_200_000_000;
const FETCHED_GAP_SECONDS = 20;
const PAGE_RECORDS = 20_000;

/** Answers as if the subreddit had `count()` comments, which are made as they are asked for. */
function serveComments(api: ApiServer, count: () => number): void {
  api.fault = (_number: number, { after, before, sort }: Record<string, string>): object => {
    const first = Math.max(0, Math.floor((Number(after) - FIRST_FETCHED) / FETCHED_GAP_SECONDS) + 1);
    const end = Math.min(count(), Math.ceil((Number(before) - FIRST_FETCHED) / FETCHED_GAP_SECONDS));
    const data = Array.from({ length: Math.min(PAGE_RECORDS, Math.max(0, end - first)) }, (_, place) => {
      const number = sort === "asc" ? first + place : end - 1 - place;
      const time = FIRST_FETCHED + number * FETCHED_GAP_SECONDS;
      return { id: (36 ** 6 + number).toString(36), subreddit: "large", body: `comment ${number}`, created_utc: time };
    });
    return { status: 200, body: JSON.stringify({ data }) };
  };
}

function subUpdate(api: ApiServer): Job["prepare"] {
  let served = 0;
  serveComments(api, () => served);
  const sub = (store: string): string =>
    `ARCTIC_API_URL=${api.url} ${arctic(`sub large --api --kind comments -j 50 --data-dir ${store}`)}`;
  return async (rows) => {
    served = rows;
    const held = await madeOnce(`${rows}/fetched`, sub);
    const copy = quote(join(NARROW_DIR, "updated"));
    await shell(`rm -rf ${copy}; cp -a ${quote(held)} ${copy}; sync`);
    served++;
    return `${sub(copy)} | grep -q '"records":${served},'`;
  };
}

const JOBS: Job[] = [{
  label: "`query` of a file's rows, with an unrelated file held",
  size: 2_000_000,
  prepare: async (rows) => {
    const large = await narrowDump(`${rows}/large_comments.zst`, { rows });
    const other = await narrowDump("other_comments.zst", { rows: 100_000_000, where: "n > 99999997" });
    return printsLines(`query ${await storeFlag(`${rows}/unrelated`, [large, other])}`, rows + 2);
  },
}, {
  label: "`query --threads`, discussions",
  size: 2_000_000,
  prepare: async (rows) => {
    const store = await storeFlag(`${rows}/alone`, [await narrowMonth(rows)]);
    return printsLines(`query --contains comment --threads ${store}`, rows);
  },
}, {
  label: "`extract --threads`, discussions",
  size: 2_000_000,
  prepare: async (rows) =>
    printsLines(`extract ${quote(await narrowMonth(rows))} --contains comment --threads --data-dir .`, rows),
}, {
  label: "`query --id`, ids",
  size: 2_000_000,
  prepare: async (rows) => {
    const query = printed(`SELECT 't1_' || id FROM (${narrowQuery({ rows })})`, "FORMAT csv, HEADER false");
    const ids = await madeOnce(`${rows}/ids.txt`, (path) => `${query} | cat >${path}`);
    return printsLines(
      `query --id @${quote(ids)} ${await storeFlag(`${rows}/alone`, [await narrowMonth(rows)])}`,
      rows,
    );
  },
}, {
  label: "`process`, subreddits",
  size: 300_000,
  prepare: async (rows) => {
    const dump = await narrowDump(`${rows}/subreddits_comments.zst`, { rows, subreddit: "'sub' || n" });
    return arctic(`process ${quote(dump)} --data-dir .`);
  },
}, {
  label: "`query -n 1`, file units",
  size: 400,
  prepare: async (files) =>
    printsLines(`query -n 1 ${await storeFlag(`${files}/units`, [await smallFiles(files, 10)])}`, 1),
}, {
  label: "`query` of a DuckDB file, rows in its one row group",
  size: 1_000_000,
  prepare: async (rows) => {
    const write = printed(narrowQuery({ rows }), `FORMAT parquet, ROW_GROUP_SIZE ${rows}`);
    const file = await madeOnce(`${rows}/comments.parquet`, (path) => `${write} | cat >${path}`);
    return printsLines(`query ${quote(file)} --data-dir .`, rows);
  },
}];

export async function growth([only]: string[]): Promise<void> {
  using api = await ApiServer.start();
  const update = { label: "`sub` adding one record, records held", size: 2_000_000, prepare: subUpdate(api) };
  printHeader("Job", "Size", "At that size", "At ten times that");
  for (const { label, size, prepare } of [...JOBS, update].filter(({ label }) => label.includes(only ?? ""))) {
    const costs = [];
    for (const count of [size, 10 * size]) {
      costs.push(cost((await race({ ours: await prepare(count) }, { rounds: 1, warmGb: 1 })).ours));
    }
    printRow(label, size.toLocaleString("en"), ...costs);
  }
}

async function wideFiles(files: number, rowsEach: number): Promise<string> {
  const dump = await dumpOf("comments", "2025-01", files * rowsEach);
  return await splitInto(`wide-${files}x${rowsEach}`, `zstd -qdc --long=31 ${quote(dump)}`, rowsEach);
}

export async function small(): Promise<void> {
  printHeader("In each of 1,000 files", "`process`", "The same rows in one file", "Of that");
  const folders = {
    "100 comments of 2025": await wideFiles(1000, 100),
    "500 comments of 2025": await wideFiles(1000, 500),
    "100 narrow comments": await smallFiles(1000, 100),
    "1,000 narrow comments": await smallFiles(1000, 1000),
  };
  // No round deletes the one before: without a journal, ext4 is then slow to create files for a minute.
  const stores = await Deno.makeTempDir({ dir: NARROW_DIR });
  const freshStore = `--data-dir "$(mktemp -d -p ${quote(stores)})"`;
  for (const [label, folder] of Object.entries(folders)) {
    const files = quote(folder);
    const joined = await madeOnce(`${relative(NARROW_DIR, folder)}.jsonl`, (path) => `cat ${files}/* >${path}`);
    const { many, one } = await race({
      many: printsLines(`process ${files} ${freshStore}`, 1000),
      one: arctic(`process ${quote(joined)} ${freshStore}`),
    }, { warmGb: 1 });
    printRow(label, seconds(many), seconds(one), ratio(many.seconds, one.seconds));
  }
  await removeTree(stores);
}
