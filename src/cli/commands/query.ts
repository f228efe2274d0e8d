import { query } from "../../jobs/query/query.ts";
import { RECORD_TYPES } from "../../records/schema.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import { tellOfNotHeld, tellOfUnmatched } from "../closing-notes.ts";
import type { Context } from "../context.ts";
import { openRecordOutput } from "../record-output.ts";
import { resolveScope } from "../scope.ts";
import { resolveSelection, type SelectionFlags } from "../selection.ts";

export interface QueryArguments {
  scope?: string;
  user: boolean;
  flags: SelectionFlags;
}

export async function run(context: Context, { scope: text, user, flags }: QueryArguments): Promise<void> {
  const { kind: types = RECORD_TYPES, threads: wholeThreads = false } = flags;
  if (flags.pseudonymize !== undefined && context.settings.output.fields.includes("raw")) {
    throw new UsageError("--pseudonymize cannot be used with the field raw");
  }
  const { scope, selection, remedy } = await resolveScope(text, user, await resolveSelection(flags));
  const request = { scope, types, selection, wholeThreads };
  const summary = await query(
    context.workspace(),
    request,
    (shapes) => openRecordOutput(context, shapes, wholeThreads),
  );
  // Only names from flags are reported here. A name given as the scope gets its own message below.
  const isFromFlag = ({ list }: { list: string }): boolean => {
    if (list === "subreddits") return Boolean(flags.subreddit);
    if (list === "authors") return Boolean(flags.author);
    return true;
  };
  tellOfUnmatched(summary.unmatched.filter(isFromFlag));
  if (!summary.holdsAny) throw new NoDataError(`nothing of that is held; ${remedy}`);
  tellOfNotHeld(summary.notHeld);
  if (summary.lacksIndex) log.info`that read every row; after arctic index, such a look-up reads only what it finds`;
  if (summary.records === 0) throw new NoDataError("no record matches");
}
