// The commands that write, each with a store to start from and the result of an undisturbed run.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { corpus } from "../../scripts/corpus.ts";
import { ApiServer, comments } from "./api-server.ts";
import { HubServer } from "./hub-server.ts";
import { assertSoundHistory, dumpPath, ledger } from "./publishing.ts";
import { execute, jsonl, zstd } from "./sandbox.ts";
import { NEEDS_ARIA2, seed } from "./swarm.ts";

export const MONTHS = ["2031-01", "2031-02"];
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

export function useBundle(box, prelude = "") {
  box.usePrelude(prelude);
}

/** Writes a dump of each month under `folder`, and returns them by path. */
export function writeDumps(box, folder, rows) {
  return Object.fromEntries(MONTHS.map((month) => {
    const [path, bytes] = [dumpPath("comments", month), zstd(jsonl([...corpus("comments", month, rows), "not json"]))];
    box.write(`${folder}/${path}`, bytes);
    return [path, bytes];
  }));
}

/** Each prepares `run/`, the only folder that its command changes, and gives the command. */
const SCENARIOS = {
  async process(box) {
    writeDumps(box, "earlier", 300);
    writeDumps(box, "in", 1500);
    await box.ok("process earlier/comments/RC_2031-01.zst");
    return { command: () => "process in/comments" };
  },

  async pull(box, servers) {
    const swarm = servers.use(await seed(box, writeDumps(box, "in", 1500)));
    await box.ok("catalog add", [swarm.torrent]);
    return { command: () => "pull 2031-01..2031-02 --type comments --process" };
  },

  async sub(box, servers) {
    const api = servers.use(await ApiServer.start(box));
    api.autoLimit = () => 100;
    api.records.comments = comments(1500, 1_600_000_000);
    await box.ok("sub test --kind comments -j 50 --before 1600020000");
    return { command: () => "sub test --kind comments -j 50 --before 2021" };
  },

  extract(box) {
    writeDumps(box, "in", 1500);
    return { command: () => "extract in/comments --min-score 2 --out run/out" };
  },

  async forget(box, servers) {
    const api = servers.use(await ApiServer.start(box));
    api.records.comments = comments(50, 1_600_000_000);
    writeDumps(box, "in", 1500);
    await box.ok("process in/comments");
    await box.ok("index 2031-02");
    await box.ok("user someone --kind comments -j 50");
    // The list's salt is random, so the list exists beforehand.
    await box.ok("forget --author nobody_at_all");
    const ids = MONTHS.flatMap((month) => [...corpus("comments", month, 1500)].slice(0, 3));
    return { command: () => `forget --author someone --id ${ids.map((line) => `t1_${JSON.parse(line).id}`)}` };
  },

  async index(box) {
    writeDumps(box, "in", 1500);
    await box.ok("process in/comments");
    return { command: () => "index" };
  },

  async publish(box, servers) {
    const hub = servers.use(await HubServer.start(box));
    writeDumps(box, "run/raw/reddit", 1500);
    return {
      command: (trial) => `publish 2031-01..2031-02 --type comments --force --commit --repo tester/t${trial}`,
      remote(trial) {
        const repo = `tester/t${trial}`;
        if (!hub.repo(repo)) return {};
        assertSoundHistory(hub, repo);
        const shards = [...hub.files(repo)].filter(([path]) => path.startsWith("data/"));
        return {
          shards: Object.fromEntries(shards.map(([path, bytes]) => [path, sha256(bytes)])),
          ledger: ledger(hub, repo).map((row) => [row.year, row.month, row.type, row.shards, row.count].join()),
        };
      },
    };
  },
};

export const COMMANDS = Object.keys(SCENARIOS);
export const needsOf = (name) => name === "pull" ? NEEDS_ARIA2 : {};

/** The files under a folder: shards and dumps by hash, manifests without what tells one run from another. */
export function snapshot(box, folder = "run") {
  const contentOf = (name) => {
    const path = `${folder}/${name}`;
    if (name.endsWith("_manifest.json")) return { ...JSON.parse(box.read(path)), source: undefined };
    return name.endsWith(".zst.json") ? "a receipt" : sha256(Deno.readFileSync(box.path(path)));
  };
  return Object.fromEntries(
    box.files(folder).filter((name) => !name.endsWith("index.db")).map((name) => [name, contentOf(name)]),
  );
}

/** What a reader finds in each unit: the files that a manifest stands beside, in its place or set aside as old. */
function unitsOf(box) {
  const names = box.files("run");
  const folders = names.flatMap((name) => /^(.*)\/_manifest\.json$/.exec(name)?.[1] ?? []);
  const units = {};
  for (const folder of folders.filter((folder) => !folder.endsWith(".new"))) {
    const unit = folder.replace(/\.arctic\/(.*)\.old$/, "$1");
    if (unit !== folder && folders.includes(unit)) continue;
    const files = Object.entries(snapshot(box, `run/${folder}`)).filter(([name]) => !name.endsWith(".tmp"));
    // Publishing takes shards away from its own scratch as it goes.
    if (!unit.includes("/publishing/")) units[unit] = Object.fromEntries(files);
  }
  return units;
}

export async function shell(box, script) {
  const { code, stderr } = await execute(["sh", "-ec", script], { cwd: box.dir });
  assert.equal(code, 0, stderr);
}

export class Scenario {
  #servers = new AsyncDisposableStack();
  #trial = 0;

  /** Runs the command once undisturbed, to learn its result and how long it takes. */
  static async start(box, name) {
    await using starting = new AsyncDisposableStack();
    const scenario = starting.use(Object.assign(new Scenario(), { box, name }));
    Object.assign(box.env, {
      ARCTIC_DATA_DIR: box.path("run/data"),
      ARCTIC_RAW_DIR: box.path("run/raw"),
      ARCTIC_WORK_DIR: box.path("run/work"),
      ARCTIC_CHUNK_LINES: "100",
    });
    await shell(box, "mkdir -p run/data run/raw run/work run/out");
    scenario.plan = await SCENARIOS[name](box, scenario.#servers);
    await shell(box, "cp -a run pristine");
    scenario.unitsBefore = unitsOf(box);
    const untouched = scenario.#result();
    const began = performance.now();
    await box.ok(scenario.command);
    scenario.duration = performance.now() - began;
    scenario.unitsAfter = unitsOf(box);
    scenario.expected = scenario.#result();
    assert.notDeepEqual(scenario.expected, untouched);
    starting.move();
    return scenario;
  }

  get command() {
    return this.plan.command(this.#trial);
  }

  #result() {
    return { files: snapshot(this.box), remote: this.plan.remote?.(this.#trial) };
  }

  /** Back to the state before the command. */
  async reset() {
    this.#trial++;
    await shell(this.box, "rm -rf run; cp -a pristine run");
  }

  /** Each unit is as it was or as it will be, and none has gone that is to stay. */
  assertOldOrNew() {
    const { unitsBefore: before, unitsAfter: after } = this;
    const now = unitsOf(this.box);
    for (const unit of Object.keys({ ...before, ...after, ...now })) {
      // A user's unit is emptied, and then removed.
      if (before[unit] && !after[unit] && now[unit]?.["_manifest.json"].records === 0) continue;
      if (!isDeepStrictEqual(now[unit], before[unit])) assert.deepEqual(now[unit], after[unit]);
    }
    this.plan.remote?.(this.#trial);
    return now;
  }

  /** `query` gives every record of the store's units, once. */
  async assertReadable() {
    const held = Object.entries(this.assertOldOrNew()).filter(([unit]) => !unit.startsWith("out/"));
    const records = held.reduce((sum, [, files]) => sum + files["_manifest.json"].records, 0);
    if (held.length === 0) return;
    const { rows } = await this.box.ok("query --fields id");
    assert.equal(new Set(rows.map(({ id }) => id)).size, rows.length);
    // The removal list applies at once, also to units that are yet to be rewritten.
    const final = Object.values(this.unitsAfter).reduce((sum, files) => sum + files["_manifest.json"].records, 0);
    assert.ok(rows.length === records || this.name === "forget" && rows.length === final, `${rows.length} rows`);
  }

  /** File for file the undisturbed result, so with no leftovers either. */
  assertFinished() {
    assert.deepEqual(this.#result(), this.expected);
  }

  async assertRecovers() {
    await this.box.ok(this.command);
    this.assertFinished();
  }

  /** Kills one run `share` of the way through, and says whether that left the store `untouched`, `midway` or `done`. */
  async killAt(share) {
    for (;;) {
      await this.reset();
      const untouched = this.#result();
      const began = performance.now();
      const running = this.box.run(this.command);
      const timer = setTimeout(running.kill, share * this.duration);
      const { code, stderr } = await running;
      clearTimeout(timer);
      assert.doesNotMatch(stderr, /\n\s+at /);
      if (code === 137) {
        const is = (result) => isDeepStrictEqual(this.#result(), result);
        return is(untouched) ? "untouched" : is(this.expected) ? "done" : "midway";
      }
      // It ended first, which does not count.
      assert.equal(code, 0, stderr);
      this.duration = 0.95 * Math.min(this.duration, performance.now() - began);
    }
  }

  [Symbol.asyncDispose]() {
    return this.#servers.disposeAsync();
  }
}
