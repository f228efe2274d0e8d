// Standard error: messages, and progress as bars on a terminal or as a plain line now and then elsewhere.

import { styleText } from "node:util";
import { safeText } from "../formats/text/safe-text.ts";
import { writeAllSync } from "../runtime/files.ts";
import type { Meter, StartMeter } from "../runtime/progress.ts";
import type { RunningMeter } from "./meter-line.ts";

const REDRAW_MS = 200;
const PLAIN_LINE_MS = 10_000;

export function writeStderr(text: string): void {
  const bytes = new TextEncoder().encode(text);
  try {
    writeAllSync(Deno.stderr, bytes);
  } catch {
    // Nobody is listening, and the work goes on.
  }
}

export function terminalWidth(): number {
  return Deno.consoleSize().columns || 80;
}

export interface ScreenOptions {
  quiet: boolean;
  color: boolean;
  /** A terminal that can redraw lines. */
  interactive: boolean;
}

export class Screen {
  readonly #meters = new Set<RunningMeter>();
  #isClosed = false;
  #timer?: ReturnType<typeof setInterval>;
  #bars?: { (text: string): void; clear(): void };

  constructor(readonly options: ScreenOptions) {}

  say(message: string, tone?: "red" | "yellow" | "dim"): void {
    if (this.#isClosed) return;
    this.clearBars();
    const text = safeText(message);
    writeStderr(`${tone && this.options.color ? styleText(tone, text, { validateStream: false }) : text}\n`);
  }

  /** Nothing is shown after this. */
  close(): void {
    clearInterval(this.#timer);
    this.#meters.clear();
    this.clearBars();
    this.#isClosed = true;
  }

  /** They come back at the next redraw. */
  clearBars(): void {
    this.#bars?.clear();
  }

  readonly startMeter: StartMeter = (label, unit, total): Meter => {
    const meter: RunningMeter = {
      label,
      unit,
      total,
      done: 0,
      samples: [],
      [Symbol.dispose]: (): void => {
        this.#meters.delete(meter);
        if (this.#meters.size) return;
        clearInterval(this.#timer);
        this.#timer = undefined;
        this.clearBars();
      },
    };
    this.#meters.add(meter);
    if (!this.options.quiet) this.#timer ??= setInterval(() => this.#tick(), REDRAW_MS);
    return meter;
  };

  #lastPlainLine = performance.now();

  async #tick(): Promise<void> {
    const now = performance.now();
    for (const meter of this.#meters) {
      // The rate is that of the last half minute, so a resumed download does not count what it already had.
      if (meter.done || meter.samples.length) meter.samples.push({ time: now, done: meter.done });
      if (meter.samples.length > 30_000 / REDRAW_MS) meter.samples.shift();
    }
    if (!this.options.interactive && now - this.#lastPlainLine < PLAIN_LINE_MS) return;
    this.#lastPlainLine = now;
    const { meterLine } = await import("./meter-line.ts");
    if (!this.options.interactive) return this.#meters.forEach((meter) => this.say(meterLine(meter)));

    const { createLogUpdate } = await import("log-update");
    const stream = {
      write: writeStderr,
      get columns(): number {
        return terminalWidth();
      },
    };
    this.#bars ??= createLogUpdate(stream as unknown as NodeJS.WritableStream, { showCursor: true });
    if (this.#meters.size) this.#bars(Array.from(this.#meters, (meter) => meterLine(meter, stream.columns)).join("\n"));
  }
}
