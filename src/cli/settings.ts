// The global flags and the environment, resolved into plain values.

import { isAbsolute, join, resolve } from "node:path";
import type { Limits } from "../engine/budget.ts";
import type { JobSettings, Services } from "../jobs/workspace.ts";
import type { Format, OutputOptions } from "../formats/text/layout.ts";
import { UsageError } from "../runtime/errors.ts";
import { VERSION } from "../runtime/version.ts";
import type { Directories } from "../store/layout.ts";
import type { EngineName } from "../store/manifest.ts";
import { amount, count, engineName, MAX_WORKERS, onOrOff, routerList, trackerList, webAddress } from "./values.ts";

export interface GlobalFlags {
  output?: Format | "auto";
  fields?: string[];
  header: boolean;
  template?: string;
  verbatim?: boolean;
  bom?: boolean;
  color: "auto" | "always" | "never";
  limit?: number;
  quiet?: boolean;
  verbose?: boolean;
  workers?: number;
  dataDir?: string;
  rawDir?: string;
  workDir?: string;
  repoRoot?: string;
  engine?: EngineName;
  chunkLines?: number;
  timeout?: number;
  userAgent?: string;
}

export interface Settings {
  output: OutputOptions;
  /** Whether `--output` was given. */
  formatChosen: boolean;
  color: { stdout: boolean; stderr: boolean };
  /** Standard error is a terminal that can redraw lines. */
  interactive: boolean;
  quiet: boolean;
  verbose: boolean;
  limits: Limits;
  directories: Directories;
  job: JobSettings;
  /** The shards in one commit, where the environment says. */
  commitShards?: number;
}

/** An empty variable counts as unset, as it does in an Actions `env:` block. */
function variable(name: string): string | undefined {
  return Deno.env.get(name) || undefined;
}

function parsedVariable<Value>(name: string, parse: (text: string) => Value): Value | undefined {
  const text = variable(name);
  try {
    return text === undefined ? undefined : parse(text);
  } catch (error) {
    throw new UsageError(`${name}="${text}" is invalid. ${(error as Error).message}`);
  }
}

function home(): string {
  const path = variable("HOME") ?? variable("USERPROFILE");
  if (!path) throw new UsageError("HOME is not set; pass --data-dir");
  return path;
}

/** Left to find the working directory itself, `resolve` takes milliseconds to load node:process. */
export function absolutePath(path: string): string {
  return isAbsolute(path) ? resolve(path) : resolve(Deno.cwd(), path);
}

/** `--data-dir=~/x` and a quoted variable reach us with the tilde in them. */
export function expandHome(path: string): string {
  return absolutePath(path.replace(/^~(?=$|[/\\])/, home));
}

function hubTokenPath(): string {
  // A service may have no home, and needs none unless it publishes.
  const cache = variable("XDG_CACHE_HOME") ?? join(variable("HOME") ?? variable("USERPROFILE") ?? "/", ".cache");
  return expandHome(variable("HF_TOKEN_PATH") ?? join(variable("HF_HOME") ?? join(cache, "huggingface"), "token"));
}

function resolveDirectories(flags: GlobalFlags): Directories {
  const dataHome = (): string => variable("XDG_DATA_HOME") ?? join(home(), ".local", "share");
  const data = expandHome(flags.dataDir ?? variable("ARCTIC_DATA_DIR") ?? join(dataHome(), "arctic"));
  const work = expandHome(flags.workDir ?? variable("ARCTIC_WORK_DIR") ?? join(data, "work"));
  return {
    data,
    raw: expandHome(flags.rawDir ?? variable("ARCTIC_RAW_DIR") ?? join(data, "raw")),
    work,
    repo: expandHome(flags.repoRoot ?? variable("ARCTIC_REPO_ROOT") ?? join(work, "publishing")),
  };
}

function resolveLimits({ workers = 0 }: GlobalFlags): Limits {
  const limit = (name: string): number | undefined => parsedVariable(name, count(0, MAX_WORKERS));
  return {
    workers,
    maxDownloads: limit("ARCTIC_MAX_DOWNLOADS"),
    maxProcess: limit("ARCTIC_MAX_PROCESS"),
    maxConvertWorkers: limit("ARCTIC_MAX_CONVERT"),
    maxDecodes: limit("ARCTIC_MAX_DECODES"),
  };
}

function resolveServices(): Services {
  return {
    hubUrl: parsedVariable("HF_ENDPOINT", webAddress) ?? "https://huggingface.co",
    hubToken: { value: variable("HF_TOKEN"), path: hubTokenPath() },
    apiUrl: parsedVariable("ARCTIC_API_URL", webAddress) ?? "https://arctic-shift.photon-reddit.com",
    catalogUrl: parsedVariable("ARCTIC_CATALOG_URL", webAddress) ??
      "https://raw.githubusercontent.com/ArthurHeitmann/arctic_shift/master/download_links.md",
    torrentUrl: parsedVariable("ARCTIC_TORRENT_URL", webAddress) ?? "https://academictorrents.com/download",
    trackers: parsedVariable("ARCTIC_TRACKERS", trackerList),
    dhtRouters: parsedVariable("ARCTIC_DHT", routerList),
  };
}

function resolveJobSettings(flags: GlobalFlags): JobSettings {
  const gigabytes = (name: string): number => (parsedVariable(name, amount) ?? 0) * 1e9;
  return {
    engine: flags.engine ?? parsedVariable("ARCTIC_ENGINE", engineName) ?? "native",
    shardRows: flags.chunkLines ?? parsedVariable("ARCTIC_CHUNK_LINES", count(1)) ?? 500_000,
    minFreeBytes: gigabytes("ARCTIC_MIN_FREE_GB"),
    downloadFloorBytes: gigabytes("ARCTIC_DOWNLOAD_FLOOR_GB"),
    timeoutMs: flags.timeout ?? 60_000,
    userAgent: flags.userAgent ?? `arctic/${VERSION} (command line for the public Reddit archive)`,
    services: resolveServices(),
  };
}

export function resolveSettings(flags: GlobalFlags): Settings {
  const canDraw = (stream: { isTerminal(): boolean }): boolean => stream.isTerminal() && variable("TERM") !== "dumb";
  const colors = (stream: { isTerminal(): boolean }): boolean =>
    flags.color === "auto" ? canDraw(stream) && !variable("NO_COLOR") : flags.color === "always";
  const format = flags.output === "auto" ? undefined : flags.output;
  const quiet = flags.quiet ?? false;
  return {
    output: {
      format: format ?? (Deno.stdout.isTerminal() ? "table" : "jsonl"),
      fields: flags.fields ?? [],
      template: flags.template,
      header: flags.header,
      verbatim: flags.verbatim ?? false,
      bom: flags.bom ?? false,
      limit: flags.limit ?? 0,
    },
    formatChosen: format !== undefined,
    color: { stdout: colors(Deno.stdout), stderr: colors(Deno.stderr) },
    interactive: canDraw(Deno.stderr),
    quiet,
    verbose: flags.verbose ?? (!quiet && parsedVariable("ARCTIC_VERBOSE", onOrOff) === true),
    limits: resolveLimits(flags),
    directories: resolveDirectories(flags),
    job: resolveJobSettings(flags),
    // To the Go tool, 0 in the variable means its default.
    commitShards: parsedVariable("ARCTIC_COMMIT_EVERY", count(0)) || undefined,
  };
}
