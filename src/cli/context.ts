// What a command has to work with: its settings, the terminal, and the workspace that it hands to its job.

import { configureSync, type LogRecord } from "@logtape/logtape";
import { Budget } from "../engine/budget.ts";
import type { Workspace } from "../jobs/workspace.ts";
import type { ColumnType } from "../records/batch.ts";
import { failedWriting } from "../runtime/errors.ts";
import { writeAll } from "../runtime/files.ts";
import { type Destination, Report } from "./printer.ts";
import { Screen, terminalWidth } from "./screen.ts";
import type { Settings } from "./settings.ts";

const TONES = { trace: "dim", debug: "dim", info: undefined, warning: "yellow", error: "red", fatal: "red" } as const;

export class Context {
  readonly screen: Screen;
  readonly stdout: Destination;

  constructor(readonly settings: Settings, readonly signal: AbortSignal) {
    const { quiet, verbose, interactive, color } = settings;
    this.screen = new Screen({ quiet, interactive, color: color.stderr });
    const isTerminal = Deno.stdout.isTerminal();
    this.stdout = {
      color: color.stdout,
      width: isTerminal ? terminalWidth() : undefined,
      holdNotes: isTerminal && Deno.stderr.isTerminal() ? this.screen.holdNotes : undefined,
      write: async (bytes): Promise<boolean> => {
        if (isTerminal) this.screen.clearBars();
        try {
          await writeAll(Deno.stdout, bytes);
          return true;
        } catch (error) {
          if (error instanceof Deno.errors.BrokenPipe) return false;
          throw failedWriting("standard output", error);
        }
      },
    };
    configureSync({
      sinks: { screen: ({ message, level }: LogRecord) => this.screen.say(message.join(""), TONES[level]) },
      loggers: [
        // Warnings outlast --quiet: they are how a user learns that rows were left out.
        { category: "arctic", sinks: ["screen"], lowestLevel: verbose ? "debug" : quiet ? "warning" : "info" },
        { category: ["logtape", "meta"], sinks: ["screen"], lowestLevel: "error" },
      ],
    });
  }

  workspace(): Workspace {
    const { settings: { job, directories, limits }, signal, screen: { startMeter } } = this;
    return { ...job, directories, budget: new Budget(limits), signal, startMeter };
  }

  print(text: string): Promise<boolean> {
    return this.stdout.write(new TextEncoder().encode(text));
  }

  /** Whether the output is for a person, who has not asked for any particular form. */
  get isGlance(): boolean {
    const { formatChosen, output: { fields, template } } = this.settings;
    return this.stdout.width !== undefined && !formatChosen && fields.length === 0 && template === undefined;
  }

  /** Open it before the work, so that a wrong `--fields` fails first. */
  report<Name extends string>(types: Record<Name, ColumnType>): Report<Name> {
    return new Report(types, this.settings.output, this.stdout);
  }

  async printRecord(record: Record<string, string | number | boolean>): Promise<void> {
    const TYPES: Record<string, ColumnType> = { string: "text", number: "double", boolean: "boolean" };
    const types = Object.entries(record).map(([name, value]) => [name, TYPES[typeof value]]);
    await using report = this.report(Object.fromEntries(types));
    await report.print([record]);
  }
}
