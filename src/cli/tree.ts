// The global flags, and the groups of commands in tree/. Parsing ends in an invocation of plain values, and loads no command's code.

import { Command, type CommandUnknownOpts } from "@commander-js/extra-typings";
import { FORMATS } from "../formats/text/layout.ts";
import { VERSION } from "../runtime/version.ts";
import type { Invocation } from "./commands.ts";
import type { GlobalFlags } from "./settings.ts";
import { addClusterCommands } from "./tree/cluster.ts";
import { addSqlCommands } from "./tree/sql.ts";
import { addDownloadCommands } from "./tree/download.ts";
import { addFetchCommands } from "./tree/fetch.ts";
import { addPublishCommands } from "./tree/publish.ts";
import { addSelectCommands } from "./tree/select.ts";
import { examples } from "./tree/shared.ts";
import { addStoreCommands } from "./tree/store.ts";
import { commaList, count, duration, engineName, MAX_WORKERS, oneOf } from "./values.ts";

const COMMAND_GROUPS = [
  addStoreCommands,
  addDownloadCommands,
  addFetchCommands,
  addSelectCommands,
  addPublishCommands,
  addSqlCommands,
  addClusterCommands,
];

export function buildTree(invoke: (invocation: Invocation, flags: GlobalFlags) => void): CommandUnknownOpts {
  const arctic = new Command("arctic")
    .description("Download, convert, query and publish the public Reddit archive.")
    .configureHelp({ showGlobalOptions: true })
    .exitOverride()
    .option(
      "-o, --output <format>",
      `${FORMATS.join(", ")}, or auto (default): table on a terminal, else jsonl`,
      oneOf([...FORMATS, "auto"]),
    )
    .option("--fields <names>", "print only these fields, in this order", commaList)
    .option("--template <text>", "print each row as text, such as '{{.author}}: {{.body}}'")
    .option("--no-header", "leave out the line of field names")
    .option("--verbatim", "keep control characters and spreadsheet formulas in text")
    .option("--bom", "mark csv and tsv as UTF-8, for Excel")
    .option("--color <when>", "auto, always or never", oneOf(["auto", "always", "never"] as const), "auto" as const)
    .option("-n, --limit <rows>", "print at most this many rows (0: all)", count(0))
    .option("-q, --quiet", "no progress and no notes")
    .option("-v, --verbose", "more detail, and stack traces (ARCTIC_VERBOSE)")
    .option(
      "-j, --workers <count>",
      "downloads, conversions and API requests at once (0: by hardware)",
      count(0, MAX_WORKERS),
    )
    .option("--data-dir <dir>", "the store (ARCTIC_DATA_DIR; default: ~/.local/share/arctic)")
    .option("--raw-dir <dir>", "downloaded dumps (ARCTIC_RAW_DIR; default: raw/ in the store)")
    .option("--work-dir <dir>", "monthly shards and scratch (ARCTIC_WORK_DIR; default: work/ in the store)")
    .option("--repo-root <dir>", "shards that wait for upload (ARCTIC_REPO_ROOT; default: publishing/ in --work-dir)")
    .option("--engine <name>", "native or duckdb (ARCTIC_ENGINE; default: native)", engineName)
    .option("--chunk-lines <rows>", "rows in a shard (ARCTIC_CHUNK_LINES; default: 500000)", count(1))
    .option("--timeout <time>", "how long a request may take (default: 60s)", duration)
    .option("--user-agent <text>", "how arctic names itself to services")
    .version(VERSION, "--version", "print the version")
    .addHelpText("after", examples("arctic process RC_2024-01.zst", "arctic stats --by subreddit -n 20"));
  const run = (invocation: Invocation): void => invoke(invocation, arctic.opts());

  for (const add of COMMAND_GROUPS) add(arctic as unknown as Command, run);
  return arctic;
}
