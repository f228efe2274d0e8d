// A temporary home in which a test runs the real command line.

import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { constants, zstdCompressSync } from "node:zlib";
import { currentBundle } from "../../scripts/current-bundle.ts";
import { fromBundle } from "../../scripts/launch.ts";

/** Tests run what users get, since a bundle can fail where its source works. */
export const BUNDLE = await currentBundle("arctic");

export const REAL_DATA = Deno.env.get("ARCTIC_TEST_REAL_DATA");
export const PYTHON = Deno.env.get("ARCTIC_TEST_PYTHON");

/** How many random questions a test asks. */
export const roundsOr = (usual) => Number(Deno.env.get("ARCTIC_TEST_ROUNDS") ?? usual);

export function hasProgram(name) {
  return (Deno.env.get("PATH") ?? "").split(":").some((directory) => {
    try {
      return Deno.statSync(join(directory, name)).isFile;
    } catch {
      return false;
    }
  });
}

export const jsonl = (records) =>
  records.map((record) => (typeof record === "string" ? record : JSON.stringify(record)) + "\n").join("");
export const parseJsonl = (text) => text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
export const zstd = (content) => zstdCompressSync(content, { params: { [constants.ZSTD_c_checksumFlag]: 1 } });

/** Runs any program to its end. */
export function execute([program, ...args], { stdin, timeout = 120_000, ...options } = {}) {
  const child = new Deno.Command(program, {
    args,
    stdin: stdin === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
    ...options,
  }).spawn();
  const kill = (signal = "SIGKILL") => {
    try {
      child.kill(signal);
    } catch {
      // It has ended.
    }
  };
  const timer = setTimeout(kill, timeout);
  if (stdin !== undefined) new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
  const result = child.output().then(({ code, stdout: bytes, stderr }) => {
    clearTimeout(timer);
    const decode = (bytes) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
    const stdout = decode(bytes);
    return {
      code,
      bytes,
      stdout,
      stderr: decode(stderr),
      get rows() {
        return parseJsonl(stdout);
      },
    };
  });
  return Object.assign(result, { kill, pid: child.pid });
}

/** Splits on spaces; an array's items stay whole. */
const words = (args) => args.flatMap((part) => Array.isArray(part) ? part : part.split(" "));

export class Sandbox {
  dir = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "arctic-test-" }));
  launcher = fromBundle(BUNDLE);
  // Every service points at a closed loopback port until a test starts its own.
  env = {
    HOME: this.dir,
    PATH: Deno.env.get("PATH"),
    DENO_DIR: Deno.env.get("DENO_DIR") ??
      join(Deno.env.get("XDG_CACHE_HOME") ?? join(Deno.env.get("HOME"), ".cache"), "deno"),
    DENO_NO_UPDATE_CHECK: "1",
    ARCTIC_DATA_DIR: join(this.dir, "data"),
    ARCTIC_DHT: "off",
    ARCTIC_API_URL: "http://127.0.0.1:1",
    ARCTIC_CATALOG_URL: "http://127.0.0.1:1",
    ARCTIC_TORRENT_URL: "http://127.0.0.1:1",
    ARCTIC_TRACKERS: "off",
    HF_ENDPOINT: "http://127.0.0.1:1",
  };

  path(...parts) {
    return join(this.dir, ...parts);
  }

  write(name, content) {
    Deno.mkdirSync(dirname(this.path(name)), { recursive: true });
    Deno.writeFileSync(this.path(name), typeof content === "string" ? new TextEncoder().encode(content) : content);
    return name;
  }

  read(name) {
    return Deno.readTextFileSync(this.path(name));
  }

  /** From now on, commands run in the build that has DuckDB. */
  async useDuckdb() {
    this.launcher = fromBundle(await currentBundle("duckdb"), "duckdb");
  }

  /** From now on, every thread runs `prelude` before the program. */
  usePrelude(prelude) {
    this.write("arctic.js", `${prelude}\n${Deno.readTextFileSync(BUNDLE)}`);
    this.launcher = fromBundle(this.path("arctic.js"));
  }

  /** The files under a folder, at any depth, without lock files. */
  files(folder = "") {
    let entries = [];
    try {
      entries = [...Deno.readDirSync(this.path(folder))];
    } catch {
      // A missing folder holds nothing.
    }
    return entries.flatMap(({ name, isDirectory }) =>
      isDirectory ? this.files(join(folder, name)).map((inner) => join(name, inner)) : [name]
    )
      .filter((name) => !name.endsWith(".lock")).sort();
  }

  /** The last argument may be options: `env`, `stdin`, `timeout`, and `wrap`, words that go in front of the command. */
  run(...args) {
    const { env, wrap = [], ...options } = args.at(-1).constructor === Object ? args.pop() : {};
    return execute([...wrap, ...this.launcher, ...words(args)], {
      cwd: this.dir,
      clearEnv: true,
      env: { ...this.env, ...env },
      ...options,
    });
  }

  /** Runs, and asserts the exit code and that no stack trace showed. */
  async exits(code, ...args) {
    const result = await this.run(...args);
    assert.equal(result.code, code, `arctic ${args.join(" ")} exited ${result.code}\n${result.stderr}`);
    assert.doesNotMatch(result.stderr, /\n\s+at /);
    return result;
  }

  ok(...args) {
    return this.exits(0, ...args);
  }

  [Symbol.dispose]() {
    Deno.removeSync(this.dir, { recursive: true });
  }
}

/** A test with its own sandbox. */
export function test(name, body, options = {}) {
  Deno.test({
    name,
    ...options,
    async fn() {
      using box = new Sandbox();
      await body(box);
    },
  });
}

export async function until(condition, what = "a condition") {
  for (
    const deadline = Date.now() + 60_000;
    !await condition();
    await new Promise((resolve) => setTimeout(resolve, 10))
  ) {
    assert.ok(Date.now() < deadline, `waited a minute for ${what}`);
  }
}

/** The words that run a command on a terminal of the given width. */
export function onTerminal(columns) {
  return ["sh", "-c", `exec script -qec "stty cols ${columns} rows 50; $(printf "'%s' " "$@")" /dev/null`, "sh"];
}
