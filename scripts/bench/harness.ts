// Times whole processes side by side. It needs Linux, GNU time, zstd and the DuckDB command line.

import { join } from "node:path";
import { monthlyDumpName } from "../../src/records/dump-names.ts";
import type { RecordType } from "../../src/records/schema.ts";
import { ifExists, removeTree } from "../../src/runtime/files.ts";
import { corpus } from "../corpus.ts";
import { currentBundle } from "../current-bundle.ts";
import { fromBundle } from "../launch.ts";

export const BENCH_DIR = Deno.env.get("ARCTIC_BENCH_DIR") ?? "/var/tmp/arctic-bench";
export const SCRATCH = join(BENCH_DIR, "scratch");
const ROUNDS = Number(Deno.env.get("ARCTIC_BENCH_ROUNDS") ?? 3);
const ARCTIC = fromBundle(await currentBundle("arctic"));

export const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
export const arctic = (args: string): string => `${ARCTIC.map(quote).join(" ")} -q ${args}`;

export async function shell(script: string): Promise<string> {
  const { success, stdout, stderr } = await new Deno.Command("bash", { args: ["-eo", "pipefail", "-c", script] })
    .output();
  if (!success) throw new Error(`${script}\n${new TextDecoder().decode(stderr)}`);
  return new TextDecoder().decode(stdout).trim();
}

export const duckdb = (sql: string): string => `duckdb -noheader -list -c ${quote(sql)}`;

/** Made once, and kept. */
export async function dumpOf(type: RecordType, month: string, rows: number): Promise<string> {
  const path = join(BENCH_DIR, String(rows), monthlyDumpName(type, month));
  if (await ifExists(Deno.stat(path))) return path;
  await Deno.mkdir(join(path, ".."), { recursive: true });
  const zstd = new Deno.Command("zstd", { args: ["-qf", "-3", "--long=31", "-o", `${path}.part`], stdin: "piped" })
    .spawn();
  const writer = zstd.stdin.getWriter();
  let text = "";
  for (const line of corpus(type, month, rows)) {
    text += line + "\n";
    if (text.length < 1e6) continue;
    await writer.write(new TextEncoder().encode(text));
    text = "";
  }
  await writer.write(new TextEncoder().encode(text));
  await writer.close();
  if (!(await zstd.status).success) throw new Error("zstd failed");
  await Deno.rename(`${path}.part`, path);
  return path;
}

/** A store of one month of comments. */
export async function storeOf(rows: number): Promise<string> {
  const store = join(BENCH_DIR, String(rows), "store");
  await shell(arctic(`process ${quote(await dumpOf("comments", "2025-01", rows))} --data-dir ${quote(store)}`));
  return store;
}

export interface Timing {
  seconds: number;
  peakMb: number;
}

/** A virtual machine hands idle memory back to its host, and whoever touches it next pays double. This pays first. */
function warmMemory(gigabytes: number): void {
  const held = Array.from({ length: gigabytes }, () => new Uint8Array(2 ** 30).fill(1));
  for (const bytes of held) bytes.buffer.transfer(0);
}

interface RaceOptions {
  rounds?: number;
  warmGb?: number;
  beforeRound?(): Promise<unknown>;
}

/** Takes turns, and gives each contender's median time and highest peak. Each writes under `SCRATCH/<its name>`. */
export async function race<Name extends string>(
  contenders: Record<Name, string>,
  { rounds = ROUNDS, warmGb = 5, beforeRound }: RaceOptions = {},
): Promise<Record<Name, Timing>> {
  const runs = new Map<string, Timing[]>();
  const report = join(BENCH_DIR, "time.txt");
  for (let round = 0; round < rounds; round++) {
    await beforeRound?.();
    for (const [name, script] of Object.entries<string>(contenders)) {
      await removeTree(join(SCRATCH, name));
      await Deno.mkdir(join(SCRATCH, name), { recursive: true });
      warmMemory(warmGb);
      const start = performance.now();
      await shell(
        `cd ${quote(join(SCRATCH, name))}; /usr/bin/time -f %M -o ${quote(report)} bash -eo pipefail -c ${
          quote(script)
        } >stdout`,
      );
      const seconds = (performance.now() - start) / 1000;
      runs.set(name, [...runs.get(name) ?? [], {
        seconds,
        peakMb: Number(await Deno.readTextFile(report)) * 1024 / 1e6,
      }]);
    }
  }
  const summary = (timings: Timing[]): Timing => ({
    seconds: timings.map(({ seconds }) => seconds).sort((a, b) => a - b)[timings.length >> 1],
    peakMb: Math.round(Math.max(...timings.map(({ peakMb }) => peakMb))),
  });
  return Object.fromEntries(Array.from(runs, ([name, timings]) => [name, summary(timings)])) as Record<Name, Timing>;
}

/** Throws unless the two relations hold the same rows, each as often. */
export async function assertSameRows(ours: string, theirs: string): Promise<void> {
  const digest = (relation: string): string => `SELECT count(*), sum(hash(rows)) FROM (FROM ${relation}) AS rows;`;
  const [first, second] = (await shell(duckdb(digest(ours) + digest(theirs)))).split("\n");
  if (first !== second) throw new Error(`${ours} and ${theirs} differ: ${first} against ${second}`);
}

export const seconds = (timing: Timing): string => `${timing.seconds.toFixed(2)} s`;
export const cost = (timing: Timing): string => `${seconds(timing)}, ${timing.peakMb} MB`;
export const ratio = (a: number, b: number): string => `${(a / b).toFixed(2)}x`;

export function printRow(...cells: (string | number)[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

export function printHeader(...names: string[]): void {
  console.log();
  printRow(...names);
  printRow(...names.map(() => "---"));
}
