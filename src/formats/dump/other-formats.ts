// Files that hold records, or seem to, in a form that arctic does not read as a dump.

import { Buffer } from "node:buffer";

const UNPACK = "an archive; unpack it, and give the folder";
const PARQUET = "Parquet already; read it with arctic query";

const BY_NAME: [RegExp, string][] = [
  [/\.zst_blocks$/i, "in the zst_blocks format; get the .zst edition"],
  [/\.(tar(\.\w+)?|tgz|tbz2?|txz|zip|7z|rar)$/i, UNPACK],
  [/\.(parquet|parq|pq)$/i, PARQUET],
  [/\.([ct]sv(\.\w+)?|xlsx?)$/i, "a table, and arctic reads JSON; export it with one JSON object a line"],
];

const packed = (extension: string): string =>
  `.${extension} data, not JSON lines; unpack it, or end its name in .zst, .gz, .bz2 or .xz to match`;

/** By the first bytes in hex, after decompression. */
const BY_SIGNATURE: [RegExp, string][] = [
  [/^28b52ffd/, packed("zst")],
  [/^1f8b08/, packed("gz")],
  [/^425a683[1-9]314159/, packed("bz2")],
  [/^fd377a585a00/, packed("xz")],
  [/^504b0304/, UNPACK],
  // A tar header has "ustar" at byte 257, and a NUL before it.
  [/^.{512}007573746172/, UNPACK],
  [/^50415231/, PARQUET],
];
const SIGNATURE_BYTES = 262;

/** Why a file of this name is no dump, where the name tells. */
export function otherFormatOf(path: string): string | undefined {
  const format = BY_NAME.find(([pattern]) => pattern.test(path))?.[1];
  return format && `is ${format}`;
}

export function refuseByName(path: string): void {
  const reason = otherFormatOf(path);
  if (reason) throw new Error(reason);
}

export function refuseByContent(head: Uint8Array): void {
  const hex = Buffer.from(head.subarray(0, SIGNATURE_BYTES)).toString("hex");
  const format = BY_SIGNATURE.find(([pattern]) => pattern.test(hex))?.[1];
  if (format) throw new Error(`is ${format}`);
}
