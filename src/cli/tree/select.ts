import { type Command, InvalidArgumentError } from "@commander-js/extra-typings";
import type { SelectionFlags } from "../selection.ts";
import { amount, commaList, count } from "../values.ts";
import { type AddCommands, examples, sliceOption, stallOption, typeOption, withOption } from "./shared.ts";

const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text];

const MAX_TAKE = 1_000_000_000;

function share(text: string): number {
  const rate = amount(text);
  if (rate <= 0 || rate > 1) throw new InvalidArgumentError("Give a share above 0 and up to 1, such as 0.01.");
  return rate;
}

const SORT_RECORDS = "order by these fields, such as score:desc,created_utc";

/** The flags that mean the same in `query`, `count` and `extract`. */
function selecting(command: Command, sorting: string): Command<[], SelectionFlags> {
  return command.optionsGroup("Selection (a list is a,b, @file or @- for standard input, and may be repeated):")
    .option("--subreddit <list>", "in any of these subreddits", repeated)
    .option("--exclude-subreddit <list>", "not in these", repeated)
    .option("--author <list>", "by any of these users", repeated)
    .option("--exclude-author <list>", "not by these users", repeated)
    .option("--id <list>", "with any of these ids", repeated)
    .option("--link-id <list>", "these submissions and their comments", repeated)
    .option(
      "--word <term>",
      "with any of these whole words or phrases, or @file; a * at the end allows any ending",
      repeated,
    )
    .option("--search <query>", `with words as in a web search: plague "black death" OR pestilence -game`, repeated)
    .option("--contains <term>", "with any of these terms anywhere in the text, also inside words; or @file", repeated)
    .option("--regex <pattern>", "with a match of any of these there; (?i) in front ignores case", repeated)
    .option("--min-score <score>", "with at least this score", count(-Number.MAX_SAFE_INTEGER))
    .option("--max-score <score>", "with at most this score", count(-Number.MAX_SAFE_INTEGER))
    .option(
      "--where <condition>",
      "by any field, such as 'num_comments>=100', with = != < <= > >= or ~ for a regex",
      repeated,
    )
    .option("--after <date>", "from this time on")
    .option("--before <date>", "up to, but not including, this time")
    .addOption(typeOption("comments, submissions or both (default)"))
    .option("--drop-deleted", "not those whose author or text is deleted or removed")
    .option("--drop-bots", "not those by AutoModerator, moderator teams and well-known bots")
    .option("--sample <share>", "this share of the records, chosen by id", share)
    .option(
      "--take <count>",
      "at most this many of each group: the first by --sort, or else at random",
      count(1, MAX_TAKE),
    )
    .option("--per <keys>", "the groups for --take, such as subreddit,month", commaList)
    .option("--seed <number>", "which sample (default: 0)", count(0))
    .option("--threads", "widen the matches to their whole discussions")
    .option("--pseudonymize <keyfile>", "replace user names by pseudonyms made with this secret")
    .option("--unescape", "write &, < and > for &amp;, &lt; and &gt;")
    .optionsGroup("Options:")
    .option("--sort <keys>", sorting, commaList) as unknown as Command<[], SelectionFlags>;
}

export const addSelectCommands: AddCommands = (arctic, run) => {
  selecting(arctic.command("query"), SORT_RECORDS)
    .summary("print records from the store or a dataset")
    .description("Print the records that the store, or a folder of Parquet, holds and the selection matches.")
    .argument(
      "[scope]",
      "r/NAME (or a bare name), u/NAME, months, a folder or hf://datasets/OWNER/NAME; without it, all that is held",
    )
    .option("--user", "the bare name is a user's")
    .addOption(withOption("more fields, such as submission_title,parent_text,depth,matched,permalink"))
    .option("--out <dir>", "write a dataset, in Parquet unless -o is given")
    .option("--force", "replace another dataset in the --out folder")
    .addHelpText(
      "after",
      examples(
        "arctic query r/AskHistorians --word plague -n 20",
        "arctic query 2024-01..2024-03 --author @authors.txt -o csv --bom --fields author,created_at,body > out.csv",
        "arctic query study/ --link-id t3_18xyz12 --threads",
        "arctic query hf://datasets/me/reddit --subreddit AskHistorians --out askhistorians/",
        "arctic query r/science --kind posts --sort score:desc -n 100",
        "arctic query r/science --kind comments --with submission_title,parent_text --out corpus/",
      ),
    )
    .action((scope, { user = false, with: extras = [], out, force = false, ...flags }) =>
      run({ name: "query", args: { scope, user, extras, out, force, flags } })
    );

  selecting(arctic.command("count"), "order by these columns, such as per_million:desc")
    .summary("count records by time, term or any field")
    .description(
      "Count the records that the selection matches. With a rule on text, it also gives their rate per million.",
    )
    .argument(
      "[scope...]",
      "r/NAME, u/NAME, months, a folder, hf://datasets/OWNER/NAME or dump files; without it, all that is held",
    )
    .option("--user", "the bare name is a user's")
    .option("--by <keys>", "hour, day, week, month, year, type, term or any field", commaList)
    .option("--distinct <field>", "also count this field's distinct values")
    .option("--chart <file.svg>", "also draw the counts: lines over time, or else bars")
    .addHelpText(
      "after",
      examples(
        "arctic count 2020-01..2024-12 --word @terms.txt --by month,term --chart trend.svg",
        "arctic count r/science --by author -n 20",
        "arctic count r/science --kind comments --by author,parent_author -o csv --verbatim > edges.csv",
      ),
    )
    .action((scopes, { user = false, by = [], distinct, chart, ...flags }) =>
      run({ name: "count", args: { scopes, user, by, distinct, chart, flags } })
    );

  selecting(arctic.command("extract"), SORT_RECORDS)
    .summary("filter dumps without importing them")
    .description("Apply the selection straight to dumps, and print the records or write them as a dataset.")
    .argument("<inputs...>", "files, folders, or months such as 2020-01..2024-12")
    .option("--out <dir>", "write a dataset, in Parquet unless -o is given; running it again resumes")
    .option("--pull", "download each missing month, and delete it once it is filtered")
    .addOption(sliceOption())
    .addOption(withOption('more source fields or context, such as permalink,parent_text; "raw" is the whole line'))
    .option("--force", "replace another extraction in the --out folder")
    .addOption(stallOption("a download"))
    .addHelpText(
      "after",
      examples(
        "arctic extract RC_2024-01.zst --subreddit AskHistorians -o csv --bom > out.csv",
        "arctic extract 2020-01..2024-12 --pull --subreddit @subs.txt --word @terms.txt --with permalink --out study/",
      ),
    )
    .action((inputs, { out, slice, pull = false, force = false, with: extras = [], stallTimeout: stallMs, ...flags }) =>
      run({ name: "extract", args: { inputs, out, slice, pull, force, extras, stallMs, flags } })
    );

  arctic.command("forget")
    .summary("remove authors or records for good")
    .description(
      "Add to the removal list, which every later import, extract, query and publish applies, and rewrite the store.",
    )
    .option("--author <list>", "every record of these users", repeated)
    .option("--id <list>", "these records, each with t1_ (a comment) or t3_ (a submission)", repeated)
    .option("--list", "print the removal list")
    .addHelpText("after", examples("arctic forget --author @requests.txt", "arctic forget --id t1_kod0bkd"))
    .action((args) => run({ name: "forget", args }));
};
