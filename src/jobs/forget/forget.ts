// The job behind `forget`.

import type { Removals } from "../../records/removals.ts";
import { lock } from "../../runtime/lock.ts";
import type { OnOutcome } from "../../runtime/outcomes.ts";
import { addRemovals, removalListPath } from "../../store/removal-list.ts";
import { startConversion } from "../conversion.ts";
import type { Workspace } from "../workspace.ts";
import { type ClearedUnit, clearStore } from "./clear-store.ts";

export async function forget(workspace: Workspace, added: Removals, onOutcome: OnOutcome<ClearedUnit>): Promise<void> {
  const { directories } = workspace;
  {
    // The list comes first. From here on every command applies it, however far the rewriting gets.
    using _writer = await lock(`${removalListPath(directories)}.lock`, "the removal list");
    await addRemovals(directories, added);
  }
  using conversion = await startConversion(workspace, { convertsDumps: false });
  await clearStore(conversion, onOutcome);
}
