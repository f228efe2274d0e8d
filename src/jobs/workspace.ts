// What every job has to work with. A job gives back results; what is shown of them is the command line's business.

import type { EngineOptions } from "../engine/engine.ts";
import type { EngineName } from "../store/manifest.ts";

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

export interface JobSettings {
  engine: EngineName;
  shardRows: number;
  /** The disk to leave free. */
  minFreeBytes: number;
  /** With less free disk than this, a download waits for the months before it. */
  downloadFloorBytes: number;
  timeoutMs: number;
  userAgent: string;
  services: Services;
}

export interface Workspace extends EngineOptions, JobSettings {}
