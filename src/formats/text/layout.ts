// From the output flags and a command's fields to a plan for printing, which any thread can carry out.

import { outerFieldOf } from "../../records/schema.ts";
import { UsageError } from "../../runtime/errors.ts";
import { parseTemplate, type Template } from "./template.ts";

export const FORMATS = ["table", "json", "jsonl", "csv", "tsv", "xlsx", "url", "raw"] as const;
export type Format = typeof FORMATS[number];

/** The fields that need room. */
export const PROSE = /^(text|body|title|selftext|parent_text|submission_title)$/;

export interface OutputOptions {
  format: Format;
  fields: string[];
  template?: string;
  header: boolean;
  verbatim: boolean;
  bom: boolean;
  /** 0 is no limit. */
  limit: number;
}

export interface Layout {
  format: Format | "template";
  /** The columns that printing reads. */
  fields: string[];
  /** Set for a template. */
  texts?: Template["texts"];
  /** Each JSON record has all its own fields, in its own order. */
  ownFields?: boolean;
  verbatim: boolean;
}

export interface FieldChoice {
  valid: string[];
  /** Printed without `--fields`. */
  usual?: string[];
  /** What `-o url` and `-o raw` print. Without it, `raw` is the usual fields and `url` is refused. */
  url?: string;
  raw?: string[];
}

function checkFields(names: string[], valid: string[], flag: string): string[] {
  return names.map((name) => {
    // The Go tool's templates spell created_utc as CreatedUTC.
    const spelling = (text: string): string => text.toLowerCase().replaceAll("_", "");
    const field = valid.includes(name) || valid.includes(outerFieldOf(name) ?? name)
      ? name
      : valid.find((field) => spelling(field) === spelling(name));
    if (!field) throw new UsageError(`${flag}: unknown field "${name}"; the fields are ${valid.join(", ")}`);
    return field;
  });
}

export function planLayout({ format, fields, template, verbatim }: OutputOptions, choice: FieldChoice): Layout {
  const chosen = [...new Set(checkFields(fields, choice.valid, "--fields"))];
  if (template !== undefined) {
    const { texts, fields } = parseTemplate(template);
    return { format: "template", fields: checkFields(fields, choice.valid, "--template"), texts, verbatim };
  }
  if (format === "url") {
    if (!choice.url) {
      throw new UsageError("--output url is for comments and submissions, and this command prints neither");
    }
    return { format, fields: [choice.url], verbatim };
  }
  const usual = (format === "raw" ? choice.raw : undefined) ?? choice.usual ?? choice.valid;
  return {
    format,
    fields: chosen.length ? chosen : usual,
    ownFields: format.startsWith("json") && !chosen.length,
    verbatim,
  };
}
