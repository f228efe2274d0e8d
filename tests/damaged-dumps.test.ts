import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync, zstdCompressSync } from "node:zlib";
import { corpus } from "../scripts/corpus.ts";
import { execute, hasProgram, jsonl, test, zstd } from "./support/sandbox.ts";

const lines = [...corpus("comments", "2012-01", 3000)];
const clean = Buffer.from(jsonl(lines));
const flipped = (bytes, at) => Buffer.from(bytes).fill(bytes[at] ^ 0x55, at, at + 1);
const zeroed = (bytes, from, to) => Buffer.from(bytes).fill(0, from, to);

async function assertAllFail(box, cases) {
  for (const [name, [content]] of Object.entries(cases)) box.write(`in/${name}`, content);
  const { stderr, stdout } = await box.exits(1, "process in");
  for (const [name, [, cause]] of Object.entries(cases)) {
    assert.match(stderr.split("\n").find((line) => line.startsWith(`in/${name}:`)) ?? `${name} passed`, cause);
  }
  assert.equal(stdout, "");
  assert.deepEqual(box.files("data"), []);
}

test("a damaged zstd file fails with the cause, and nothing of it is imported", async (box) => {
  const whole = zstd(clean);
  const cuts = [3, 5, 8, 1000, whole.length - 5, whole.length - 1].map((
    length,
  ) => [`RC_cut${length}.zst`, [whole.subarray(0, length), /truncated/]]);
  await assertAllFail(box, {
    ...Object.fromEntries(cuts),
    "RC_second.zst": [Buffer.concat([whole, whole.subarray(0, 5000)]), /truncated/],
    "RC_flipped.zst": [flipped(whole, 5000), /corrupt/],
    "RC_checksum.zst": [flipped(whole, whole.length - 1), /corrupt/],
    "RC_tail.zst": [zeroed(whole, whole.length >> 1), /zero-filled|corrupt/],
    "RC_zeros.zst": [Buffer.alloc(4096), /zero-filled/],
    "RC_junk.zst": [Buffer.concat([whole, Buffer.from("junk")]), /corrupt/],
    "RC_text.zst": [clean, /not a zstd file/],
    "RC_empty.zst": ["", /empty/],
  });
});

test("every frame's checksum is checked, wherever it ends and whatever becomes of its bytes", async (box) => {
  const BLOCK = 4 * 2 ** 20;
  const padded = (id, bytes) => `{"id":"${id}","x":"${"y".repeat(bytes - 18)}"}\n`;
  const unchecked = zstdCompressSync(padded("u", 100));
  const files = {
    small: [zstd(clean)],
    fullBlock: [zstd(padded("a", 100) + padded("b", BLOCK - 100))],
    unterminated: [zstd(padded("a", BLOCK + 1).trim())],
    frames: [zstd(padded("a", BLOCK)), unchecked, zstd(""), zstd('{"id":'), zstd('"b"}\n'), unchecked],
    longLine: [zstd(padded("a", 3 * BLOCK) + padded("b", 100))],
    skippedLine: [zstd(padded("a", 100) + padded("b", 17 * BLOCK))],
    document: [zstd(`[\n${lines.join(",\n")}\n]\n`)],
    utf16: [zstd(Buffer.from(`\ufeff${jsonl(lines)}`, "utf16le"))],
  };
  const cases = {};
  for (const [name, frames] of Object.entries(files)) {
    box.write(`whole/RC_${name}.zst`, Buffer.concat(frames));
    for (const [place, frame] of frames.entries()) {
      if (frame === unchecked) continue;
      const damaged = frames.with(place, flipped(frame, frame.length - 2));
      cases[`RC_${name}${place}.zst`] = [Buffer.concat(damaged), /does not match its checksum/];
    }
  }
  const { rows } = await box.ok("process whole --out out");
  assert.equal(rows.length, Object.keys(files).length);
  await assertAllFail(box, cases);
});

test("damaged gzip, bzip2, xz and plain files fail too", async (box) => {
  const gz = gzipSync(clean);
  const cases = {
    "RC_gzhole.gz": [Buffer.concat([gz, Buffer.alloc(100_000), gz]), /corrupt/],
    "RC_cut.jsonl": [clean.subarray(0, -20), /truncated/],
    "RC_wholeframe.zst": [zstd(clean.subarray(0, -20)), /truncated/],
    "RC_wholemember.gz": [gzipSync(clean.subarray(0, -20)), /truncated/],
    "RC_tail.jsonl": [zeroed(clean, clean.indexOf("\n", 9000) + 1), /zero-filled/],
    "RC_hole.jsonl": [zeroed(clean, 4096, 65536), /zero-filled/],
  };
  for (
    const [program, extension] of [["gzip", "gz"], ["bzip2", "bz2"], ["xz", "xz"]].filter(([program]) =>
      hasProgram(program)
    )
  ) {
    const { bytes } = await execute([program], { stdin: clean });
    const damages = {
      cut: bytes.subarray(0, -3),
      half: bytes.subarray(0, 9000),
      flip: flipped(bytes, 9000),
      zero: zeroed(bytes, 9000),
    };
    for (const [name, content] of Object.entries(damages)) {
      cases[`RC_${program}${name}.${extension}`] = [content, /truncated or corrupt/];
    }
  }
  await assertAllFail(box, cases);
});

test("a file that is not JSON lines of its type fails with the cause", async (box) => {
  await assertAllFail(box, {
    "RC_cutarray.json": [`[${lines}`, /truncated|not valid JSON/],
    "RC_table.jsonl": ["id,body\na,b\n", /CSV/],
    "RC_packed.jsonl": [zstd(clean), /\.zst data/],
    "RC_blank.jsonl": ["\n\n", /empty/],
    "RS_2012-01.jsonl": [clean, /line 1 is a comment/],
    "RC_mixed.jsonl": [jsonl([lines[0], ...corpus("submissions", "2012-01", 1)]), /line 2 is a submission/],
    "unnamed.jsonl": [clean, /cannot tell comments from submissions by name.*--type/],
  });
});

test("a failure leaves the earlier import, and the other files are imported", async (box) => {
  await box.ok("process", box.write("RC_2012-01.zst", zstd(clean)));
  box.write("RC_2012-01.zst", zstd(Buffer.concat([clean, clean])).subarray(0, -9));
  const next = jsonl([...corpus("comments", "2012-02", 3000)]);
  await box.exits(4, "process RC_2012-01.zst", box.write("RC_2012-02.jsonl", next), "RC_missing.zst");
  assert.deepEqual((await box.ok("stats")).rows.map(({ month, records }) => [month, records]), [["2012-01", 3000], [
    "2012-02",
    3000,
  ]]);
});
