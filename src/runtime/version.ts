import project from "../../deno.json" with { type: "json" };

export const VERSION: string = project.version;

export interface BuildInfo {
  commit: string;
  date: string;
}

/** scripts/bundle.ts sets this at the top of the bundle. It is unset in a run from source. */
const { ARCTIC_BUILD } = globalThis as { ARCTIC_BUILD?: BuildInfo };

export const BUILD: BuildInfo = ARCTIC_BUILD ?? { commit: "source", date: "unknown" };
