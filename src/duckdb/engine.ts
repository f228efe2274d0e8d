export { runQuery } from "./run-query.ts";
export { writeShards } from "./write-shards.ts";
