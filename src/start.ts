// The program and each of its threads begin here, and are told apart by name.

import { reportUncaughtErrors, serve } from "./runtime/thread.ts";

/** For the threads that decompress and parse. The command's thread prints its own uncaught errors. */
function serveAsParser(service: Promise<object>): void {
  reportUncaughtErrors();
  serve(service);
  // Nearly every task needs zstd, which is slow to load. The thread would otherwise be idle until its first task.
  process.getBuiltinModule("node:zlib");
}

export async function start(entryUrl: string): Promise<void> {
  switch (self.name) {
    case "decoder":
      return serveAsParser(import("./formats/dump/decoder-service.ts"));
    case "worker":
      return serveAsParser(import("./engine/worker-service.ts"));
    case "command":
      return serve(import("./cli/command-service.ts"));
    default: {
      const { main } = await import("./cli/main.ts");
      await main(Deno.args, entryUrl);
    }
  }
}
