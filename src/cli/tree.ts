// Every command and flag. Parsing ends in an invocation of plain values, and loads no command's code.

import { Command, type CommandUnknownOpts, Option } from "@commander-js/extra-typings";
import { parseExtras, type RecordType } from "../records/schema.ts";
import { FORMATS } from "../render/layout.ts";
import { VERSION } from "../runtime/version.ts";
import type { Invocation } from "./commands.ts";
import type { GlobalFlags } from "./settings.ts";
import { commaList, count, duration, engineName, oneOf, recordTypes } from "./values.ts";

const MAX_WORKERS = 64;

function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

function typeOption(description: string): Option<"--type, --kind <type>", undefined, undefined, RecordType[]> {
  return new Option("--type, --kind <type>", description).argParser(recordTypes);
}

function withOption(): Option<"--with <fields>", undefined, undefined, string[]> {
  return new Option(
    "--with <fields>",
    'more source fields as columns, such as permalink,edited; "raw" is the whole line',
  )
    .argParser((text, earlier?: string[]) => parseExtras(commaList(text, earlier)));
}

export function buildTree(invoke: (invocation: Invocation, flags: GlobalFlags) => void): CommandUnknownOpts {
  const arctic = new Command("arctic")
    .description("Download, convert, query and publish the public Reddit archive.")
    .configureHelp({ showGlobalOptions: true })
    .exitOverride()
    .option("-o, --output <format>", `${FORMATS.join(", ")} (default: table on a terminal, else jsonl)`, oneOf(FORMATS))
    .option("--fields <names>", "print only these fields, in this order", commaList)
    .option("--template <text>", "print each row as text, such as '{{.author}}: {{.body}}'")
    .option("--no-header", "leave out the line of field names")
    .option("--verbatim", "keep control characters and spreadsheet formulas in text")
    .option("--bom", "mark csv and tsv as UTF-8, for Excel")
    .option("--color <when>", "auto, always or never", oneOf(["auto", "always", "never"] as const), "auto" as const)
    .option("-n, --limit <rows>", "print at most this many rows (0: all)", count(0))
    .option("-q, --quiet", "no progress and no notes")
    .option("-v, --verbose", "more detail, and stack traces")
    .option(
      "-j, --workers <count>",
      "downloads, conversions and API requests at once (0: by hardware)",
      count(0, MAX_WORKERS),
    )
    .option("--data-dir <dir>", "the store (ARCTIC_DATA_DIR; default: ~/.local/share/arctic)")
    .option("--raw-dir <dir>", "downloaded dumps (ARCTIC_RAW_DIR; default: raw/ in the store)")
    .option("--work-dir <dir>", "monthly shards and scratch (ARCTIC_WORK_DIR; default: work/ in the store)")
    .option("--engine <name>", "native or duckdb (ARCTIC_ENGINE; default: native)", engineName)
    .option("--chunk-lines <rows>", "rows in a shard (ARCTIC_CHUNK_LINES; default: 500000)", count(1))
    .option("--timeout <time>", "how long a request may take (default: 60s)", duration)
    .option("--user-agent <text>", "how arctic names itself to services")
    .version(VERSION, "--version", "print the version")
    .addHelpText("after", examples("arctic process RC_2024-01.zst", "arctic stats --by subreddit -n 20"));
  const run = (invocation: Invocation): void => invoke(invocation, arctic.opts());

  arctic.command("process")
    .summary("convert dumps to Parquet")
    .description("Convert dumps (.zst, .gz, .bz2, .xz or plain JSON lines) to Parquet, into the store or a folder.")
    .argument("<inputs...>", "files, folders, or - for standard input")
    .option("--out <dir>", "write DIR/<input's name>/000.parquet and so on, not into the store")
    .addOption(typeOption("comments or submissions, where the name does not say"))
    .addOption(withOption())
    .option("--force", "convert again, and replace a larger import of the same name")
    .addHelpText(
      "after",
      examples(
        "arctic process RC_2024-01.zst RS_2024-01.zst",
        "arctic process dumps/ --out parquet/ --with permalink,edited",
        "cat export.jsonl | arctic process - --type comments --out parquet/",
      ),
    )
    .action((inputs, { out, kind, with: extras = [], force = false }) =>
      run({ name: "process", args: { inputs, out, type: kind?.length === 1 ? kind[0] : undefined, extras, force } })
    );

  arctic.command("stats")
    .description("count what the store holds")
    .option(
      "--by <group>",
      "month, type or subreddit",
      oneOf(["month", "type", "subreddit"] as const),
      "month" as const,
    )
    .addHelpText("after", examples("arctic stats", "arctic stats --by subreddit -n 20"))
    .action(({ by }) => run({ name: "stats", args: { by } }));

  arctic.command("info")
    .description("show the hardware budget and the directories in use")
    .addHelpText("after", examples("arctic info --fields cpus,ram_available_gb,sequential"))
    .action(() => run({ name: "info", args: {} }));

  arctic.command("version")
    .description("print the version, commit and build date")
    .addHelpText("after", examples("arctic version --template '{{.version}}'"))
    .action(() => run({ name: "version", args: {} }));

  return arctic;
}
