// Each command's code loads only when it runs.

import type { Context } from "./context.ts";

const COMMANDS = {
  catalog: () => import("./commands/catalog-list.ts"),
  "catalog add": () => import("./commands/catalog-add.ts"),
  "catalog refresh": () => import("./commands/catalog-refresh.ts"),
  check: () => import("./commands/check.ts"),
  completions: () => import("./commands/completions.ts"),
  count: () => import("./commands/count.ts"),
  entityInfo: () => import("./commands/entity-info.ts"),
  extract: () => import("./commands/extract.ts"),
  forget: () => import("./commands/forget.ts"),
  fetch: () => import("./commands/fetch.ts"),
  index: () => import("./commands/index.ts"),
  info: () => import("./commands/info.ts"),
  plan: () => import("./commands/plan.ts"),
  process: () => import("./commands/process.ts"),
  publish: () => import("./commands/publish.ts"),
  pull: () => import("./commands/pull.ts"),
  query: () => import("./commands/query.ts"),
  sql: () => import("./commands/sql.ts"),
  stats: () => import("./commands/stats.ts"),
  version: () => import("./commands/version.ts"),
};

type Name = keyof typeof COMMANDS;
type Arguments<Command extends Name> = Parameters<Awaited<ReturnType<typeof COMMANDS[Command]>>["run"]> extends
  [Context, infer Args] ? Args
  : Record<string, never>;

export type Invocation = { [Command in Name]: { name: Command; args: Arguments<Command> } }[Name];

/** Resolves to the exit code. */
export async function runCommand(context: Context, { name, args }: Invocation): Promise<number> {
  const { run } = await COMMANDS[name]() as { run(context: Context, args: unknown): Promise<number | void> };
  return await run(context, args) ?? 0;
}
