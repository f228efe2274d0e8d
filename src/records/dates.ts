import { UsageError } from "../runtime/errors.ts";
import { ALL_TIME, type Interval } from "./intervals.ts";

const MAX_SECONDS = 253_402_300_800;
/** Stricter than Temporal, which would silently ignore a time zone in brackets. */
const ISO_FORM = /^[\d-]+(?:[T ][\d:]+(?:[.,]\d+)?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

function isoSeconds(text: string): number {
  const form = ISO_FORM.exec(text);
  if (!form) throw new RangeError("not an ISO 8601 time");
  const instant = Temporal.Instant.from(form[1] ? text : `${Temporal.PlainDateTime.from(text)}Z`);
  // Records have whole seconds, so rounding up keeps the same ones on each side.
  return instant.round({ smallestUnit: "second", roundingMode: "ceil" }).epochMilliseconds / 1000;
}

/** Epoch seconds, in UTC unless the text has an offset. */
export function parseDate(text: string, flag: string): number {
  const given = text.trim();
  const [, year, month = "1", day = "1", time = ""] = /^(\d{4})(?:-(\d\d?)(?:-(\d\d?)([T ].+)?)?)?$/i.exec(given) ?? [];
  try {
    if (year) return isoSeconds(`${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}${time}`);
    // Eight digits are more likely 20240131 than a second in 1970.
    if (/^\d{8}(T.+)?$/i.test(given)) return isoSeconds(given);
  } catch {
    // Refused below.
  }
  if (/^(0|\d{9,}(\.\d+)?)$/.test(given) && Number(given) < MAX_SECONDS) {
    // Rounds up by looking at the text, since a double would lose a small fraction.
    const hasFraction = /\.0*[1-9]/.test(given);
    return parseInt(given) + (hasFraction ? 1 : 0);
  }
  const hint = /^\d{13}$/.test(given)
    ? "epoch time is in seconds, not milliseconds"
    : "write 2024, 2024-01, 2024-01-31, 2024-01-31T12:00:00Z or epoch seconds";
  throw new UsageError(`${flag}: "${text}" is not a date; ${hint}`);
}

/** Undefined when neither end is given. */
export function parsePeriod(after?: string, before?: string): Interval | undefined {
  if (after === undefined && before === undefined) return undefined;
  const start = after === undefined ? ALL_TIME[0] : parseDate(after, "--after");
  const end = before === undefined ? ALL_TIME[1] : parseDate(before, "--before");
  if (start >= end) throw new UsageError(`--after ${after} is not earlier than --before ${before}, which is exclusive`);
  return [start, end];
}
