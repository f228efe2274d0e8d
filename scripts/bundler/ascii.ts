// Deno hands an ASCII file to V8 as it is. One other character makes each thread convert all of it, which takes 3 ms.

/** The first branch takes an escaped backslash out of the way. Before any other character here, a backslash is idle. */
const BACKSLASH_OR_NON_ASCII = /\\\\|\\?([\u0080-\uffff])/g;

/**
 * Escapes what esbuild leaves, in regular expressions and comments. `code` must hold no tagged template, since its tag
 * could see the escape.
 */
export function escapeNonAscii(code: string): string {
  return code.replace(BACKSLASH_OR_NON_ASCII, (match: string, character?: string): string => {
    if (character === undefined) return match;
    const hex = character.charCodeAt(0).toString(16);
    return `\\u${hex.padStart(4, "0")}`;
  });
}
