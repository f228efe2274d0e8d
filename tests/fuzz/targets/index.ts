// A sound index never leaves out a block that has a match. A damaged one, even with its checksums made right again,
// is refused or gives some blocks, and never traps.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";
import { clueOf } from "../../../src/engine/index/clues.ts";
import { TextLookUp } from "../../../src/engine/index/text-look-up.ts";
import { keywordMarker } from "../../../src/engine/select/keywords.ts";
import { patternMarker } from "../../../src/engine/select/patterns.ts";
import { wordMarker } from "../../../src/engine/select/words.ts";
import { GROUP_BLOCKS, GroupDirectory } from "../../../src/formats/index/blocks.ts";
import { keysOfTexts } from "../../../src/formats/index/keys.ts";
import { IndexReader } from "../../../src/formats/index/reader.ts";
import { DamagedIndex, SectionReader } from "../../../src/formats/index/sections.ts";
import { columnOf } from "../../../src/records/batch.ts";
import { schemaOf } from "../../../src/records/schema.ts";
import { allocateZeroed, copyIn, heapBytes, withScratch } from "../../../src/runtime/kernel.ts";
import { oddText, termNear } from "../../support/odd-text.ts";
import { jsonl, Sandbox } from "../../support/sandbox.ts";
import { memoryFile } from "../memory-file.ts";
import { mutate, Random } from "../random.ts";

export const OUTCOMES = ["narrowed", "not narrowed", "refused", "read though damaged"];

const ROWS = 200;
const TOKENS = [[0], [0xff], [0, 0, 0, 0, 0], [0xff, 0xff, 0xff, 0xff], "1e99", "-1", "null", "[]", "99999999", "0.5"];
const MARKERS = { words: wordMarker, terms: keywordMarker, patterns: patternMarker };
const GUARD = new Uint8Array(256).fill(0x5a);

/** Each row is a shard, and so a block, of its own. */
async function indexOf(texts) {
  using box = new Sandbox();
  const records = texts.map((body, row) => ({ id: `c${row}`, author: `user${row % 9}`, subreddit: "one", body }));
  await box.ok("process", box.write("a_comments.jsonl", jsonl(records)), "--index --chunk-lines 1 --out .");
  return Deno.readFileSync(box.path("a_comments/_index.bin"));
}

function framed(sections) {
  const checksum = (section, number) => Buffer.from(Uint32Array.of(crc32(section, number)).buffer);
  const offsets = [0];
  for (const { length } of sections) offsets.push(offsets.at(-1) + length + 4);
  const tail = [Float64Array.from(offsets).buffer, Uint32Array.of(sections.length).buffer, "AIDX"];
  return Buffer.concat([
    ...sections.flatMap((section, number) => [section, checksum(section, number)]),
    ...tail.map((part) => Buffer.from(part)),
  ]);
}

function patternNear(random, texts) {
  const literal = () =>
    RegExp.escape(termNear(random, texts)).replace(
      /\\x(20|[3-7].)/g,
      (escape, hex) => String.fromCharCode(parseInt(hex, 16)).replace(/[^\w ]/, escape),
    );
  const piece = () =>
    random.pick([
      literal,
      literal,
      () => `(${literal()}|${literal()})${random.pick(["", "?", "+"])}`,
      () => `(?!${literal()})`,
      () => ".?",
    ])();
  return random.pick(["", "(?i)"]) + random.list(1, 2, () => random.list(1, 2, piece).join("")).join("|");
}

export async function prepare() {
  const texts = Array.from({ length: ROWS }, (_, row) => oddText(new Random(0, row)));
  const bytes = await indexOf(texts);
  const open = (file) => new SectionReader(memoryFile(file), file.length);
  const sections = Array.from({ length: open(bytes).count }, (_, number) => open(bytes).read(number));
  assert.deepEqual(framed(sections), Buffer.from(bytes));

  function generate(random) {
    const rule = random.pick(Object.keys(MARKERS));
    const term = () =>
      rule === "patterns"
        ? patternNear(random, texts)
        : termNear(random, texts) + (rule === "words" && random.oneIn(4) ? "*" : "");
    const input = { rule, terms: random.list(1, 3, term) };
    if (random.oneIn(2)) return input;
    if (random.oneIn(6)) return { ...input, file: mutate(random, bytes, TOKENS) };
    const damaged = random.oneIn(8) ? 0 : ROWS + random.below(sections.length - ROWS);
    return { ...input, file: framed(sections.with(damaged, mutate(random, sections[damaged], TOKENS))) };
  }

  function blocksOf(file, { rule, terms }) {
    const index = new IndexReader(open(file));
    new GroupDirectory(index.sections.read(0), 1, schemaOf("comments")).groupOf([0]);
    index.blocksWith("author", keysOfTexts("author", ["user1", "user7"]));
    index.blocksWith("id", keysOfTexts("id", ["c1", "c99", "c150"]));
    const clue = clueOf({ [rule]: terms });
    return clue && new TextLookUp(clue).blocksIn(index);
  }

  const check = (input) =>
    withScratch(() => {
      if (input.file) {
        const guard = copyIn(GUARD);
        try {
          blocksOf(input.file, input);
          return "read though damaged";
        } catch (error) {
          if (error instanceof DamagedIndex) return "refused";
          throw error;
        } finally {
          assert.deepEqual(heapBytes(guard, GUARD.length), GUARD);
        }
      }
      const blocks = blocksOf(bytes, input);
      const mark = MARKERS[input.rule](input.terms);
      const marks = allocateZeroed(ROWS);
      mark(columnOf("body", "text", texts), ROWS, marks);
      const missed = texts.filter((_, row) => heapBytes(marks, ROWS)[row] && blocks && !blocks[row * GROUP_BLOCKS]);
      assert.deepEqual(missed, [], JSON.stringify(input));
      return blocks?.filter(Boolean).length < ROWS ? "narrowed" : "not narrowed";
    });
  return { generate, check };
}
