// The first look for users' names passes over no text in which one would be replaced.

import assert from "node:assert/strict";
import { markPossibleNames, renameInCell } from "../../../src/engine/select/user-names.ts";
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

const generate = (random) => random.list(1, 4, () => random.text(0, 7, PARTS));

function check(texts) {
  const marks = withScratch(() => {
    const column = columnOf("body", "text", texts);
    return [...heapBytes(markPossibleNames(column, texts.length), texts.length)];
  });
  const changed = texts.map((text) => renameInCell("body", text, EVERY_NAME) !== text);
  texts.forEach((text, row) => assert.ok(marks[row] || !changed[row], text));
  return changed.includes(true) ? "renamed" : marks.includes(0) ? "passed over" : "marked in vain";
}

export const prepare = () => ({ generate, check });
