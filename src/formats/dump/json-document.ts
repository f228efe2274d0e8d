// Streams the records out of what APIs and their clients save: an array, {"data": […]}, Reddit's {"kind", "data"} with
// its listings and nested replies, or indented objects one after another. Each becomes a line.
//
// What stands in a record's place and is none, such as Reddit's "more" stub, becomes a line too. The scanner then
// skips it, counts it and keeps it like any other bad line.

import { Buffer } from "node:buffer";
import { type ParsedElementInfo, Tokenizer, TokenParser, TokenType } from "@streamparser/json";
import { isJsonObject, rawJson } from "../../records/convert-value.ts";
import { messageOf } from "../../runtime/errors.ts";
import { CONTAINER_KEYS } from "./json-lines.ts";

const RECORD_KINDS = [undefined, "t1", "t3"];
/** What Python writes for a missing number. The tokenizer does not know these. */
const NOT_A_NUMBER = /NaN|-?Infinity/g;
/** The start of one of those, at the end of a chunk. */
const CUT_WORD = /(Na?|-|-?I(n|nf|nfi|nfin|nfini|nfinit)?)$/;
/** A value is held whole until it ends, so this bounds memory as the limit on a line does. */
const MAX_BYTES_WITHOUT_RECORD = 128 * 1024 * 1024;

class ExactTokenizer extends Tokenizer {
  protected override parseNumber(digits: string): number {
    return rawJson(digits) as unknown as number;
  }
}

function isStepTowardsRecords(key: string | number | undefined): boolean {
  return typeof key !== "string" || CONTAINER_KEYS.includes(key);
}

/** Undefined for a wrapper, whose records have been given already. */
function lineOf(value: unknown): string | undefined {
  if (Array.isArray(value) && value.length === 0) return undefined;
  if (!isJsonObject(value) || "id" in value) return JSON.stringify(value);
  if (isJsonObject(value.data) && "id" in value.data) {
    return JSON.stringify(RECORD_KINDS.includes(value.kind as string) ? value.data : value);
  }
  const isWrapper = CONTAINER_KEYS.some((key) => isJsonObject(value[key]) || Array.isArray(value[key]));
  return isWrapper ? undefined : JSON.stringify(value);
}

class DocumentParser {
  readonly lines: string[] = [];
  readonly #tokenizer = new ExactTokenizer({ emitPartialTokens: true });
  readonly #parser = new TokenParser({ separator: "" });
  #isInString = false;

  constructor() {
    this.#tokenizer.onToken = (token): void => {
      this.#isInString = Boolean(token.partial) && token.token === TokenType.STRING;
      if (!token.partial) this.#parser.write(token);
    };
    this.#parser.onValue = (element): void => this.#take(element);
  }

  #take({ value, key, parent, stack }: ParsedElementInfo): void {
    // A record stands at the top, or in an array that only containers lead to.
    if (typeof key === "string" || !stack.every((step) => isStepTowardsRecords(step.key))) return;
    const isListedId = typeof value === "string" && stack.length > 1;
    if (isListedId) return;
    const line = lineOf(value);
    if (line !== undefined) this.lines.push(line);
    if (Array.isArray(parent)) parent.pop();
  }

  /** `text` has a character for each byte. */
  write(text: string): void {
    let done = 0;
    for (const { 0: word, index } of text.matchAll(NOT_A_NUMBER)) {
      this.#tokenizer.write(Buffer.from(text.slice(done, index), "latin1"));
      this.#tokenizer.write(this.#isInString ? word : "null");
      done = index + word.length;
    }
    this.#tokenizer.write(Buffer.from(text.slice(done), "latin1"));
  }

  end(): void {
    try {
      this.#tokenizer.end();
      this.#parser.end();
    } catch (cause) {
      throw new Error("is truncated: it ends inside a JSON value; get the file again", { cause });
    }
  }
}

export async function* linesOfDocument(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const document = new DocumentParser();
  let position = 0;
  let lastRecordAt = 0;
  let heldBack = "";
  const write = (text: string): Uint8Array => {
    try {
      document.write(text);
    } catch (cause) {
      throw new Error(`is not valid JSON in UTF-8 before byte ${position} (${messageOf(cause)})`, { cause });
    }
    if (document.lines.length) lastRecordAt = position;
    if (position - lastRecordAt > MAX_BYTES_WITHOUT_RECORD) {
      throw new Error("has 128 MiB of JSON without a record; arctic reads objects that each have an id");
    }
    return Buffer.from(document.lines.splice(0).map((line) => `${line}\n`).join(""));
  };
  for await (const chunk of chunks) {
    position += chunk.length;
    const text = heldBack + Buffer.from(chunk).toString("latin1");
    heldBack = CUT_WORD.exec(text.slice(-"-Infinity".length))?.[0] ?? "";
    yield write(text.slice(0, text.length - heldBack.length));
  }
  yield write(heldBack);
  document.end();
}
