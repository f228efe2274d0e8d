// Whole frames pass, a stream cut inside one is refused, and no chunking changes the verdict on any bytes.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { constants, zstdCompressSync } from "node:zlib";
import { ChecksumSplitter } from "../../../src/formats/zstd/checksums.ts";
import { FrameWalker } from "../../../src/formats/zstd/frames.ts";
import { mutate, Random } from "../random.ts";

export const OUTCOMES = ["whole", "truncated", "corrupt", "zero-filled", "not a zstd file"];

const TOKENS = [[0x28, 0xb5, 0x2f, 0xfd], [0x50, 0x2a, 0x4d, 0x18], [0, 0, 0, 0], [1, 0, 0], [0xff], [0xe7], [0x20]];

function walk(bytes, steps = [Infinity]) {
  const walker = new FrameWalker();
  try {
    for (let at = 0, turn = 0; at < bytes.length; turn++) {
      walker.push(bytes.subarray(at, at += steps[turn % steps.length]));
    }
    walker.finish();
  } catch (error) {
    const verdict = OUTCOMES.find((outcome) => error.message.includes(outcome));
    if (!verdict) throw error;
    return { verdict, message: error.message };
  }
  assert.ok(walker.usedWindow <= walker.declaredWindow);
  return { verdict: "whole", windows: [walker.declaredWindow, walker.usedWindow] };
}

/** The stream without its checksums, and where in that each edge of a frame stands. */
function split(bytes, steps = [Infinity]) {
  const splitter = new ChecksumSplitter();
  let stream = Buffer.alloc(0);
  const edges = [];
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    for (const piece of splitter.split(bytes.subarray(at, at += steps[turn % steps.length]))) {
      if (piece instanceof Uint8Array) stream = Buffer.concat([stream, piece]);
      else edges.push([stream.length, piece.checksum]);
    }
  }
  return { stream, edges };
}

function checkSplitting(frames, steps) {
  const { stream, edges } = split(Buffer.concat(frames), steps);
  assert.deepEqual({ stream, edges }, split(Buffer.concat(frames)));
  assert.equal(walk(stream).verdict, "whole");
  const checked = frames.filter((frame) => frame[0] === 0x28 && frame[4] & 4);
  const expected = checked.flatMap((frame) => [undefined, frame.readUint32LE(frame.length - 4)]);
  assert.deepEqual(edges.map(([, checksum]) => checksum), expected);
}

function check({ frames, cuts, damaged, steps }) {
  checkSplitting(frames, steps);
  const whole = Buffer.concat(frames);
  let position = 0;
  const boundaries = [0, ...frames.map(({ length }) => position += length)];
  for (const cut of [...cuts, whole.length]) {
    assert.equal(walk(whole.subarray(0, cut)).verdict, boundaries.includes(cut) ? "whole" : "truncated", `at ${cut}`);
  }
  assert.deepEqual(walk(whole, steps), walk(whole));
  const result = walk(damaged);
  assert.deepEqual(walk(damaged, steps), result);
  return result.verdict;
}

export function prepare() {
  const noise = new Random(0, 0).bytes(300, 300);
  const contents = ["", "a", "ab".repeat(200), noise, "x".repeat(300_000), "a line\n".repeat(40_000)];
  const seeds = contents.flatMap((content) =>
    [0, 1, 2, 3, 4, 5, 6, 7].map((bits) =>
      zstdCompressSync(content, {
        pledgedSrcSize: content.length,
        params: {
          [constants.ZSTD_c_checksumFlag]: bits & 1,
          [constants.ZSTD_c_contentSizeFlag]: bits >> 1 & 1,
          [constants.ZSTD_c_windowLog]: bits & 4 ? 14 : 20,
        },
      })
    )
  );
  const skippable = (random, content) =>
    Buffer.of(0x50 + random.below(16), 0x2a, 0x4d, 0x18, content.length, 0, 0, 0, ...content);
  const generate = (random) => {
    const frames = random.list(
      1,
      3,
      () => random.oneIn(5) ? skippable(random, random.bytes(0, 9)) : random.pick(seeds),
    );
    const whole = Buffer.concat(frames);
    return {
      frames,
      cuts: random.oneIn(100) ? [...whole.keys()] : random.list(4, 4, () => random.below(whole.length)),
      damaged: mutate(random, whole, TOKENS),
      steps: [...random.list(0, 4, () => random.below(6)), 1 + random.below(40)],
    };
  };
  return { generate, check };
}
