import project from "../../deno.json" with { type: "json" };

export const VERSION: string = project.version;

/** scripts/bundle.ts puts it at the top of the bundle. A run from source has neither. */
export const BUILD = (globalThis as { ARCTIC_BUILD?: { commit: string; date: string } }).ARCTIC_BUILD ??
  { commit: "source", date: "unknown" };
