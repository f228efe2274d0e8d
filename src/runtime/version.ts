import project from "../../deno.json" with { type: "json" };

export const VERSION: string = project.version;

/** A run from source has neither. */
export const BUILD = { commit: "source", date: "unknown" };
