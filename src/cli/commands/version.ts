import { BUILD, VERSION } from "../../runtime/version.ts";
import type { Context } from "../context.ts";

export function run(context: Context): Promise<void> {
  return context.printRecord({ version: VERSION, commit: BUILD.commit, date: BUILD.date });
}
