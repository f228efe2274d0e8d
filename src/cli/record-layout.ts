import { RECORD_TYPES, type RecordType, schemaOf } from "../records/schema.ts";
import { type Layout, type OutputOptions, planLayout } from "../render/layout.ts";
import { TEXT_FIELDS } from "../select/selection.ts";
import type { Wanted } from "../select/selector.ts";

/** What an input has to offer. */
interface Offer {
  type: RecordType;
  fields: string[];
}

/** All the columns side by side would leave a terminal no room for the text. */
const AT_A_GLANCE = ["type", "created_at", "subreddit", "author", "score", "title", "body"];

export interface RecordLayout {
  layout: Layout;
  wanted(offer: Offer): Wanted;
}

/** How comments and submissions are printed, and so which columns are read. */
export function planRecords(options: OutputOptions, offers: Offer[], isTerminal: boolean): RecordLayout {
  const types = RECORD_TYPES.filter((type) => offers.some((offer) => offer.type === type));
  const held = [...new Set(offers.toSorted((a, b) => a.type.localeCompare(b.type)).flatMap((offer) => offer.fields))];
  const all = types.length > 1 ? ["type", ...held] : held;
  const layout = planLayout(options, {
    valid: [
      ...new Set([
        "type",
        ...RECORD_TYPES.flatMap((type) => schemaOf(type).map((field) => field.name)),
        "permalink",
        ...held,
      ]),
    ],
    usual: isTerminal && options.format === "table" ? AT_A_GLANCE.filter((name) => all.includes(name)) : all,
    url: "permalink",
    raw: types.flatMap((type) => TEXT_FIELDS[type]),
  });
  return {
    layout,
    wanted: (offer) => {
      const asked = layout.ownFields ? offer.fields : layout.fields;
      const fields = [...new Set(asked)].filter((name) =>
        name === "type" || name === "permalink" || offer.fields.includes(name)
      );
      // Only the printer can count up to a limit, or align a table.
      const rendersInWorker = !options.limit && layout.format !== "table";
      return { fields, limit: options.limit, layout: rendersInWorker ? layout : undefined };
    },
  };
}
