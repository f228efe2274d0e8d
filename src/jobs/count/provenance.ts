// What the manifests of extractions say of a folder's units: which records they were chosen from, and by what rules.

import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Question } from "../../engine/question.ts";
import { type TextRules, textRulesOf } from "../../engine/select/selection.ts";
import type { Part } from "../../engine/sources/part.ts";
import { openPart } from "../../engine/sources/segments.ts";
import { periodField, timeKeyOf } from "../../records/derived-fields.ts";
import { parseDumpName } from "../../records/dump-names.ts";
import { extentsMeet } from "../../records/extent.ts";
import { ALL_TIME, type Interval } from "../../records/intervals.ts";
import type { RecordType } from "../../records/schema.ts";
import { readTextIfExists } from "../../runtime/files.ts";
import { EXTRACTION_FILE } from "../../store/manifest.ts";
import { type Described, describeQuestion, describeSelection } from "../extract/describe-selection.ts";
import type { Contents, InputRecord } from "../extract/extraction.ts";
import { totalsPart, totalsPath } from "./totals-file.ts";

const DAY = 86_400;
const TEXT_RULES = Object.keys(textRulesOf({}));
/** What a description has beside the rules that narrow a total. */
const NO_OBSTACLES = [
  ...TEXT_RULES,
  "after",
  "before",
  "subreddits",
  "excludedSubreddits",
  "unescaped",
  "pseudonymKeyDigest",
  "pseudonymRules",
];
const KEYS_OF_TOTALS = ["type", "subreddit", ...(["day", "week", "month", "year"] as const).map(periodField)];

interface Extracted {
  directory: string;
  key: string;
  selection: Described;
  record: InputRecord;
}

/** The description, and those of the datasets that it was taken from. */
function* lineageOf(described: Described): Generator<Described> {
  yield described;
  if (described.within) yield* lineageOf(described.within as Described);
}

const hasOwnText = (described: Described): boolean => TEXT_RULES.some((name) => described[name]);
const hasText = (described: Described): boolean => lineageOf(described).some(hasOwnText);

export function periodOf({ after, before }: Described): Interval {
  const seconds = (date: unknown, otherwise: number): number => date ? Date.parse(String(date)) / 1000 : otherwise;
  return [seconds(after, ALL_TIME[0]), seconds(before, ALL_TIME[1])];
}

/** Undefined also where the manifest has only the list's digest. */
export function listIn(described: Described, name: string): string[] | undefined {
  return Array.isArray(described[name]) ? described[name] : undefined;
}

/** Whether every record that the `asked` rules on text match is sure to pass the `held` ones. */
function areWithin(asked: Described, held: Described): boolean {
  const isAmong = (name: string, heldName: string): boolean => {
    const inOneCase = (terms?: string[]): Set<string> => new Set(terms?.map((term) => term.toLowerCase()));
    const terms = listIn(asked, name);
    return terms !== undefined && inOneCase(terms).isSubsetOf(inOneCase(listIn(held, heldName)));
  };
  const isImplied = (name: string): boolean => {
    if (!held[name] || isDeepStrictEqual(asked[name], held[name])) return true;
    if (name === "words") return isAmong("words", name);
    return name === "terms" && (isAmong("terms", name) || isAmong("words", name));
  };
  return TEXT_RULES.every(isImplied);
}

/** Only inputs that were extracted in one run have had their copies taken out. */
function wereReadApart(records: InputRecord[]): boolean {
  const inputs = records.map(({ type, extent, source }) => ({ type, extent, month: parseDumpName(source.name).month }));
  let pairs = 0;
  inputs.forEach((a, place) => {
    for (const b of inputs.slice(0, place)) {
      const areTwoMonths = a.month && b.month && a.month !== b.month;
      if (a.type === b.type && !areTwoMonths && a.extent && b.extent && extentsMeet(a.extent, b.extent)) pairs++;
    }
  });
  return pairs > records.reduce((sum, { comparedWith = 0 }) => sum + comparedWith, 0);
}

export class Provenance {
  readonly #extracted = new Map<Part, Extracted>();
  /** One for each extraction. */
  readonly selections: Described[];

  constructor(readonly parts: Part[]) {
    const manifests = new Map<string, Contents | undefined>();
    const read = (directory: string): Contents | undefined =>
      JSON.parse(readTextIfExists(join(directory, EXTRACTION_FILE)) ?? "null") ?? undefined;
    for (const part of parts) {
      if (part.file || "unit" in part || openPart(part).manifest!.madeBy !== "extract") continue;
      const directory = dirname(dirname(part.path));
      const key = `${part.type}/${basename(part.path)}`;
      const { selection, inputs } = manifests.getOrInsertComputed(directory, read) ?? {};
      if (inputs?.[key]) this.#extracted.set(part, { directory, key, selection: selection!, record: inputs[key] });
    }
    this.selections = [...new Set(this.#extracted.values().map(({ selection }) => selection))];
  }

  of(part: Part): Extracted | undefined {
    return this.#extracted.get(part);
  }

  /** Whether any of the records are here because of their text, so that counting them gives no total. */
  get isFilteredByText(): boolean {
    return this.selections.some(hasText);
  }

  /** The rules on text that all the records were chosen by, as far as the manifest spells them out. */
  get textRules(): TextRules {
    const described = this.selections.length === 1 ? lineageOf(this.selections[0]).find(hasOwnText) : undefined;
    return described ? Object.fromEntries(TEXT_RULES.map((name) => [name, listIn(described, name)])) : {};
  }

  /** Whether records that the last rules on text would match may have been left out by earlier ones. */
  mayLackMatches({ selection }: Question): boolean {
    // Describing all of the selection would sort and hash its ids.
    const asked = describeSelection({ ...textRulesOf(selection), pseudonyms: selection.pseudonyms });
    return this.selections.some((extracted) => {
      const [last, ...earlier] = [asked, ...lineageOf(extracted)].filter(hasOwnText);
      return !earlier.every((held) => areWithin(last, held));
    });
  }

  /** The question's period, without the ends that the extraction had too. */
  narrowerPeriod([start, end]: Interval = ALL_TIME): Interval {
    const [after, before] = periodOf(this.selections[0]);
    return [start > after ? start : ALL_TIME[0], end < before ? end : ALL_TIME[1]];
  }

  /** Why the stored totals cannot answer, if they cannot. */
  obstacleTo(question: Question, keys: string[]): string | undefined {
    const [extracted] = this.selections;
    if (this.selections.length > 1 || this.#extracted.size < this.parts.length) {
      return "the folder is not one extraction alone";
    }
    if (this.#extracted.values().some(({ record }) => record.totals === undefined)) {
      return "the extraction has none: it was of threads or of a part of the matches, or by an earlier version";
    }
    if (wereReadApart(Array.from(this.#extracted.values(), ({ record }) => record))) {
      return "inputs that may share records were extracted apart, and may count twice; name them all in one extract";
    }
    const key = keys.find((key) => !KEYS_OF_TOTALS.includes(key));
    if (key) return `the extraction's are by day, subreddit and type, and not by ${timeKeyOf(key) ?? key}`;
    const asked = JSON.parse(JSON.stringify(describeQuestion(question)));
    const isNarrower = (name: string): boolean =>
      !NO_OBSTACLES.includes(name) && !isDeepStrictEqual(asked[name], extracted[name]);
    const cutsDay = this.narrowerPeriod(question.selection.period).some((time) =>
      !ALL_TIME.includes(time) && time % DAY !== 0
    );
    if (Object.keys(asked).some(isNarrower) || cutsDay) {
      return "the extraction's can be narrowed only by subreddit, type and whole days";
    }
  }

  totalsParts(types: readonly RecordType[]): Part[] {
    const stored = [...this.#extracted.values()].filter(({ record }) => record.totals && types.includes(record.type));
    return stored.map(({ directory, key, record }) => totalsPart(totalsPath(directory, key), record.type));
  }
}
