// A loopback Hugging Face Hub for datasets, which checks what it is sent and fails on demand.

import assert from "node:assert/strict";
import * as api from "./hub-api.ts";
import { deliver, json, listen, refuse } from "./hub-http.ts";
import { Repo } from "./hub-repo.ts";
import { SIGNATURE, Storage, XET_TOKEN } from "./hub-storage.ts";
import { execute, PYTHON } from "./sandbox.ts";

export const rateLimited = (seconds) =>
  json({ error: "Too many requests" }, 429, { RateLimit: `"api";r=0;t=${seconds}` });

const NAME = "(?<name>[^/]+/[^/]+)";
const REVISION = "(?<revision>[^/]+)";
const DATASET = `/api/datasets/${NAME}`;
const stored = (method) => (call) => call.hub.storage[method](call);
const routes = (rows) =>
  rows.map(([step, pattern, access, handle]) => ({ step, pattern: new RegExp(`^${pattern}$`), access, handle }));

const HUB_ROUTES = routes([
  ["whoami", "GET /api/whoami-v2", "user", api.whoami],
  ["create", "POST /api/repos/create", "write", api.create],
  ["info", `GET ${DATASET}(/revision/${REVISION})?`, "read", api.info],
  ["tree", `GET ${DATASET}/tree/${REVISION}(/(?<path>.*))?`, "read", api.tree],
  ["resolve", `(GET|HEAD) /datasets/${NAME}/resolve/${REVISION}/(?<path>.+)`, "read", api.resolve],
  ["preupload", `POST ${DATASET}/preupload/${REVISION}`, "write", api.preupload],
  ["batch", `POST /datasets/${NAME}\\.git/info/lfs/objects/batch`, "write", stored("batch")],
  ["complete", "POST /api/complete_multipart/(?<id>\\d+)", "signed", stored("complete")],
  ["xet-token", `GET ${DATASET}/xet-write-token/${REVISION}`, "write", stored("xetToken")],
  ["commit", `POST ${DATASET}/commit/${REVISION}`, "write", api.commit],
]);

const STORAGE_ROUTES = routes([
  ["put", "PUT /put/(?<id>\\d+)", "signed", stored("put")],
  ["part", "PUT /part/(?<id>\\d+)/(?<number>\\d+)", "signed", stored("part")],
  ["download", `(GET|HEAD) /objects/${NAME}/(?<oid>\\w+)`, "signed", stored("download")],
  ["chunk", "GET /v1/chunks/[^/]+/\\w+", "xet", stored("chunk")],
  ["xorb", "POST /v1/xorbs/default/(?<hash>\\w+)", "xet", stored("xorb")],
  ["shard", "POST /v1/shards", "xet", stored("shard")],
]);

const NO_ROUTE = { step: "unknown", pattern: /^/, handle: () => refuse(404, "No such endpoint") };

export class HubServer {
  token = "hf_writesecret0123456789abcdefghijklm";
  readToken = "hf_readsecret0123456789abcdefghijklmn";
  /** "basic", "multipart", or "xet", which falls back to "basic" for a client that does not offer it. */
  transfer = "basic";
  partSize = 1 << 20;
  pageSize = 50;
  existsStatus = 409;
  missingStatus = 401;
  /** When false, LFS objects are checked as they stream and then dropped. */
  keepContent = true;
  /** Added to every request. */
  latencyMs = 0;
  /** Each `{ step, method, url, bytes, sent }`: how much of its body has been read, and the size of the answer. */
  requests = [];
  /** Sentences on what a careful client would not have done. */
  violations = [];
  /** Given `{ step, number, url }`, it may return an action: see `deliver`. */
  fault = () => undefined;

  storage = new Storage(this);
  #repos = new Map();
  #counts = new Map();
  #closing = new AbortController();
  #origins = [];
  #failures = [];

  static async start(box = undefined) {
    const hub = new HubServer();
    hub.url = await hub.#listen(HUB_ROUTES);
    hub.storageUrl = await hub.#listen(STORAGE_ROUTES);
    if (box) Object.assign(box.env, { HF_ENDPOINT: hub.url, HF_TOKEN: hub.token });
    return hub;
  }

  createRepo(name, { private: isPrivate = false, files = {} } = {}) {
    this.#repos.set(name, new Repo(name, isPrivate, files));
    return this.repo(name);
  }

  /** Commits as someone else would; null deletes. */
  commitFiles(name, files, title = "Edit by hand") {
    return this.repo(name).commitFiles(files, title);
  }

  repo(name) {
    return this.#repos.get(name);
  }

  files(name, commitIndex = -1) {
    return new Map([...this.repo(name).commits.at(commitIndex).files].map(([path, { bytes }]) => [path, bytes]));
  }

  text(name, path) {
    const bytes = this.repo(name)?.head.files.get(path)?.bytes;
    return bytes && new TextDecoder().decode(bytes);
  }

  async #listen(routes) {
    const origin = await listen((request, response) =>
      this.#serve(routes, new URL(request.url, origin.url), request, response).catch((error) => {
        // A client may leave in mid-body. Anything else is a bug here or in a test's fault.
        if (!["ECONNRESET", "ABORT_ERR", "ERR_STREAM_PREMATURE_CLOSE"].includes(error.code)) this.#failures.push(error);
        response.destroy();
      })
    );
    this.#origins.push(origin);
    return origin.url;
  }

  async #serve(routes, url, request, response) {
    const { method, headers } = request;
    const line = `${method} ${url.pathname}`;
    const { step, pattern, access, handle } = routes.find(({ pattern }) => pattern.test(line)) ?? NO_ROUTE;
    const record = { step, method, url: url.href, bytes: 0, sent: 0 };
    this.requests.push(record);
    const sent = url.href + JSON.stringify(headers);
    if (routes === STORAGE_ROUTES && [this.token, this.readToken].some((token) => sent.includes(token))) {
      this.violations.push(`${step} carried the Hub token to storage`);
    }
    const number = (this.#counts.get(step) ?? 0) + 1;
    this.#counts.set(step, number);
    if (this.latencyMs) await new Promise((resolve) => setTimeout(resolve, this.latencyMs));
    const action = await this.fault({ step, number, url: url.href });
    await deliver({ request, response, record, action, signal: this.#closing.signal }, (body) => {
      const groups = Object.entries(pattern.exec(line).groups ?? {});
      const named = Object.fromEntries(groups.map(([key, value]) => [key, value && decodeURIComponent(value)]));
      const admitted = this.#admit(access, named.name, url, headers);
      if (method === "PUT" && !headers["content-length"]) refuse(411, "Content-Length is required");
      return handle({ hub: this, url, headers, body, ...named, ...admitted });
    });
  }

  /** Checks a request's credentials, and gives its role and repository. */
  #admit(access, name, { searchParams }, { authorization }) {
    if (access === "signed" && ![...searchParams.values()].includes(SIGNATURE)) refuse(403, "Invalid signature");
    if (access === "xet" && authorization !== `Bearer ${XET_TOKEN}`) refuse(401, "Invalid Xet token");
    if (!["user", "read", "write"].includes(access)) return {};
    const role = { [`Bearer ${this.token}`]: "write", [`Bearer ${this.readToken}`]: "read" }[authorization];
    if (!role && (authorization || access !== "read")) refuse(401, "Invalid credentials in Authorization header");
    const repo = this.repo(name);
    const owns = role && name?.startsWith(`${api.OWNER}/`);
    if (name && (!repo || (repo.private && !owns))) refuse(this.missingStatus, "Repository not found", "RepoNotFound");
    if (access === "write" && (role !== "write" || (name && !owns))) refuse(403, "This token may not write here");
    return { role, repo };
  }

  async [Symbol.asyncDispose]() {
    const [failure] = this.#failures;
    this.#closing.abort();
    await Promise.all(this.#origins.map((origin) => origin.close()));
    if (failure) throw failure;
  }
}

/** Downloads a dataset with Python's huggingface_hub, and gives the folder. */
export async function pythonDownload(box, hub, repo) {
  const folder = Deno.makeTempDirSync({ dir: box.dir, prefix: "snapshot-" });
  const script = `import shutil, sys
from huggingface_hub import snapshot_download
shutil.copytree(snapshot_download(sys.argv[1], repo_type="dataset"), sys.argv[2], dirs_exist_ok=True)`;
  const { code, stderr } = await execute([PYTHON, "-c", script, repo, folder], {
    cwd: box.dir,
    clearEnv: true,
    timeout: 60_000,
    env: {
      HOME: box.dir,
      HF_HOME: box.path("python-hf-home"),
      // Python tells the Hub from its storage by host name alone, not by port.
      HF_ENDPOINT: hub.url.replace("127.0.0.1", "localhost"),
      HF_TOKEN: hub.readToken,
      HF_HUB_DISABLE_XET: "1",
      HF_HUB_DISABLE_TELEMETRY: "1",
      HF_HUB_DISABLE_PROGRESS_BARS: "1",
    },
  });
  assert.equal(code, 0, stderr);
  return folder;
}
