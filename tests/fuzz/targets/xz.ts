// Joined streams are found where they were put. A damaged file is refused, or no byte but padding is left out.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { xzStreams } from "../../../src/formats/dump/xz-streams.ts";
import { memoryFile } from "../memory-file.ts";
import { mutate } from "../random.ts";

export const OUTCOMES = ["refused", "split"];

/** From `xz`: nothing, one block, several blocks with sizes past one byte, and no check. */
const STREAMS = [
  "/Td6WFoAAATm1rRGAAAAABzfRCEftvN9AQAAAAAEWVo=",
  "/Td6WFoAAATm1rRGAgAhARYAAAB0L+WjAQAKeyJpZCI6ImEifQoAAFLm8HROC/AWAAEjC8Ib/QkftvN9AQAAAAAEWVo=",
  "/Td6WFoAAAFpIt42AgAhARYAAAB0L+Wj4ADHAAZdADDvZgAAAAAAAFjwmlkCACEBFgAAAHQv5aPgAMcABl0AMO9mAAAAAAAAWPCaWQACHsgBHsgBfookyD4wDYsCAAAAAAFZWg==",
  "/Td6WFoAAAD/EtlBAgAhARYAAAB0L+WjAQAAYgAAAAAAAREBraZYBAZynnoBAAAAAABZWg==",
].map((text) => Buffer.from(text, "base64"));
const TOKENS = ["YZ", [0, 0, 0, 0], [0x80], [0xff], [0xff, 0xff, 0xff, 0x7f], [1], STREAMS[0]];

function streamsOf(bytes) {
  try {
    return xzStreams(memoryFile(bytes));
  } catch (error) {
    // A RangeError would put the engine's words in the message.
    if (error.constructor !== Error) throw error;
  }
}

function check({ whole, streams, cut, damaged }) {
  assert.deepEqual(streamsOf(whole), streams);
  const before = streams.filter(({ end }) => end <= cut);
  // Zeros at the very end count as a zero-filled file, not as padding.
  assert.deepEqual(streamsOf(whole.subarray(0, cut)), cut === (before.at(-1)?.end ?? 0) ? before : undefined);

  const split = streamsOf(damaged);
  if (!split) return "refused";
  let position = 0;
  for (const { start, end } of [...split, { start: damaged.length, end: Infinity }]) {
    assert.ok(position <= start && start < end && damaged.subarray(position, start).every((byte) => byte === 0));
    position = end;
  }
  return "split";
}

function generate(random) {
  let whole = Buffer.of();
  const streams = random.list(1, 3, (index) => {
    const stream = random.pick(STREAMS);
    whole = Buffer.concat([whole, Buffer.alloc(index && random.pick([0, 0, 4, 16])), stream]);
    return { start: whole.length - stream.length, end: whole.length };
  });
  return { whole, streams, cut: random.below(whole.length), damaged: mutate(random, whole, TOKENS) };
}

export const prepare = () => ({ generate, check });
