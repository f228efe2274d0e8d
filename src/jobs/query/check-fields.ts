import { NO_TERMS } from "../../engine/question.ts";
import type { Shape } from "../../engine/reading.ts";
import { hasTextRule, type Selection } from "../../engine/select/selection.ts";
import { DERIVED_FIELDS, timeKeyOf } from "../../records/derived-fields.ts";
import { CONTEXT_FIELDS, fieldNames, MATCHED, outerFieldOf, RECORD_TYPES } from "../../records/schema.ts";
import { UsageError } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import { spellList } from "../../runtime/wording.ts";

/** Throws for a field that no record of the Parquet can have, and warns of one that only some can. */
export function checkFields(parts: (Shape & { name: string })[], selection: Selection, names: string[]): void {
  const computed = [...DERIVED_FIELDS, ...CONTEXT_FIELDS, ...hasTextRule(selection) ? [MATCHED] : []];
  const fixed = RECORD_TYPES.flatMap((type) => fieldNames(type));
  for (const name of new Set(names)) {
    if ([...computed, ...fixed].includes(name) || timeKeyOf(name) || parts.length === 0) continue;
    const hasIt = ({ fields }: Shape): boolean => fields.includes(name) || fields.includes(outerFieldOf(name) ?? name);
    const types = new Set(parts.filter(hasIt).map(({ type }) => type));
    if (types.size === 0 && name === MATCHED) throw new UsageError(NO_TERMS);
    if (types.size === 0) {
      const known = [...new Set([...parts.flatMap(({ fields }) => fields), ...computed])].join(", ");
      throw new UsageError(
        `unknown field "${name}"; the fields are ${known}. A source's others are kept only by --with, on import`,
      );
    }
    const lacking = parts.filter((part) => types.has(part.type) && !hasIt(part));
    if (lacking.length) {
      log.warn`${name} is null in ${
        spellList(lacking.map(({ name, type }) => `${name} (${type})`))
      }, which lack that column`;
    }
  }
}
