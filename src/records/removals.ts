import type { IdsByType } from "./ids.ts";

/** What `forget` has listed: names and bare ids, in lower case. */
export interface Removals {
  authors: string[];
  ids: IdsByType;
}
