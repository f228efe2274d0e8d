export { queryStore } from "./query-store.ts";
export { shardEngine } from "./write-shards.ts";
