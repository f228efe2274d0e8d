import { UsageError } from "../../runtime/errors.ts";

/** Text, with a field's value in each gap: there is one more text than fields. */
export interface Template {
  texts: string[];
  fields: string[];
}

const ESCAPES: Record<string, string> = { n: "\n", t: "\t", "\\": "\\" };

export function parseTemplate(source: string): Template {
  const template: Template = { texts: [], fields: [] };
  source.split(/\{\{\s*\.([\w.]+)\s*\}\}/).forEach((part, index) => {
    if (index % 2) template.fields.push(part);
    else if (part.includes("{{")) {
      throw new UsageError(
        `--template: cannot read "${part.slice(part.indexOf("{{"))}"; a field is written {{.author}}`,
      );
    } else template.texts.push(part.replace(/\\([nt\\])/g, (_, letter) => ESCAPES[letter]));
  });
  return template;
}
