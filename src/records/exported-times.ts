// Times as exports spell them. A time without a zone is in UTC, as Reddit's all are.

/** From 2001 up to 2242. A number in this range is seconds as it stands, which kernel/scanned-columns.ts knows too. */
export const ORDINARY_SECONDS = [1e9, 2 ** 33] as const;

/** Seconds, milliseconds, microseconds and nanoseconds. No time since 2001 can be taken for another unit's. */
const PER_SECOND = [1n, 10n ** 3n, 10n ** 6n, 10n ** 9n];
/** The range of a JavaScript date. */
const EARLIEST_SECOND = -8_640_000_000_000n;

const YEAR_FIRST =
  /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?)? ?(?:Z|UTC|GMT|([+-])(\d\d):?(\d\d)?(?: UTC)?)?$/i;
/** As in HTTP and mail: Mon, 01 Jan 2024 09:06:40 GMT. */
const MONTH_BY_NAME = /^(?:\w{3}, )?\d\d? [a-z]{3} \d{4} \d\d:\d\d:\d\d (?:GMT|UTC|[+-]\d{4})$/i;
const DATE_AS_DIGITS = /^(20\d\d)(\d\d)(\d\d)$/;

/** Undefined for anything else, and above all for 01/02/2024, which is two different days. */
export function secondsFromText(text: string): number | undefined {
  if (MONTH_BY_NAME.test(text)) return Date.parse(text) / 1000 || undefined;
  const parts = YEAR_FIRST.exec(text);
  if (!parts) return undefined;
  const [year, month, day, hour, minute, second] = parts.slice(1, 7).map((digits = "0") => Number(digits));
  const time = new Date(Date.UTC(year, month - 1, day, hour, minute, second));
  const exists = time.getUTCMonth() === month - 1 && time.getUTCDate() === day && minute < 60 && second < 60;
  if (!exists) return undefined;
  const [sign, offsetHours = "0", offsetMinutes = "0"] = parts.slice(7);
  const offset = Number(offsetHours) * 3600 + Number(offsetMinutes) * 60;
  return time.getTime() / 1000 - (sign === "-" ? -offset : offset);
}

/** The size of the number tells its unit. */
export function secondsFromEpoch(epoch: bigint): number | undefined {
  const [earliest, latest] = ORDINARY_SECONDS;
  if (epoch < EARLIEST_SECOND) return undefined;
  if (epoch < earliest) {
    const date = DATE_AS_DIGITS.exec(String(epoch));
    if (!date) return Number(epoch);
    return secondsFromText(date.slice(1).join("-")) ?? Number(epoch);
  }
  const seconds = PER_SECOND.map((unit) => Number(epoch / unit)).find((seconds) => seconds < latest);
  return seconds !== undefined && seconds >= earliest ? seconds : undefined;
}
