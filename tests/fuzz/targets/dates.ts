// A date or a list of months is refused or means what plain arithmetic says. The documented forms are never refused.

import assert from "node:assert/strict";
import { parseDate } from "../../../src/records/dates.ts";
import { monthOf, monthStart, resolveMonths } from "../../../src/records/months.ts";
import { mutateText } from "../random.ts";
import { unlessRefused } from "../targets.ts";

export const OUTCOMES = ["date read", "date refused", "months read", "months refused"];

const TOKENS = [
  ..."0123456789-+:.,TtZz \n/−",
  "..",
  "00",
  "60",
  "24",
  "+01:00",
  ":30",
  ".0000001",
  "[UTC]",
  "[Asia/Tokyo]",
];
const DAY = /^(?:(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?|(\d{4})(\d\d)(\d\d))(?:[T ](.+))?$/i;
const TIME = /^(\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?(?:Z|([+-])(\d\d)(?::?(\d\d))?)?$/i;
const KNOWN = { first: "2005-06", last: "2026-10" };

function expectedSeconds(text) {
  const roundUp = (fraction = "") => Number(/[1-9]/.test(fraction));
  const epoch = /^(0|\d{9,})(?:\.(\d+))?$/.exec(text);
  if (epoch) return Number(epoch[1]) + roundUp(epoch[2]);
  const parts = DAY.exec(text);
  const time = parts && TIME.exec(parts[7] ?? "00");
  if (!time) return undefined;
  const [year, month = 1, day = 1] = parts.slice(1, 7).filter(Boolean).map(Number);
  const [, hour, minute = 0, second = 0, fraction, sign, zoneHour = 0, zoneMinute = 0] = time;
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  if (date.getUTCMonth() !== month - 1 || date.getUTCDate() !== day || hour > 23 || minute > 59 || second > 60) return;
  const offset = (sign === "-" ? -1 : 1) * (zoneHour * 3600 + zoneMinute * 60);
  // Epoch time has no leap second.
  return date / 1000 + hour * 3600 + minute * 60 + Math.min(second, 59) + roundUp(fraction) - offset;
}

function expectedMonths(list) {
  const numberOf = (text) => {
    const [, year, month] = /^(\d{4})-(\d\d?)$/.exec(text.trim()) ?? [];
    return month >= 1 && month <= 12 ? year * 12 + (month - 1) : NaN;
  };
  const numbers = new Set();
  for (const part of list.split(",").filter((part) => part.trim())) {
    const [start, end = start, ...more] = part.split("..");
    const [first, last] = [numberOf(start || KNOWN.first), numberOf(end || KNOWN.last)];
    if (more.length || Number.isNaN(first + last) || start && end && first > last) return undefined;
    for (let number = first; number <= last; number++) numbers.add(number);
  }
  const padded = (number, digits) => String(number).padStart(digits, "0");
  return [...numbers].sort((a, b) => a - b).map((n) => `${padded(Math.floor(n / 12), 4)}-${padded(n % 12 + 1, 2)}`);
}

function generate(random) {
  const instant = () => new Date((1e9 + random.below(1e9)) * 1000).toISOString();
  const month = () => instant().slice(0, 7);
  if (random.oneIn(10)) {
    const part = () => random.pick([month(), month(), `${month()}..${month()}`, `..${month()}`, `${month()}..`]);
    const list = random.list(1, 2, part).join();
    return { months: random.oneIn(4) ? list : mutateText(random, list, TOKENS) };
  }
  const iso = instant();
  const good = random.pick([
    iso,
    iso.slice(0, random.pick([4, 7, 10, 16, 19])),
    iso.slice(0, 19).replace("T", " ") + random.pick(["Z", "+05:30", "-0800", "+01"]),
    iso.replace(/[-:]|\.000/g, ""),
    `${Date.parse(iso) / 1000}${random.pick(["", ".5"])}`,
  ]);
  return { good, date: mutateText(random, good, TOKENS, 2000) };
}

function check({ months, good, date }) {
  if (months !== undefined) {
    const resolved = unlessRefused(() => resolveMonths({ months: [months] }, KNOWN));
    assert.deepEqual(resolved, expectedMonths(months));
    if (resolved?.length) assert.equal(monthOf(monthStart(resolved[0], 1) - 1), resolved[0]);
    return resolved ? "months read" : "months refused";
  }
  assert.equal(parseDate(good, "--after"), expectedSeconds(good));
  const seconds = unlessRefused(() => parseDate(date, "--after"));
  if (seconds === undefined) return "date refused";
  // Adding 0 turns -0 into 0.
  assert.equal(seconds + 0, expectedSeconds(date.trim()), `${date} was read as ${seconds}`);
  return "date read";
}

export const prepare = () => ({ generate, check });
