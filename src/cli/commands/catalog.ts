import { RECORD_TYPES } from "../../records/schema.ts";
import { NoDataError } from "../../runtime/errors.ts";
import { dumpSizes } from "../../sources/catalog/sizes.ts";
import type { Context } from "../context.ts";
import { startDownloads } from "../downloads.ts";
import { Targets } from "../targets.ts";

export async function run(context: Context, { sizes }: { sizes: boolean }): Promise<number> {
  await using report = context.report({
    month: "text",
    in_bundle: "boolean",
    comments_bytes: "int64",
    submissions_bytes: "int64",
  });
  const { timeoutMs, output } = context.settings;
  await using downloads = await startDownloads(context, { stallMs: timeoutMs });
  const { catalog, library } = downloads;
  const months = catalog.months.slice(0, output.limit || undefined);
  if (months.length === 0) throw new NoDataError("every torrent is withdrawn; `arctic catalog add` takes your own");

  const dumps = sizes ? months.flatMap((month) => RECORD_TYPES.map((type) => catalog.monthSources(type, month))) : [];
  const { bytes, failures } = await dumpSizes(dumps, (source) => library.read(source));
  await report.print(months.map((month, row) => ({
    month,
    in_bundle: catalog.inBundle(month),
    ...Object.fromEntries(RECORD_TYPES.map((type, at) => [`${type}_bytes`, bytes[row * RECORD_TYPES.length + at]])),
  })));

  const targets = new Targets();
  if (failures.size === 0 || bytes.some(Boolean)) await targets.attempt("catalog", () => Promise.resolve());
  for (const [infoHash, error] of failures) await targets.attempt(`torrent ${infoHash}`, () => Promise.reject(error));
  return targets.exitCode;
}
