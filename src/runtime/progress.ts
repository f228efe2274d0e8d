/** One line of progress. Work updates the fields; whoever shows it reads them when it likes. */
export interface Meter extends Disposable {
  done: number;
  /** Unknown for a pipe or an API. */
  total?: number;
  /** Shown after the figures, such as "3 peers". */
  detail?: string;
}

export type MeterUnit = "bytes" | "rows" | "parts";

export type StartMeter = (label: string, unit: MeterUnit, total?: number) => Meter;
