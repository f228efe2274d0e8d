// The real clients keep the loopback Hub honest.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { commit, createRepo, datasetInfo, downloadFile, listFiles, whoAmI } from "@huggingface/hub";
import { HubServer, pythonDownload, rateLimited } from "./support/hub-server.ts";
import { PYTHON, test, until } from "./support/sandbox.ts";

const NAME = "tester/arctic";
const CONTENT = {
  "README.md": Buffer.from("# Arctic\n"),
  "data/random.parquet": randomBytes(1_200_000),
  "data/text.parquet": Buffer.from(Array.from({ length: 60_000 }, (_, index) => `comment ${index}\n`).join("")),
  // Xet groups the bytes of such numbers before it compresses them.
  "data/more/numbers.parquet": Buffer.from(Uint32Array.from({ length: 100_001 }, (_, index) => index).buffer),
};

const client = (hub) => ({ hubUrl: hub.url, accessToken: hub.token, repo: { type: "dataset", name: NAME } });
const add = (path, content) => ({ operation: "addOrUpdate", path, content: new Blob([content]) });
const send = (hub, operations, more = {}) =>
  commit({ ...client(hub), title: "Add", parentCommit: hub.repo(NAME).head.sha, operations, ...more });
const count = (hub, wanted) => hub.requests.filter(({ step }) => step === wanted).length;

for (const [transfer, step] of Object.entries({ basic: "put", multipart: "part", xet: "xorb" })) {
  test(`the hub takes files by ${transfer} transfer and gives them back`, async (box) => {
    await using hub = Object.assign(await HubServer.start(box), { transfer, partSize: 300_000 });
    await createRepo({ ...client(hub), private: true });
    const operations = Object.entries(CONTENT).map(([path, bytes]) => ({
      operation: "addOrUpdate",
      path,
      content: pathToFileURL(box.path(box.write(path, bytes))),
    }));
    await send(hub, operations);
    for (const [path, bytes] of Object.entries(CONTENT)) {
      assert.ok(bytes.equals(hub.files(NAME).get(path)), path);
      const blob = await downloadFile({ ...client(hub), path });
      assert.ok(bytes.equals(new Uint8Array(await blob.arrayBuffer())), path);
    }
    const uploads = count(hub, step);
    assert.ok(uploads > 0);
    await send(hub, operations);
    assert.equal(count(hub, step), uploads);
    hub.keepContent = false;
    await send(hub, [add("dropped.parquet", randomBytes(400_000))]);
    assert.equal(hub.repo(NAME).head.files.get("dropped.parquet").size, 400_000);
    assert.deepEqual(hub.violations, []);
  });

  test(`the hub refuses a wrong hash by ${transfer} transfer`, async () => {
    await using hub = Object.assign(await HubServer.start(), { transfer });
    hub.createRepo(NAME);
    const damaging = async (url, init) => {
      if (init?.method !== "PUT" && !url.includes("/xorbs/")) return fetch(url, init);
      const body = await new Response(init.body).bytes();
      body[100] ^= 1;
      return fetch(url, { ...init, body });
    };
    await assert.rejects(send(hub, [add("a.parquet", randomBytes(5000))], { fetch: damaging }), {
      statusCode: 400,
    });
    assert.equal(hub.repo(NAME).objects.size, 0);
  });
}

test("the hub answers reads, and refuses what the real one does", async () => {
  await using hub = Object.assign(await HubServer.start(), { pageSize: 2 });
  const info = () => datasetInfo({ ...client(hub), name: NAME, additionalFields: ["sha"] });
  const list = (more) => Array.fromAsync(listFiles({ ...client(hub), ...more }), ({ path }) => path);
  await assert.rejects(info(), { statusCode: 401 });
  hub.createRepo(NAME, { files: CONTENT });
  const { sha } = await info();
  assert.equal((await whoAmI({ ...client(hub), accessToken: hub.readToken })).auth.accessToken.role, "read");
  assert.deepEqual(await list({ path: "data" }), ["data/more", "data/random.parquet", "data/text.parquet"]);
  assert.equal((await list({ recursive: true })).length, 7);
  assert.equal(await downloadFile({ ...client(hub), path: "missing" }), null);
  await assert.rejects(list({ path: "missing" }), { statusCode: 404 });
  await assert.rejects(createRepo(client(hub)), { statusCode: 409 });
  await assert.rejects(send(hub, [add("a", "a")], { accessToken: hub.readToken }), { statusCode: 403 });
  await assert.rejects(send(hub, [{ operation: "delete", path: "missing" }]), { statusCode: 404 });
  hub.commitFiles(NAME, { "README.md": null });
  await assert.rejects(send(hub, [add("a", "a")], { parentCommit: sha }), { statusCode: 412 });
  await send(hub, [add("a", "a")], { parentCommit: undefined });
  assert.equal(hub.violations.length, 1);
});

test("the hub fails on demand", async () => {
  await using hub = await HubServer.start();
  const { commits } = hub.createRepo(NAME);
  const actions = [[rateLimited(1), 0], ["drop", 0], ["stall", 0], ["cut", 1], ["landThenDrop", 1], [
    "landThenStall",
    1,
  ]];
  for (const [action, landed] of actions) {
    const before = commits.length;
    const abort = new AbortController();
    hub.fault = ({ step }) => {
      if (step !== "commit") return;
      if (/stall/i.test(action)) setTimeout(() => abort.abort(), 100);
      return action;
    };
    await assert.rejects(send(hub, [add("a", "a")], { abortSignal: abort.signal }));
    assert.equal(commits.length - before, landed, action);
  }
  hub.fault = ({ step }) => step === "commit" ? { bytesPerSecond: 500 } : undefined;
  const slow = send(hub, [add("slow", "a")]);
  await until(() => hub.repo(NAME).committing);
  hub.fault = () => undefined;
  await assert.rejects(send(hub, [add("rival", "a")]), { statusCode: 409 });
  await slow;
});

test("Python downloads the same bytes from the hub", async (box) => {
  await using hub = await HubServer.start(box);
  hub.createRepo(NAME, { private: true, files: CONTENT });
  const folder = await pythonDownload(box, hub, NAME);
  for (const [path, bytes] of Object.entries(CONTENT)) assert.ok(bytes.equals(Deno.readFileSync(join(folder, path))));
  assert.deepEqual(hub.violations, []);
}, { ignore: !PYTHON });
