declare const bencode: {
  /** Decodes one value, and leaves its length in `position`. */
  decode: { (bytes: Uint8Array): unknown; position: number };
};
export default bencode;
