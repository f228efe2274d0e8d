import { getLogger } from "@logtape/logtape";

/** Use it as a template tag, so that braces in users' text stay text. The command line decides what is shown. */
export const log = getLogger("arctic");
