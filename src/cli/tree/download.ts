import { RECORD_TYPES } from "../../records/schema.ts";
import { parseDatasetAddress } from "../../sources/hub/address.ts";
import {
  type AddCommands,
  examples,
  indexOption,
  sliceOption,
  stallOption,
  typeOption,
  withSourceFieldsOption,
} from "./shared.ts";

export const addDownloadCommands: AddCommands = (arctic, run) => {
  arctic.command("pull")
    .summary("download monthly dumps")
    .description("Download monthly dumps by BitTorrent, which uploads to other peers while it downloads.")
    .argument("[months...]", "such as 2024-01, 2024-01,2024-06 or 2024-01..2024-03 (default: all, which is terabytes)")
    .option("--from <month>", "the first month")
    .option("--to <month>", "the last month")
    .addOption(typeOption("comments, submissions or both (default: both)"))
    .addOption(sliceOption())
    .option(
      "--source <dataset>",
      "fill the store from hf://datasets/OWNER/NAME, without BitTorrent",
      parseDatasetAddress,
    )
    .option("--process", "convert each dump into the store")
    .addOption(withSourceFieldsOption())
    .addOption(indexOption())
    .addOption(stallOption("a download"))
    .option("--force", "check dumps again, replace one that differs from the torrent's, and convert again")
    .addHelpText(
      "after",
      examples(
        "arctic pull 2010-01",
        "arctic pull --from 2012-01 --to 2012-06 --type comments --process",
        "arctic pull 2024-01 --source hf://datasets/me/reddit",
      ),
    )
    .action((
      months,
      { from, to, kind, slice, source, process = false, with: extras = [], index = false, stallTimeout, force = false },
    ) =>
      run({
        name: "pull",
        args: {
          months,
          from,
          to,
          slice,
          types: kind ?? [...RECORD_TYPES],
          source,
          process,
          extras,
          indexes: index,
          stallMs: stallTimeout,
          force,
        },
      })
    );

  const catalog = arctic.command("catalog")
    .description("list the months that can be pulled")
    .option("--sizes", "with each dump's size; this fetches the torrents' metadata once")
    .addHelpText("after", examples("arctic catalog", "arctic catalog --sizes -o csv"))
    .action(({ sizes = false }) => run({ name: "catalog", args: { sizes } }));

  catalog.command("refresh")
    .description("learn of new months and withdrawn torrents from the archive's list")
    .option("--dry-run", "print the changes, and keep none")
    .addHelpText("after", examples("arctic catalog refresh"))
    .action(({ dryRun = false }) => run({ name: "catalog refresh", args: { dryRun } }));

  catalog.command("add")
    .description("use a torrent of your own for the months or subreddits in it")
    .argument("<torrent>", "a .torrent file, its web address, or a magnet link")
    .addOption(stallOption("a magnet link"))
    .addHelpText("after", examples("arctic catalog add dumps.torrent", "arctic catalog add 'magnet:?xt=urn:btih:…'"))
    .action((torrent, { stallTimeout }) => run({ name: "catalog add", args: { torrent, stallMs: stallTimeout } }));
};
