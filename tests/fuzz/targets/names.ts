// The first look for users' names passes over no text in which one would be replaced.

import assert from "node:assert/strict";
import { markPossibleNames, mentionedIn, renameInCell } from "../../../src/engine/select/user-names.ts";
import { columnOf } from "../../../src/records/batch.ts";
import { heapBytes, withScratch } from "../../../src/runtime/kernel.ts";

export const OUTCOMES = ["renamed", "passed over"];

const PARTS = [
  ..."u U r user self. reddit.com comments compose to author AUTHOR 'author': 'author_name': name long-name 7 42".split(
    " ",
  ),
  ..."/ %2F %5F %2D %3F %3D %3A %20 % _ \\_ \\ - ? & &amp; + = : ' é".split(" "),
  "&author:",
  "'author': '",
  "compose?to=",
  " ",
  " plain words ",
];
const EVERY_NAME = { rename: () => "anon", isName: () => true, hidesSlug: () => true };

const AUTHORS = ["name_7", "Long-Name42", "_name_", "u_7", "nobody_here", "name", "", "\u212a_7"];

const generate = (random) =>
  random.list(1, 4, () => ({
    body: random.text(0, 7, [...PARTS, "k", "ſ", "comment", "/r/x/comments/a/", "NAME\\_7"]),
    title: random.oneIn(2) ? "" : random.text(0, 4, [...PARTS, "u/name_7"]),
    author: random.pick(AUTHORS),
  }));

function marksOf(records, knowsFew) {
  return withScratch(() => {
    const [body, title, authors] = ["body", "title", "author"].map((name) =>
      columnOf(name, "text", records.map((record) => record[name]))
    );
    const sources = knowsFew ? () => ({ authors, mentioning: [title, body] }) : undefined;
    return [...heapBytes(markPossibleNames(body, records.length, sources), records.length)];
  });
}

function check(records) {
  const [marks, fewerMarks] = [marksOf(records, false), marksOf(records, true)];
  const changed = records.map(({ body, title, author }, row) => {
    const known = [author.toLowerCase(), ...mentionedIn(`${title} ${body}`)];
    const knowingFew = { ...EVERY_NAME, isName: (word) => known.includes(word) };
    assert.ok(fewerMarks[row] || renameInCell("body", body, knowingFew) === body, JSON.stringify(records[row]));
    return renameInCell("body", body, EVERY_NAME) !== body;
  });
  records.forEach(({ body }, row) => assert.ok(marks[row] || !changed[row], body));
  return changed.includes(true) ? "renamed" : marks.includes(0) ? "passed over" : "marked in vain";
}

export const prepare = () => ({ generate, check });
