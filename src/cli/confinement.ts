// What each command may reach. Its work runs in a thread that has these permissions and no others.

import { dirname } from "node:path";
import { UsageError } from "../runtime/errors.ts";
import { realPathOf, statIfExists } from "../runtime/files.ts";
import type { Role } from "../runtime/thread.ts";
import { isDatasetAddress } from "../sources/hub/address.ts";
import { EXTRACTION_FILE, MANIFEST_FILE, TOTALS_FOLDER } from "../store/manifest.ts";
import type { Invocation } from "./commands.ts";
import { listValues } from "./list-flags.ts";
import type { SelectionFlags } from "./selection.ts";
import { absolutePath, expandHome, type Settings } from "./settings.ts";

export interface Reach {
  /** Beside arctic's own directories. What may be written may also be read. */
  read?: (string | undefined)[];
  write?: (string | undefined)[];
  /** Addresses, or true where peers or a server choose the hosts. */
  net?: string[] | true;
  /** The threads that it is sure to ask for. */
  threads?: Role[];
}

const listFiles = (...lists: (string[] | undefined)[]): string[] =>
  lists.flatMap((list) => list ?? []).filter((item) => item.startsWith("@")).map((item) => expandHome(item.slice(1)));

function selectionFiles(flags: SelectionFlags): (string | undefined)[] {
  return [...listFiles(listValues(flags)), flags.pseudonymize && expandHome(flags.pseudonymize)];
}

/** The inputs, and where the records of an extraction would be if one of them were a folder or a file in it. */
function withExtractionsAbove(...inputs: (string | undefined)[]): string[] {
  const above = ["..", "../.."].flatMap((up) => [`${up}/${EXTRACTION_FILE}`, `${up}/${TOTALS_FOLDER}`]);
  return inputs.flatMap((input) => input === undefined ? [] : [input, ...above.map((path) => `${input}/${path}`)]);
}

/** The command's thread may see the chart, and not the folder that it is in. */
function chartFile(path?: string): string | undefined {
  if (path === undefined || statIfExists(dirname(expandHome(path)))?.isDirectory) return path && expandHome(path);
  throw new UsageError(`--chart: there is no folder ${dirname(path)}`);
}

/** A unit that is named itself is locked and swapped in the folder above it. */
function folderToIndex(path: string): string {
  return statIfExists(`${path}/${MANIFEST_FILE}`) ? `${path}/..` : path;
}

async function hasOwnTorrents({ directories }: Settings): Promise<boolean> {
  return (await (await import("../sources/catalog/files.ts")).readEntries(directories, "added")).length > 0;
}

/** Undefined for a command that reads nothing from anyone, and so needs no thread of its own. */
export async function reachOf({ name, args }: Invocation, settings: Settings): Promise<Reach | undefined> {
  const { apiUrl, catalogUrl, hubToken } = settings.job.services;
  // The Hub chooses the hosts that hold its files.
  const reading = (scopes: (string | undefined)[], flags: SelectionFlags): Reach =>
    scopes.some((scope) => scope !== undefined && isDatasetAddress(scope))
      ? { read: [hubToken.path, ...selectionFiles(flags)], net: true, threads: ["worker"] }
      : { read: [...withExtractionsAbove(...scopes), ...selectionFiles(flags)], threads: ["worker"] };
  switch (name) {
    case "process":
      return {
        read: withExtractionsAbove(...args.inputs),
        write: [args.out],
        threads: ["decoder", "worker"],
      };
    case "index":
      return { write: args.scopes.map(folderToIndex), threads: ["worker"] };
    case "query":
      return { ...reading([args.scope], args.flags), write: [args.out] };
    case "count":
      return { ...reading(args.scopes, args.flags), write: [chartFile(args.chart)] };
    case "sql":
      return { read: [args.scope] };
    case "extract":
      return {
        read: [...withExtractionsAbove(...args.inputs), ...selectionFiles(args.flags)],
        write: [args.out],
        net: args.pull || [],
        threads: ["decoder", "worker"],
      };
    case "forget":
      return { read: listFiles(args.author, args.id) };
    case "fetch":
      return {
        read: listFiles(args.names),
        net: args.stallMs !== undefined && await hasOwnTorrents(settings) || [apiUrl],
      };
    case "catalog":
      return { net: args.sizes || [] };
    case "catalog refresh":
      return { net: [catalogUrl] };
    case "catalog add":
      return /^(magnet|https?):/i.test(args.torrent) ? { net: true } : { read: [args.torrent] };
    case "pull":
      return { read: [args.source && hubToken.path], net: true };
    case "publish":
      return { read: [hubToken.path], net: true };
    default:
      return ["version", "info", "plan", "completions"].includes(name) ? undefined : {};
  }
}

function hostAndPort(address: string): string {
  const { hostname, port, protocol } = new URL(address);
  return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

export function permissionsFor(
  { read = [], write = [], net = [] }: Reach,
  { directories }: Settings,
): Record<Role, Deno.PermissionOptionsObject> {
  const paths = (named: (string | undefined)[]): string[] =>
    named.flatMap((path) => path === undefined ? [] : [absolutePath(path)]);
  // The inventory is opened by its real path.
  const writable = [...Object.values(directories), realPathOf(directories.data), ...paths(write)];
  // The threads that parse strangers' data can read, and do nothing else. A permission that is not named is denied.
  const reader = { read: [...writable, ...paths(read)], import: "inherit" as const };
  const hosts = net === true ? "inherit" : net.length > 0 && net.map(hostAndPort);
  return {
    decoder: reader,
    worker: reader,
    command: { ...reader, write: writable, net: hosts, env: "inherit", sys: "inherit", ffi: "inherit" },
  };
}
