// What the loopback Hub's two origins share: answers, refusals, bodies and the delivery of faults.

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

export const json = (value, status = 200, headers = {}) => ({
  status,
  headers: { "Content-Type": "application/json", ...headers },
  body: JSON.stringify(value),
});

/** Ends the handling of a request with an error in the Hub's format. */
export function refuse(status, message, code = undefined, headers = {}) {
  const answer = json({ error: message }, status, { ...code && { "X-Error-Code": code }, ...headers });
  throw Object.assign(new Error(message), { answer });
}

export const toBytes = (content) =>
  typeof content === "string" ? new TextEncoder().encode(content) : new Uint8Array(content);
export const digest = (algorithm, ...pieces) =>
  pieces.reduce((hash, piece) => hash.update(piece), createHash(algorithm)).digest("hex");

export async function readAll(body) {
  return Buffer.concat(await Array.fromAsync(body));
}

export async function readJson(body) {
  return JSON.parse((await readAll(body)).toString());
}

/** A file, or the range of it that was asked for. */
export function fileAnswer(bytes, range, headers) {
  headers = { "Content-Type": "application/octet-stream", "Accept-Ranges": "bytes", ...headers };
  const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(range ?? "") ?? [];
  if ((!from && !to) || !bytes.length) {
    // The JS client learns every size from Content-Range, even that of an empty file.
    return {
      status: 200,
      headers: { ...headers, ...range && { "Content-Range": `bytes */${bytes.length}` } },
      body: bytes,
    };
  }
  const start = from ? Number(from) : Math.max(0, bytes.length - Number(to));
  const end = from && to ? Math.min(Number(to) + 1, bytes.length) : bytes.length;
  if (start >= end) refuse(416, "Range not satisfiable", undefined, { "Content-Range": `bytes */${bytes.length}` });
  headers["Content-Range"] = `bytes ${start}-${end - 1}/${bytes.length}`;
  return { status: 206, headers, body: bytes.subarray(start, end) };
}

/** The request's body, counted into its record. While this sleeps, the socket's buffers fill. */
async function* meter(request, record, bytesPerSecond, signal) {
  const start = performance.now();
  for await (const piece of request) {
    record.bytes += piece.length;
    const early = start + record.bytes / bytesPerSecond * 1000 - performance.now();
    if (early > 0) await sleep(early, undefined, { signal });
    yield piece;
  }
}

/** Runs `handle` on the request's body and answers, as far as the fault's `action` allows. */
export async function deliver({ request, response, record, action, signal }, handle) {
  if (action === "stall") return;
  if (action === "drop") return request.socket.destroy();
  const body = meter(request, record, action?.bytesPerSecond ?? Infinity, signal);
  let answer = action;
  try {
    if (!action?.status) answer = await handle(body);
  } catch (error) {
    if (!error.answer) throw error;
    answer = error.answer;
  }
  // A client that is still sending would see a reset in place of an early refusal.
  for await (const _ of body);
  if (action === "landThenStall") return;
  if (action === "landThenDrop") return request.socket.destroy();
  const content = answer.body ?? "";
  if (content.constructor === Object) answer = json(content, answer.status, answer.headers);
  const bytes = answer.body instanceof Uint8Array ? answer.body : toBytes(answer.body ?? "");
  const isHead = request.method === "HEAD";
  if (action === "cut" && (isHead || !bytes.length)) return request.socket.destroy();
  if (!isHead) record.sent = bytes.length;
  response.writeHead(answer.status, { "Content-Length": bytes.length, ...answer.headers });
  if (action !== "cut") return response.end(isHead ? undefined : bytes);
  response.flushHeaders();
  response.write(bytes.subarray(0, bytes.length >> 1), () => response.destroy());
}

export async function listen(handler) {
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 600_000 }, handler);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(resolve);
        server.closeAllConnections();
      }),
  };
}
