import { RECORD_TYPES } from "../../records/schema.ts";
import { oneOf } from "../values.ts";
import { type AddCommands, examples, indexOption, typeOption, withSourceFieldsOption } from "./shared.ts";

export const addStoreCommands: AddCommands = (arctic, run) => {
  arctic.command("process")
    .summary("convert dumps to Parquet")
    .description("Convert dumps (.zst, .gz, .bz2, .xz or plain JSON lines) to Parquet, into the store or a folder.")
    .argument("<inputs...>", "files, folders, or - for standard input")
    .option("--out <dir>", "write DIR/<input's name>/000.parquet and so on, not into the store")
    .addOption(typeOption("comments or submissions, where the name does not say; both, for files that mix them"))
    .addOption(withSourceFieldsOption())
    .addOption(indexOption())
    .option(
      "--force",
      "convert again with only these --with and --index, and replace a larger import of the same source",
    )
    .addHelpText(
      "after",
      examples(
        "arctic process RC_2024-01.zst RS_2024-01.zst",
        "arctic process dumps/ --out parquet/ --with permalink,edited",
        "cat export.jsonl | arctic process - --type comments --out parquet/",
      ),
    )
    .action((inputs, { out, kind, with: extras = [], index: indexes = false, force = false }) =>
      run({ name: "process", args: { inputs, out, types: kind, extras, indexes, force } })
    );

  arctic.command("index")
    .summary("lay out the store for look-ups")
    .description(
      "Order each unit by subreddit, and list where its authors, threads, ids and words are. " +
        "The same queries then give the same records, sooner.",
    )
    .argument(
      "[scopes...]",
      "months, r/NAME, u/NAME, a file's name or a folder of shards; without any, the whole store",
    )
    .addOption(typeOption("comments, submissions or both (default)"))
    .addHelpText("after", examples("arctic index", "arctic index 2024-01..2024-06 --type comments"))
    .action((scopes, { kind: types = [...RECORD_TYPES] }) => run({ name: "index", args: { scopes, types } }));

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

  arctic.command("check")
    .summary("look for damage in the store")
    .description(
      "Compare the manifests with the shards, their indexes and the inventory, and name the remedy of each problem.",
    )
    .option("--deep", "also hash every shard and decode every dump")
    .option("--repair", "first clear what interrupted runs left, and make outdated shards and damaged indexes again")
    .addHelpText("after", examples("arctic check", "arctic check --deep --repair"))
    .action(({ deep = false, repair = false }) => run({ name: "check", args: { deep, repair } }));

  arctic.command("info")
    .description("show the hardware budget and the directories in use")
    .addHelpText("after", examples("arctic info --fields cpus,ram_available_gb,sequential"))
    .action(() => run({ name: "info", args: {} }));

  arctic.command("version")
    .description("print the version, commit and build date")
    .addHelpText("after", examples("arctic version --template '{{.version}}'"))
    .action(() => run({ name: "version", args: {} }));
};
