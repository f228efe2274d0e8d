export { runQuery } from "./run-query.ts";
export { shardWriter } from "./write-shards.ts";
