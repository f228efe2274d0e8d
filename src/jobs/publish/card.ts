// The dataset's README. arctic owns `configs` and the text between its two marks; the rest is the owner's.

import prettyBytes from "pretty-bytes";
import { Document, isMap, parseDocument } from "yaml";
import { type Month, monthRuns, monthsBetween } from "../../records/months.ts";
import { RECORD_TYPES, type RecordType, schemaOf } from "../../records/schema.ts";
import { sparks } from "../../formats/text/sparks.ts";
import { type Ledger, type LedgerRow, type MonthKey, splitKey } from "./ledger.ts";

export const CARD_FILE = "README.md";
const START = "<!-- arctic:start (the text from here to arctic:end is rewritten with each commit) -->";
const END = "<!-- arctic:end -->";

const number = (value: number): string => value.toLocaleString("en");
const sum = (rows: Iterable<LedgerRow>, name: keyof LedgerRow): number =>
  [...rows].reduce((sum, row) => sum + Number(row[name]), 0);

function finished({ rows }: Ledger, wanted: RecordType): Map<Month, LedgerRow> {
  const keys = [...rows.keys()].filter((key) => splitKey(key)[1] === wanted).sort();
  return new Map(keys.map((key) => [splitKey(key)[0], rows.get(key)!]));
}

function asRanges(months: Month[]): string {
  return monthRuns(months).map(([first, last]) => first === last ? first : `${first} to ${last}`).join(", ");
}

function coverage(ledger: Ledger): string {
  const lines = [
    "| Type | First | Last | Months | Rows | Size | Missing in between |",
    "| --- | --- | --- | --: | --: | --: | --- |",
  ];
  for (const type of RECORD_TYPES) {
    const rows = finished(ledger, type);
    const months = [...rows.keys()];
    if (months.length === 0) continue;
    const missing = asRanges(monthsBetween(months[0], months.at(-1)!).filter((month) => !rows.has(month))) || "none";
    const totals = `${number(sum(rows.values(), "count"))} | ${prettyBytes(sum(rows.values(), "size_bytes"))}`;
    lines.push(`| ${type} | ${months[0]} | ${months.at(-1)} | ${months.length} | ${totals} | ${missing} |`);
  }
  const isIncomplete = (key: MonthKey): boolean => !ledger.records.get(key)!.complete && !ledger.rows.has(key);
  const incomplete = [...ledger.records.keys()].filter(isIncomplete).sort().join(", ");
  const warning = `\n\n**Incomplete:** ${incomplete}. Some of the shards are here, and the rest are being uploaded.`;
  const table = ledger.rows.size ? lines.join("\n") : "No month is finished yet.";
  return incomplete ? table + warning : table;
}

function chart(ledger: Ledger, type: RecordType): string {
  const rows = finished(ledger, type);
  const max = Math.max(...Array.from(rows.values(), (row) => Number(row.count)));
  const lines = Array.from(Map.groupBy(rows.values(), (row) => row.year), ([year, held]) => {
    const counts = monthsBetween(`${year}-01`, `${year}-12`).map((month) =>
      rows.has(month) ? Number(rows.get(month)!.count) : undefined
    );
    const bars = [...sparks(counts, max)].map((spark) => spark.repeat(3)).join(" ");
    const total = number(sum(held, "count")).padStart(13);
    return `${year} ${bars} ${total}`;
  });
  const heading = `Rows of ${type} a month; the tallest bar is ${number(max)}.`;
  return [heading, "", "```text", "     Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec          year", ...lines, "```"]
    .join("\n");
}

function body(repo: string, ledger: Ledger, types: RecordType[]): string {
  const [sample = "comments"] = types;
  const unverified = [...ledger.records].filter(([, { source }]) => !source.verified).map(([key]) => key).sort();
  const columns = (type: RecordType): string =>
    `**${type}:** ${schemaOf(type).map(({ name, type }) => `\`${name}\` ${type}`).join(", ")}.`;
  const charts = types.filter((type) => finished(ledger, type).size).map((type) => chart(ledger, type));
  const caveat = unverified.length
    ? ` These came from files that were not checked against a torrent, and may be partial: ${unverified.join(", ")}.`
    : "";
  return `# Reddit comments and submissions

The public Reddit archive as Parquet, a folder for each month: \`data/<type>/YYYY/MM/NNN.parquet\`. \`stats.csv\` lists
each finished month.

## Coverage

${[coverage(ledger), ...charts].join("\n\n")}

## Loading

\`\`\`python
from datasets import load_dataset

rows = load_dataset("${repo}", "${sample}", split="train", streaming=True)
\`\`\`

\`\`\`sql
-- DuckDB
SELECT subreddit, count(*) FROM 'hf://datasets/${repo}/data/${sample}/*/*/*.parquet' GROUP BY 1 ORDER BY 2 DESC;
\`\`\`

\`\`\`sh
# arctic, which fetches only the bytes that can matter
arctic query hf://datasets/${repo} --subreddit AskHistorians --out askhistorians/
\`\`\`

## Schema

${RECORD_TYPES.map(columns).join("\n\n")}

A field that the source lacks is null. Lengths count code points, and \`created_at\` is UTC. Before 2023-04 the text has
\`&\`, \`<\` and \`>\` as HTML entities. Comments and submissions have overlapping ids.

## Provenance

Converted by arctic from the monthly dumps that Pushshift and Arctic Shift collected. Each record is as it was when it was
collected, so scores and edits are not current. \`arctic.json\` gives the source and settings of each month that it lists.${caveat}

## Rights and removal

The dumps carry no licence, and this dataset grants none. The posts belong to their authors, Reddit's terms may apply to
them, and they hold personal data, including posts that their authors have since deleted. Whether a use is lawful and
ethical is for you to judge.

To have your posts removed, ask this repository's owner, for example in its Community tab. A removal replaces the files
here. It does not reach earlier revisions until the owner squashes the history, nor the dumps, nor copies that others made.`;
}

function frontMatter(text: string | undefined, types: RecordType[]): string {
  const document = text?.trim()
    ? parseDocument(text)
    : new Document({ pretty_name: "Reddit comments and submissions", tags: ["reddit"] });
  if (document.errors.length || !isMap(document.contents)) {
    throw new Error(`the YAML at the top of the dataset's ${CARD_FILE} cannot be read; mend it on the Hub`);
  }
  const held: unknown = document.toJS().configs;
  const theirs = Array.isArray(held) ? held.filter((config) => !RECORD_TYPES.includes(config?.config_name)) : [];
  // The viewer fails on a config without files, so a type is listed once it has some.
  const ours = types.map((type) => ({
    config_name: type,
    data_files: [{ split: "train", path: `data/${type}/*/*/*.parquet` }],
  }));
  document.set("configs", [...ours, ...theirs]);
  return document.toString({ lineWidth: 0 });
}

export function updateCard(card: string | undefined, repo: string, ledger: Ledger): string {
  const [, yaml, text] = /^(?:\s*---[ \t]*\r?\n(.*?)^---[ \t]*(?:\r?\n|$))?(.*)/ms.exec(card ?? "")!;
  const keys = [...ledger.rows.keys(), ...ledger.records.keys()];
  const types = RECORD_TYPES.filter((type) => keys.some((key) => splitKey(key)[1] === type));
  const ours = `${START}\n\n${body(repo, ledger, types)}\n\n${END}`;
  // With a mark missing there is no telling whose the text is, so all of it stays.
  const end = text.indexOf(END);
  const start = end < 0 ? -1 : text.lastIndexOf("<!-- arctic:start", end);
  const ownersText = text.trim() ? `\n${text}` : "";
  const page = start < 0 ? `\n${ours}\n${ownersText}` : text.slice(0, start) + ours + text.slice(end + END.length);
  return `---\n${frontMatter(yaml, types)}---\n${page}`;
}
