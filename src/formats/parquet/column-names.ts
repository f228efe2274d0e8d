import { fieldNamed } from "../../records/schema.ts";

/** A name for each stored column: arctic's own where only the case differs, and never the same for two. */
export function columnNames(storedNames: string[]): string[] {
  const stored = new Set(storedNames);
  const given = new Set<string>();
  const isFree = (name: string): boolean => !stored.has(name) && !given.has(name);
  for (const storedName of storedNames) {
    const lowerCase = storedName.toLowerCase();
    const isKnown = fieldNamed(lowerCase).meaning !== "anyValue";
    let name = isKnown && isFree(lowerCase) ? lowerCase : storedName;
    if (given.has(name)) {
      // pyarrow lets two columns have one name.
      let copy = 1;
      while (!isFree(`${storedName}_${copy}`)) copy++;
      name = `${storedName}_${copy}`;
    }
    given.add(name);
  }
  return [...given];
}
