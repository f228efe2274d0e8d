// Discussions as indented trees, for a person at a terminal.

import { styleText } from "node:util";
import wrapAnsi from "wrap-ansi";
import type { Value } from "../../records/batch.ts";
import { fullname } from "../../records/ids.ts";
import type { RecordType } from "../../records/schema.ts";
import { safeLine, safeText } from "./safe-text.ts";

export const TREE_FIELDS = [
  "type",
  "id",
  "link_id",
  "parent_id",
  "subreddit",
  "author",
  "score",
  "created_at",
  "title",
  "selftext",
  "body",
];
const INDENT = "│ ";

export type TreeRecord = Partial<Record<string, Value>>;

function entry(record: TreeRecord, depth: number, width: number, color: boolean): string {
  const style = (format: "bold" | "dim" | "cyan", text: string): string =>
    color ? styleText(format, text, { validateStream: false }) : text;
  // Past half the width, deeper replies stay where they are.
  const margin = INDENT.repeat(Math.min(depth, Math.floor(width / 2 / INDENT.length)));
  const when = record.created_at === null
    ? ""
    : new Date(Number(record.created_at)).toJSON()?.slice(0, 16).replace("T", " ");
  const facts = [
    depth === 0 && `r/${record.subreddit ?? "?"}`,
    record.score !== null && `score ${record.score}`,
    when,
    record.id,
  ];
  const title = record.title && style("bold", safeLine(String(record.title)));
  const author = style("cyan", safeLine(`u/${record.author ?? "?"}`));
  const details = style("dim", safeLine(facts.filter(Boolean).join(" · ")));
  const body = safeText(String(record.body ?? record.selftext ?? "")).replace(/\s*\n\s*/g, "\n").trim();
  const text = [title, `${author} ${details}`, body].filter(Boolean).join("\n");
  const lines = wrapAnsi(text, width - margin.length, { hard: true }).split("\n");
  return lines.map((line) => `${style("dim", margin)}${line}\n`).join("");
}

/** A text for each record, replies under their parents and oldest first. A reply whose parent is not here hangs from the top. */
export function* threadTrees(records: TreeRecord[], width: number, color: boolean): Generator<string> {
  const nameOf = ({ type, id }: TreeRecord): string => fullname(type as RecordType, String(id));
  const inOrder = records.toSorted((a, b) => Number(a.created_at) - Number(b.created_at));
  let gap = "";
  for (const [thread, members] of Map.groupBy(inOrder, (record) => String(record.link_id ?? nameOf(record)))) {
    const replies = Map.groupBy(members, (record) => record.parent_id);
    const names = new Set(members.map(nameOf));
    const post = members.find(({ type }) => type === "submissions");
    let heading = post ? gap : `${gap}${safeLine(thread)} (its submission is not in these data)\n`;
    const seen = new Set<TreeRecord>();
    // The last group catches records that are their own ancestors.
    const tops = [
      ...post ? [post] : [],
      ...members.filter(({ parent_id }) => !names.has(String(parent_id))),
      ...members,
    ];
    const stack = tops.reverse().map((record) => ({ record, depth: record === post ? 0 : 1 }));
    while (stack.length > 0) {
      const { record, depth } = stack.pop()!;
      if (seen.has(record)) continue;
      seen.add(record);
      yield heading + entry(record, depth, width, color);
      heading = "";
      for (const reply of replies.get(nameOf(record))?.toReversed() ?? []) {
        stack.push({ record: reply, depth: depth + 1 });
      }
    }
    gap = "\n";
  }
}
