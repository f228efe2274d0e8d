// Small made-up inputs, and ways to look at all that arctic has written.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { cpSync, readdirSync } from "node:fs";
import { readShard } from "./readers.ts";

/** Copies the named files or folders of tests/fixtures/cases into the sandbox. */
export function useCases(box, ...names) {
  for (const name of names) {
    cpSync(new URL(`../fixtures/cases/${name}`, import.meta.url), box.path(name), { recursive: true });
  }
}

export const JANUARY = 1_704_100_000;

export function comment(id, more = {}) {
  const thread = { link_id: "t3_p1", parent_id: "t3_p1" };
  return {
    id,
    author: "user_a",
    subreddit: "testsub",
    body: "plain words",
    score: 1,
    created_utc: JANUARY,
    ...thread,
    ...more,
  };
}

export const comments = (ids, more) => ids.split(" ").map((id) => comment(id, more));

/** The ids that a command prints, in order of their own. */
export async function idsOf(box, ...command) {
  const { code, rows, stderr } = await box.run(...command);
  assert.ok(code === 0 || code === 3, stderr);
  return rows.map(({ id }) => id).sort().join(" ");
}

/** Fails if the pattern is in the name of anything under `folder`, in its bytes, or in a shard's values. */
export async function assertNowhereIn(box, folder, pattern) {
  let looked = 0;
  for (const name of readdirSync(box.path(folder), { recursive: true })) {
    const path = box.path(folder, name);
    assert.doesNotMatch(name, pattern);
    if (!Deno.statSync(path).isFile || name === "forget.json") continue;
    const bytes = Buffer.from(Deno.readFileSync(path));
    assert.ok(!pattern.test(bytes.toString("latin1")), `${name} holds ${pattern.exec(bytes.toString("latin1"))}`);
    if (name.endsWith(".parquet")) assert.doesNotMatch(JSON.stringify(await readShard(bytes)), pattern, name);
    looked++;
  }
  assert.ok(looked > 0, `${folder} has no files`);
}
