import { measureBudget } from "../engine/budget.ts";
import { UsageError } from "../runtime/errors.ts";
import { loadCatalog } from "../sources/catalog/catalog.ts";
import { Downloads } from "../sources/torrent/downloads.ts";
import type { Context } from "./context.ts";

function isHostAndPort(text: string): boolean {
  const port = Number(/^[\w.-]+:(\d+)$/.exec(text)?.[1]);
  return port >= 1 && port <= 65535;
}

/** The catalog and the torrent client that a command downloads with. It opens no connection by itself. */
export async function startDownloads(
  { settings, screen }: Context,
  { stallMs, force }: { stallMs: number; force?: boolean },
): Promise<Downloads> {
  const { directories, minFreeBytes, timeoutMs, userAgent, services: { torrentUrl, trackers, dhtRouters } } = settings;
  const router = dhtRouters?.find((router) => !isHostAndPort(router));
  if (router) throw new UsageError(`ARCTIC_DHT: "${router}" is invalid. Give off, or a list of host:port.`);
  const tracker = trackers?.find((tracker) => !/^(https?|udp):$/.test(URL.parse(tracker)?.protocol ?? ""));
  if (tracker) {
    throw new UsageError(
      `ARCTIC_TRACKERS: "${tracker}" is invalid. Give off, or a list of http, https or udp addresses.`,
    );
  }
  return new Downloads(await loadCatalog(directories), {
    directories,
    minFreeBytes,
    timeoutMs,
    userAgent,
    torrentUrl,
    trackers,
    dhtRouters,
    stallMs,
    force,
    maxDownloads: measureBudget(settings.workers).maxDownloads,
    startMeter: screen.startMeter,
  });
}
