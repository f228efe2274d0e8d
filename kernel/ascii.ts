export const TAB: u8 = 0x09;
export const NEWLINE: u8 = 0x0a;
export const RETURN: u8 = 0x0d;
export const SPACE: u8 = 0x20;
export const QUOTE: u8 = 0x22;
export const AMPERSAND: u8 = 0x26;
export const APOSTROPHE: u8 = 0x27;
export const PLUS: u8 = 0x2b;
export const COMMA: u8 = 0x2c;
export const MINUS: u8 = 0x2d;
export const DOT: u8 = 0x2e;
export const SLASH: u8 = 0x2f;
export const ZERO: u8 = 0x30;
export const COLON: u8 = 0x3a;
export const LESS_THAN: u8 = 0x3c;
export const EQUALS: u8 = 0x3d;
export const GREATER_THAN: u8 = 0x3e;
export const AT_SIGN: u8 = 0x40;
export const OPEN_BRACKET: u8 = 0x5b;
export const BACKSLASH: u8 = 0x5c;
export const UNDERSCORE: u8 = 0x5f;
export const LETTER_A: u8 = 0x61;
export const LETTER_E: u8 = 0x65;
export const LETTER_F: u8 = 0x66;
export const LETTER_N: u8 = 0x6e;
export const LETTER_T: u8 = 0x74;
export const LETTER_U: u8 = 0x75;
export const OPEN_BRACE: u8 = 0x7b;
export const CLOSE_BRACE: u8 = 0x7d;
export const DELETE: u8 = 0x7f;
/** Set in a letter, it makes it lower case. */
export const CASE_BIT: u8 = 0x20;

export const CASE_BITS: u64 = <u64> 0x20202020 << 32 | 0x20202020;

// Four letters as one little-endian word.
export const WORD_NULL: u32 = 0x6c6c756e;
export const WORD_TRUE: u32 = 0x65757274;
export const WORD_FALS: u32 = 0x736c6166;

export function isDigit(byte: u32): bool {
  return byte - ZERO < 10;
}

export function lowerCase(byte: u32): u32 {
  return byte - 0x41 < 26 ? byte | CASE_BIT : byte;
}

/** All ones in each lane that is an ASCII letter or digit. */
export function alphanumerics(bytes: v128): v128 {
  const fromA = i8x16.sub(v128.or(bytes, i8x16.splat(CASE_BIT)), i8x16.splat(LETTER_A));
  const fromZero = i8x16.sub(bytes, i8x16.splat(ZERO));
  return v128.or(i8x16.lt_u(fromA, i8x16.splat(26)), i8x16.lt_u(fromZero, i8x16.splat(10)));
}

/** White space inside a line: a newline always ends the record. */
export function isSpace(byte: u32): bool {
  return byte <= SPACE && (byte == SPACE || byte == TAB || byte == RETURN);
}
