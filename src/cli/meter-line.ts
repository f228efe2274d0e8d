import prettyBytes from "pretty-bytes";
import prettyMs from "pretty-ms";
import { safeLine } from "../formats/text/safe-text.ts";
import type { Meter, MeterUnit } from "../runtime/progress.ts";

export interface RunningMeter extends Meter {
  label: string;
  unit: MeterUnit;
  samples: { time: number; done: number }[];
}

const MAX_BAR = 30;
const MIN_BAR = 6;

/** With a `width`, the room that the figures leave is a bar. */
export function meterLine({ label, unit, done, total, detail, samples }: RunningMeter, width = 0): string {
  const amount = (count: number): string =>
    unit === "bytes" ? prettyBytes(count) : `${Math.round(count).toLocaleString("en")} ${unit}`;
  const [first, last] = [samples.at(0), samples.at(-1)];
  const rate = first && last && last.time > first.time
    ? Math.max(0, last.done - first.done) / (last.time - first.time) * 1000
    : 0;
  const share = total ? Math.min(1, done / total) : undefined;
  const figures = [
    total ? `${Math.floor(share! * 100)}% of ${amount(total)}` : amount(done),
    `${amount(rate)}/s`,
    total && rate > 0 && `${prettyMs(Math.max(1, Math.ceil((total - done) / rate)) * 1000, { unitCount: 2 })} left`,
    detail,
  ].filter(Boolean).join(", ");
  const name = safeLine(label);
  // Room is kept for the figures at their longest, so that the bar does not jitter.
  const cells = Math.min(MAX_BAR, width - name.length - Math.max(figures.length + 3, detail ? 54 : 44));
  if (share === undefined || cells < MIN_BAR) return `${name}: ${figures}`;
  return `${name} ${"█".repeat(share * cells).padEnd(cells, "░")} ${figures}`;
}
