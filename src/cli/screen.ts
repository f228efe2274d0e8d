// Standard error: messages, and progress as bars on a terminal or as a plain line now and then elsewhere.

import { styleText } from "node:util";
import { safeText } from "../formats/text/safe-text.ts";
import { writeAllSync } from "../runtime/files.ts";
import type { Meter, StartMeter } from "../runtime/progress.ts";
import type { RunningMeter } from "./meter-line.ts";

const REDRAW_MS = 200;
const PLAIN_LINE_MS = 10_000;
/** Work that ends sooner shows no progress. */
const FIRST_BAR_MS = 500;
/** A note waits no longer than this for a table to end. */
const MAX_HOLD_MS = 10_000;

/** Keeps notes back until it is disposed of. */
export interface NoteHold extends Disposable {
  readonly isOverdue: boolean;
}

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
  #heldNotes?: { text: string; time: number }[];
  #barsFrom = 0;
  #timer?: ReturnType<typeof setInterval>;
  #bars?: { (text: string): void; clear(): void };

  constructor(readonly options: ScreenOptions) {}

  say(message: string, tone?: "red" | "yellow" | "dim"): void {
    if (this.#isClosed) return;
    const safe = safeText(message);
    const text = `${tone && this.options.color ? styleText(tone, safe, { validateStream: false }) : safe}\n`;
    if (this.#heldNotes) return void this.#heldNotes.push({ text, time: performance.now() });
    this.clearBars();
    writeStderr(text);
  }

  /** For as long as a table is being printed on the same terminal. */
  readonly holdNotes = (): NoteHold => {
    const notes = this.#heldNotes ??= [];
    return {
      get isOverdue(): boolean {
        return notes.length > 0 && performance.now() - notes[0].time > MAX_HOLD_MS;
      },
      [Symbol.dispose]: () => this.#releaseNotes(),
    };
  };

  #releaseNotes(): void {
    this.clearBars();
    for (const { text } of this.#heldNotes ?? []) writeStderr(text);
    this.#heldNotes = undefined;
  }

  /** Nothing is shown after this. */
  close(): void {
    clearInterval(this.#timer);
    this.#meters.clear();
    this.#releaseNotes();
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
    this.#barsFrom ||= performance.now() + FIRST_BAR_MS;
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
    if (now < this.#barsFrom) return;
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
