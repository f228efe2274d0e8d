// A template is refused or read as a reader that goes letter by letter reads it.

import assert from "node:assert/strict";
import { parseTemplate } from "../../../src/formats/text/template.ts";
import { mutateText } from "../random.ts";
import { unlessRefused } from "../targets.ts";

export const OUTCOMES = ["refused", "read"];

const TOKENS = [..."{}. \t\n\\nt_é😂$\u00a0", "{{", "}}", "{{.id}}", "{{ .author }}", "{{.__proto__}}", "\\\\", "$&"];

function expectedTemplate(source) {
  const template = { texts: [""], fields: [] };
  const fieldAt = (at) => {
    const end = source.startsWith("{{", at) ? source.indexOf("}}", at) : -1;
    const inner = end < 0 ? "" : source.slice(at + 2, end).trim();
    return /^\.[\w.]+$/.test(inner) && { name: inner.slice(1), end: end + 2 };
  };
  for (let at = 0; at < source.length;) {
    const field = fieldAt(at);
    const escape = source[at] === "\\" && { n: "\n", t: "\t", "\\": "\\" }[source[at + 1]];
    if (field) {
      template.fields.push(field.name);
      template.texts.push("");
      at = field.end;
    } else if (source.startsWith("{{", at) && !fieldAt(at + 1)) return undefined;
    else {
      template.texts[template.texts.length - 1] += escape || source[at];
      at += escape ? 2 : 1;
    }
  }
  return template;
}

export const prepare = () => ({
  generate: (random) => mutateText(random, random.text(0, 8, TOKENS), TOKENS, 2000),
  check(source) {
    const template = unlessRefused(() => parseTemplate(source));
    assert.deepEqual(template, expectedTemplate(source));
    return template ? "read" : "refused";
  },
});
