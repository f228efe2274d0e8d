// The entry point of the program and of each of its threads, which are told apart by name.

import { serve, setThreadEntry } from "./src/runtime/thread.ts";

setThreadEntry(import.meta.url);
if (self.name === "decoder") serve(import("./src/dump/decoder-service.ts"));
else if (self.name === "worker") serve(import("./src/convert/worker-service.ts"));
else await (await import("./src/cli/main.ts")).main(Deno.args);
