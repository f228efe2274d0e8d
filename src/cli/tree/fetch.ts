import type { Command } from "@commander-js/extra-typings";
import type { EntityKind } from "../../records/names.ts";
import { RECORD_TYPES } from "../../records/schema.ts";
import { type AddCommands, examples, stallOption, typeOption, withSourceFieldsOption } from "./shared.ts";

export const addFetchCommands: AddCommands = (arctic, run) => {
  const add = (name: string, kind: EntityKind, sample: string): Command => {
    const command = arctic.command(name)
      .summary(`fetch and import ${kind}s`)
      .description(
        `Fetch the records of ${kind}s and import them. Running it again fetches only what is new or missing.`,
      )
      .argument("<names...>", "names, Reddit addresses, or @file with one a line")
      .addOption(typeOption("comments, submissions or both (default)"))
      .option("--after <date>", "from this time on")
      .option("--before <date>", "up to, but not including, this time")
      .addOption(withSourceFieldsOption())
      .option("--no-import", "leave the records as a file in the raw directory")
      .option("--force", "fetch again what is held already")
      .addHelpText(
        "after",
        examples(`arctic ${name} ${sample}`, `arctic ${name} @names.txt --kind posts --after 2024 --before 2025`),
      )
      .action(
        (
          names,
          { kind: types = [...RECORD_TYPES], after, before, with: extras = [], import: imports, force = false, ...own },
        ) => {
          const { api, stallTimeout } = own as { api?: boolean; stallTimeout?: number };
          run({
            name: "fetch",
            args: {
              kind,
              names,
              types,
              after,
              before,
              extras,
              imports,
              force,
              stallMs: api ? undefined : stallTimeout,
            },
          });
        },
      );
    command.command("info")
      .description(`show what the store holds of a ${kind}`)
      .argument("<name>")
      .addHelpText("after", examples(`arctic ${name} info ${sample}`))
      .action((name) => run({ name: "entityInfo", args: { kind, name } }));
    return command as unknown as Command;
  };
  add("sub", "subreddit", "AskHistorians")
    .option("--api", "use the API even where the catalog has a torrent")
    .addOption(stallOption("a torrent"));
  add("user", "user", "spez");
};
