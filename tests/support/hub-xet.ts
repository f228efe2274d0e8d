// The two formats of a Xet upload: xorbs hold compressed chunks, and a shard says which chunks make each file.

import { Buffer } from "node:buffer";
import { refuse } from "./hub-http.ts";

const RECORD = 48;
const HAS_VERIFICATION = 0x80000000;
const HAS_SHA256 = 0x40000000;

/** Decodes one LZ4 block into `output` at `to`, and gives where it ended. */
function decodeBlock(block, output, to) {
  let at = 0;
  const extend = (length) => {
    for (let more = length === 15; more; more = block[at++] === 255) length += block[at];
    return length;
  };
  while (at < block.length) {
    const token = block[at++];
    const literals = extend(token >> 4);
    to += block.copy(output, to, at, at += literals);
    if (at >= block.length) break;
    const distance = block.readUInt16LE(at);
    at += 2;
    // Byte by byte, since a match may overlap its own output.
    for (const end = to + extend(token & 15) + 4; to < end; to++) output[to] = output[to - distance];
  }
  return to;
}

function decodeFrame(frame, size) {
  if (frame.readUInt32LE(0) !== 0x184d2204) refuse(400, "A chunk is not an LZ4 frame");
  const flags = frame[4];
  const output = Buffer.alloc(size);
  let to = 0;
  for (let at = flags & 8 ? 15 : 7, header; (header = frame.readUInt32LE(at));) {
    const block = frame.subarray(at + 4, at + 4 + (header & 0x7fffffff));
    to = header >>> 31 ? to + block.copy(output, to) : decodeBlock(block, output, to);
    at += 4 + block.length + (flags & 16 ? 4 : 0);
  }
  return output.subarray(0, to);
}

/** Undoes the grouping of bytes by their position modulo four. */
function interleave(grouped) {
  const output = Buffer.alloc(grouped.length);
  for (let group = 0, from = 0; group < 4; group++) {
    for (let to = group; to < output.length; to += 4) output[to] = grouped[from++];
  }
  return output;
}

const SCHEMES = [(stored) => stored, decodeFrame, (stored, size) => interleave(decodeFrame(stored, size))];

export function parseXorb(xorb) {
  const chunks = [];
  for (let at = 0; at < xorb.length;) {
    const decode = SCHEMES[xorb[at + 4]];
    if (xorb[at] !== 0 || !decode) refuse(400, "Invalid chunk header");
    const size = xorb.readUIntLE(at + 5, 3);
    const end = at + 8 + xorb.readUIntLE(at + 1, 3);
    chunks.push(decode(xorb.subarray(at + 8, end), size));
    if (chunks.at(-1).length !== size) refuse(400, "A chunk has the wrong length");
    at = end;
  }
  return chunks;
}

/** The files of a shard, each a sha256 and its terms, which are runs of chunks in a xorb. */
export function parseShard(shard) {
  if (shard.toString("latin1", 0, 14) !== "HFRepoMetaData") refuse(400, "Invalid shard");
  // Hashes are stored as four little-endian words.
  const hashAt = (at) => Buffer.from(shard.subarray(at, at + 32)).swap64().toString("hex");
  const files = [];
  for (let at = RECORD; hashAt(at) !== "f".repeat(64);) {
    const flags = shard.readUInt32LE(at + 32);
    const terms = Array.from({ length: shard.readUInt32LE(at + 36) }, () => {
      at += RECORD;
      const [size, start, end] = [36, 40, 44].map((field) => shard.readUInt32LE(at + field));
      return { xorb: hashAt(at), size, start, end };
    });
    at += RECORD * (1 + (flags & HAS_VERIFICATION ? terms.length : 0));
    if (!(flags & HAS_SHA256)) refuse(400, "A file of a repository needs its sha256");
    files.push({ oid: hashAt(at), terms });
    at += RECORD;
  }
  return files;
}
