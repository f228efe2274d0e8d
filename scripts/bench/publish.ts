import { join } from "node:path";
import { HubServer } from "../../tests/support/hub-server.ts";
import { arctic, dumpOf, printHeader, printRow, quote, race, ratio, seconds } from "./harness.ts";

/** The test Hub runs in this process, on the same cores, and hashes all that it gets. */
export async function publish(): Promise<void> {
  await using hub = await HubServer.start();
  hub.keepContent = false;
  const dump = quote(await dumpOf("comments", "2025-01", 1_500_000));
  const raw = join("raw", "reddit", "comments");
  printHeader("Transfer", "Shards", "`publish --commit`", "`process`", "Of that", "Peak memory");
  for (const [transfer, shardRows] of [["basic", 500_000], ["xet", 500_000], ["basic", 2000]] as const) {
    hub.transfer = transfer;
    const flags = `--data-dir . --chunk-lines ${shardRows}`;
    const { published, processed } = await race({
      published: `mkdir -p ${raw}; ln -s ${dump} ${raw}; HF_ENDPOINT=${hub.url} HF_TOKEN=${hub.token} ` +
        arctic(`publish 2025-01 --type comments --commit --force --repo r$RANDOM$RANDOM ${flags}`),
      processed: arctic(`process ${dump} ${flags}`),
    });
    const share = ratio(published.seconds, processed.seconds);
    printRow(transfer, 1_500_000 / shardRows, seconds(published), seconds(processed), share, `${published.peakMb} MB`);
  }
}
