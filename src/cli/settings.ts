// The global flags and the environment, resolved into plain values.

import { join, resolve } from "node:path";
import type { Format, OutputOptions } from "../formats/text/layout.ts";
import { UsageError } from "../runtime/errors.ts";
import { VERSION } from "../runtime/version.ts";
import type { Directories } from "../store/layout.ts";
import type { Engine } from "../store/manifest.ts";
import { amount, count, engineName, listOrOff, webAddress } from "./values.ts";

export interface GlobalFlags {
  output?: Format;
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
  engine?: Engine;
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
  workers: number;
  directories: Directories;
  engine: Engine;
  shardRows: number;
  minFreeBytes: number;
  timeoutMs: number;
  userAgent: string;
  services: Services;
}

export interface Services {
  apiUrl: string;
  hubUrl: string;
  /** The Hub's token, or else the file that may hold it. */
  hubToken: { value?: string; path: string };
  catalogUrl: string;
  /** Where `<info hash>.torrent` files are. */
  torrentUrl: string;
  /** Replaces the built-in catalog's trackers; empty for none. */
  trackers?: string[];
  /** Replaces the public DHT routers; empty turns the DHT off. */
  dhtRouters?: string[];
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

/** `--data-dir=~/x` and a quoted variable reach us with the tilde in them. */
export function expandHome(path: string): string {
  return resolve(path.replace(/^~(?=$|[/\\])/, home));
}

function hubTokenPath(): string {
  // A service may have no home, and needs none unless it publishes.
  const cache = variable("XDG_CACHE_HOME") ?? join(variable("HOME") ?? variable("USERPROFILE") ?? "/", ".cache");
  return expandHome(variable("HF_TOKEN_PATH") ?? join(variable("HF_HOME") ?? join(cache, "huggingface"), "token"));
}

export function resolveSettings(flags: GlobalFlags): Settings {
  const data = expandHome(
    flags.dataDir ?? variable("ARCTIC_DATA_DIR") ??
      join(variable("XDG_DATA_HOME") ?? join(home(), ".local", "share"), "arctic"),
  );
  const canDraw = (stream: { isTerminal(): boolean }): boolean => stream.isTerminal() && variable("TERM") !== "dumb";
  const colors = (stream: { isTerminal(): boolean }): boolean =>
    flags.color === "auto" ? canDraw(stream) && !variable("NO_COLOR") : flags.color === "always";
  return {
    output: {
      format: flags.output ?? (Deno.stdout.isTerminal() ? "table" : "jsonl"),
      fields: flags.fields ?? [],
      template: flags.template,
      header: flags.header,
      verbatim: flags.verbatim ?? false,
      bom: flags.bom ?? false,
      limit: flags.limit ?? 0,
    },
    formatChosen: flags.output !== undefined,
    color: { stdout: colors(Deno.stdout), stderr: colors(Deno.stderr) },
    interactive: canDraw(Deno.stderr),
    quiet: flags.quiet ?? false,
    verbose: flags.verbose ?? false,
    workers: flags.workers ?? 0,
    directories: {
      data,
      raw: expandHome(flags.rawDir ?? variable("ARCTIC_RAW_DIR") ?? join(data, "raw")),
      work: expandHome(flags.workDir ?? variable("ARCTIC_WORK_DIR") ?? join(data, "work")),
    },
    engine: flags.engine ?? parsedVariable("ARCTIC_ENGINE", engineName) ?? "native",
    shardRows: flags.chunkLines ?? parsedVariable("ARCTIC_CHUNK_LINES", count(1)) ?? 500_000,
    minFreeBytes: (parsedVariable("ARCTIC_MIN_FREE_GB", amount) ?? 0) * 1e9,
    timeoutMs: flags.timeout ?? 60_000,
    userAgent: flags.userAgent ?? `arctic/${VERSION} (command line for the public Reddit archive)`,
    services: {
      hubUrl: parsedVariable("HF_ENDPOINT", webAddress) ?? "https://huggingface.co",
      hubToken: { value: variable("HF_TOKEN"), path: hubTokenPath() },
      apiUrl: parsedVariable("ARCTIC_API_URL", webAddress) ?? "https://arctic-shift.photon-reddit.com",
      catalogUrl: parsedVariable("ARCTIC_CATALOG_URL", webAddress) ??
        "https://raw.githubusercontent.com/ArthurHeitmann/arctic_shift/master/download_links.md",
      torrentUrl: parsedVariable("ARCTIC_TORRENT_URL", webAddress) ?? "https://academictorrents.com/download",
      trackers: parsedVariable("ARCTIC_TRACKERS", listOrOff),
      dhtRouters: parsedVariable("ARCTIC_DHT", listOrOff),
    },
  };
}
