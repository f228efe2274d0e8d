import assert from "node:assert/strict";
import { Thread } from "../src/runtime/thread.ts";

Deno.test("a call moves its buffers, and shares those that are shared", async () => {
  using thread = new Thread("worker", (_role, port) => {
    port.onmessage = ({ data: { id, argument } }) => {
      argument.view[0] = 7;
      port.postMessage({ id, value: argument.names.length });
    };
    return () => port.close();
  });
  const shared = new SharedArrayBuffer(1);
  const argument = {
    shared,
    view: new Uint8Array(shared),
    names: Array(100).fill("name"),
    pair: ["name", new Uint8Array(1)],
    columns: Array.from({ length: 100 }, () => ({ bytes: new Uint8Array(1) })),
  };
  assert.equal(await thread.call("any", argument), 100);
  assert.equal(argument.view[0], 7);
  assert.ok(argument.pair[1].buffer.detached);
  assert.ok(argument.columns[99].bytes.buffer.detached);
});
