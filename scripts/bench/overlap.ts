// What it costs to give each record once when units overlap.

import { join } from "node:path";
import { arctic, cost, printHeader, printRow, quote, race, ratio, shell } from "./harness.ts";
import { NARROW_DIR, narrowDump, narrowMonth, storeFlag } from "./narrow.ts";

/** Which of the month's records a newer file holds again. */
const SHARES = { "a hundredth": "n % 100 = 0", "half": "n % 2 = 0", "all": "true" };

export async function overlap(): Promise<void> {
  printHeader("Comments", "Held twice", "Without", "First `query`", "Of that", "Later ones", "Of that");
  for (const rows of [6_000_000, 60_000_000]) {
    const month = await narrowMonth(rows);
    const alone = await storeFlag(`${rows}/alone`, [month]);
    for (const [share, where] of Object.entries(SHARES)) {
      const name = `${rows}/${share.replace(" ", "-")}`;
      const both = await storeFlag(name, [month, await narrowDump(`${name}_comments.zst`, { rows, where })]);
      const counted = (store: string): string => `[ $(${arctic(`query ${store}`)} | wc -l) = ${rows} ]`;
      // Which rows are superseded is kept in the index, so the first query is the one after the index is rebuilt.
      const forgetMasks = (): Promise<string> =>
        shell(`rm ${quote(join(NARROW_DIR, name))}/index.db*; ${arctic(`query -n 1 ${both}`)}`);
      const { without, first, later } = await race(
        { without: counted(alone), first: counted(both), later: counted(both) },
        { rounds: rows > 6_000_000 ? 1 : undefined, warmGb: 1, beforeRound: forgetMasks },
      );
      const againstWithout = [first, later].flatMap((timing) => [cost(timing), ratio(timing.seconds, without.seconds)]);
      printRow(rows.toLocaleString("en"), share, cost(without), ...againstWithout);
    }
  }
}
