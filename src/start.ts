// The program and each of its threads begin here, and are told apart by name.

import { reportUncaughtErrors, serve } from "./runtime/thread.ts";

export async function start(entryUrl: string): Promise<void> {
  // The command's thread tells the user of its own.
  if (self.name === "decoder" || self.name === "worker") reportUncaughtErrors();
  if (self.name === "decoder") serve(import("./formats/dump/decoder-service.ts"));
  else if (self.name === "worker") serve(import("./engine/worker-service.ts"));
  else if (self.name === "command") serve(import("./cli/command-service.ts"));
  else await (await import("./cli/main.ts")).main(Deno.args, entryUrl);
}
