import { RECORD_TYPES } from "../../records/schema.ts";
import { count, MAX_SLICES, oneOf } from "../values.ts";
import { type AddCommands, examples, typeOption } from "./shared.ts";

export const addClusterCommands: AddCommands = (arctic, run) => {
  arctic.command("plan")
    .summary("divide months among machines")
    .description("Divide months into slices of about equal size. pull, extract and publish run one with --slice.")
    .argument("[months...]", "such as 2020-01..2024-12, with both ends")
    .requiredOption("--slices <count>", "how many slices", count(1, MAX_SLICES))
    .option("--from <month>", "the first month")
    .option("--to <month>", "the last month")
    .addOption(typeOption("comments, submissions or both (default)"))
    .addHelpText(
      "after",
      examples("arctic plan 2020-01..2024-12 --slices 8", "arctic plan --from 2020-01 --to 2024-12 --slices 8 -o json"),
    )
    .action((months, { kind: types = [...RECORD_TYPES], ...flags }) =>
      run({ name: "plan", args: { months, types, ...flags } })
    );

  arctic.command("completions")
    .alias("completion")
    .description("print a script that completes commands and flags")
    .argument("<shell>", "bash, zsh or fish", oneOf(["bash", "zsh", "fish"] as const))
    .addHelpText(
      "after",
      examples(
        'eval "$(arctic completions bash)"    # in ~/.bashrc',
        'eval "$(arctic completions zsh)"     # in ~/.zshrc, after compinit',
        "arctic completions fish > ~/.config/fish/completions/arctic.fish",
      ),
    )
    .action((shell) => run({ name: "completions", args: { shell } }));
};
