import { loadCatalog } from "../sources/catalog/catalog.ts";
import { Downloads } from "../sources/torrent/downloads.ts";
import type { Workspace } from "./workspace.ts";

/** The catalog and the torrent client that a job downloads with. It opens no connection by itself. */
export async function startDownloads(workspace: Workspace, stallMs: number, force = false): Promise<Downloads> {
  const { directories, minFreeBytes, timeoutMs, userAgent, signal, startMeter, budget } = workspace;
  const { torrentUrl, trackers, dhtRouters } = workspace.services;
  return new Downloads(await loadCatalog(directories), {
    directories,
    minFreeBytes,
    timeoutMs,
    userAgent,
    signal,
    torrentUrl,
    trackers,
    dhtRouters,
    stallMs,
    force,
    maxDownloads: budget.maxDownloads,
    startMeter,
  });
}
