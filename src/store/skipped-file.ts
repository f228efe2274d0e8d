import { join } from "node:path";
import type { SkippedLine } from "../formats/dump/line-audit.ts";
import { readTextIfExists } from "../runtime/files.ts";
import { SKIPPED_FILE } from "./manifest.ts";

export function formatSkipped(lines: SkippedLine[]): string {
  return lines.map((line) => JSON.stringify(line) + "\n").join("");
}

export function readSkipped(directory: string): SkippedLine[] {
  const text = readTextIfExists(join(directory, SKIPPED_FILE)) ?? "";
  return text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
}
