import { InvalidArgumentError } from "@commander-js/extra-typings";
import { RECORD_TYPES } from "../../records/schema.ts";
import { count } from "../values.ts";
import { type AddCommands, examples, indexOption, sliceOption, stallOption, typeOption } from "./shared.ts";

function repoName(text: string): string {
  const name = text.trim().replace(/^(https:\/\/huggingface\.co\/|hf:\/\/)datasets\//, "").replace(/\/$/, "");
  if (!/^(\w[\w.-]*\/)?\w[\w.-]*$/.test(name)) throw new InvalidArgumentError("Give it as owner/name.");
  return name;
}

export const addPublishCommands: AddCommands = (arctic, run) => {
  arctic.command("publish")
    .summary("publish months to Hugging Face")
    .description(
      "Download, convert and upload months to a Hugging Face dataset, skipping those that it has. " +
        "Without --commit it is a dry run. The dumps carry no licence, and they hold personal data.",
    )
    .argument("[months...]", "such as 2024-01 or 2024-01..2024-03")
    .option("--from <month>", "the first month (default: the catalog's)")
    .option("--to <month>", "the last month (default: the catalog's)")
    .addOption(typeOption("comments, submissions or both (default)"))
    .addOption(sliceOption())
    .option("--repo <owner/name>", "the dataset (default: arctic, under the token's owner)", repoName)
    .option("--commit", "really upload, with the token in HF_TOKEN or from hf auth login")
    .option(
      "--commit-every <shards>",
      "shards in a commit, up to 95 (ARCTIC_COMMIT_EVERY; default: 50, or 2 GB)",
      count(0),
    )
    .option("--private", "create the dataset private, and refuse one that is public")
    .addOption(indexOption())
    .option("--keep", "keep the dumps and shards afterwards")
    .option("--force", "publish a file of your own even if it is only part of the month")
    .addOption(stallOption("a download or upload"))
    .addHelpText(
      "after",
      examples(
        "arctic publish --from 2024-01 --to 2024-03",
        "arctic publish --from 2024-01 --repo me/reddit --private --commit",
      ),
    )
    .action((months, { kind: types = [...RECORD_TYPES], stallTimeout: stallMs, ...flags }) =>
      run({ name: "publish", args: { months, types, stallMs, ...flags } })
    );
};
