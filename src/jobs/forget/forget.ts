// The job behind `forget`.

import { storeParts } from "../../engine/sources/store-parts.ts";
import type { Removals } from "../../records/removals.ts";
import { lock } from "../../runtime/lock.ts";
import { attempt, type OnOutcome } from "../../runtime/outcomes.ts";
import { Inventory } from "../../store/inventory.ts";
import type { Directories } from "../../store/layout.ts";
import { addRemovals, removalListPath } from "../../store/removal-list.ts";
import { type Conversion, startConversion } from "../conversion.ts";
import type { Workspace } from "../workspace.ts";
import { type ClearedUnit, clearStore } from "./clear-store.ts";
import { findUnsignedCopies } from "./find-copies.ts";

async function addToList(directories: Directories, added: Removals): Promise<void> {
  using _writer = await lock(`${removalListPath(directories)}.lock`, "the removal list");
  await addRemovals(directories, added);
}

/** Only the signed copy tells whose the others are, so this must come before it is removed. */
async function listUnsignedCopies(
  { engine, workspace: { directories } }: Conversion,
  authors: string[],
): Promise<void> {
  // Clearing reports a damaged unit.
  using inventory = await Inventory.open(directories, () => {});
  const ids = await findUnsignedCopies(engine.pool, storeParts(inventory), authors);
  await addToList(directories, { authors: [], ids });
}

export async function forget(workspace: Workspace, added: Removals, onOutcome: OnOutcome<ClearedUnit>): Promise<void> {
  // The list comes first. From here on every command applies it, however far the rewriting gets.
  await addToList(workspace.directories, added);
  using conversion = await startConversion(workspace, { convertsDumps: false });
  if (added.authors.length) {
    await attempt({ signal: workspace.signal, onOutcome }, "other copies", async () => {
      await listUnsignedCopies(conversion, added.authors);
      return { removed: 0 };
    });
  }
  await clearStore(conversion, onOutcome);
}
