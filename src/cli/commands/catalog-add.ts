import { addTorrent } from "../../jobs/catalog.ts";
import type { Context } from "../context.ts";
import { CHANGE_FIELDS, changeRow } from "./catalog-refresh.ts";

export async function run(context: Context, { torrent, stallMs }: { torrent: string; stallMs: number }): Promise<void> {
  await using report = context.report(CHANGE_FIELDS);
  const changes = await addTorrent(context.workspace(), torrent, stallMs);
  await report.print(changes.map(changeRow));
}
