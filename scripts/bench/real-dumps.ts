import { join } from "node:path";
import { RECORD_TYPES } from "../../src/records/schema.ts";
import { ifExists } from "../../src/runtime/files.ts";
import { BENCH_DIR, quote, shell } from "./harness.ts";

const COPIES = 7;
/** More than the sample spans. */
const SECONDS_APART = 11_000_000;

/** The sample several times over, with other ids and times. A short window keeps one copy from helping the next. */
async function lengthened(sample: string): Promise<string> {
  const path = join(BENCH_DIR, `real${COPIES}_comments.zst`);
  if (await ifExists(Deno.stat(path))) return path;
  const records = (await shell(`zstd -dc --long=31 ${quote(sample)}`)).split("\n").map((line) => JSON.parse(line));
  const text = `${path}.jsonl`;
  for (let copy = 0; copy < COPIES; copy++) {
    const lines = records.map((record) => {
      const time = Number(record.created_utc) + copy * SECONDS_APART;
      return JSON.stringify({ ...record, id: `${copy + 1}${record.id}`, created_utc: time }) + "\n";
    });
    await Deno.writeTextFile(text, lines.join(""), { append: copy > 0 });
  }
  await shell(`zstd -q -3 --rm ${quote(text)} -o ${quote(path)}`);
  return path;
}

/** None unless `ARCTIC_TEST_REAL_DATA` names the real sample's folder. */
export async function realDumps(): Promise<string[]> {
  const folder = Deno.env.get("ARCTIC_TEST_REAL_DATA");
  if (!folder) return [];
  const [comments, submissions] = RECORD_TYPES.map((type) => join(folder, `sample2016_${type}.zst`));
  return [await lengthened(comments), comments, submissions];
}
