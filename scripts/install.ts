// Installs `arctic` where Deno installs programs. The bundle is copied there, so the checkout can go.

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { bundle } from "./bundle.ts";
import { launchFlags } from "./launch.ts";
import { deno } from "./programs.ts";

// Deno takes a root that ends in bin for the folder of programs itself.
const root = resolve(Deno.env.get("DENO_INSTALL_ROOT") || join(homedir(), ".deno")).replace(/[/\\]bin$/, "");
const program = join(root, "share", "arctic", "arctic.js");
await bundle("arctic", program);
await deno(
  "install",
  "--global",
  "--force",
  "--no-config",
  "--root",
  root,
  "--name",
  "arctic",
  ...launchFlags("arctic"),
  program,
);
