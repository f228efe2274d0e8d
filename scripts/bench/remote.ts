// What a question costs when the dataset stays on the Hub. The loopback Hub counts, and adds 50 ms to each request.

import { join } from "node:path";
import { HubServer } from "../../tests/support/hub-server.ts";
import { arctic, cost, printHeader, printRow, quote, race, SCRATCH, shell, storeOf } from "./harness.ts";
import { chooseSought, indexedCopy, lookUpsOf, ROWS, shardsOf } from "./index.ts";

const REPO = "tester/arctic";
const LATENCY_MS = 50;

async function askDataset(
  kind: string,
  store: string,
  flags: string,
  questions: Record<string, string>,
): Promise<void> {
  await using hub = await HubServer.start();
  const onHub = `HF_ENDPOINT=${hub.url} HF_TOKEN=${hub.token}`;
  const lab = quote(join(SCRATCH, "lab"));
  const publishing = arctic(`publish 2025-01 --type comments --commit --force ${flags} --data-dir ${lab}`);
  await shell(`rm -rf ${lab}; mkdir -p ${lab}; cp -al ${quote(store)}/work ${lab}; ${onHub} ${publishing}`);
  const monthBytes = Number(hub.text(REPO, "stats.csv").split("\n")[1].split(",")[5]);
  hub.latencyMs = LATENCY_MS;
  for (const [label, question] of Object.entries(questions)) {
    const [command, ...rules] = question.split(" ");
    const asked = `${rules.join(" ")} --kind comments --after 2025-01 --before 2025-02`;
    const { remote } = await race({
      remote: `${onHub} ${arctic(`${command} hf://datasets/${REPO} ${asked} --data-dir .`)}`,
      local: arctic(`${command} ${asked} --data-dir ${quote(store)}`),
    }, { warmGb: 0, beforeRound: () => Promise.resolve(hub.requests.length = 0) });
    await shell(`cd ${quote(SCRATCH)}; cmp <(sort remote/stdout) <(sort local/stdout)`);
    const bytes = hub.requests.reduce((sum, { sent }) => sum + sent, 0);
    printRow(kind, label, `${(100 * bytes / monthBytes).toFixed(2)}%`, hub.requests.length, cost(remote));
  }
}

export async function remote(): Promise<void> {
  const plain = await storeOf(ROWS);
  const lookUps = Object.entries(lookUpsOf(await chooseSought(shardsOf(plain))));
  const queries = Object.fromEntries(lookUps.map(([label, [flags]]) => [label, `query ${flags}`]));
  printHeader("Dataset", "Question", "Of the month's bytes", "Requests", "Time, memory");
  await askDataset("indexed", await indexedCopy(plain), "--index", queries);
  await askDataset("plain", plain, "", {
    "`count --by subreddit`": "count --by subreddit",
    "a subreddit": queries["a subreddit"],
    "a word": queries["a word"],
  });
}
