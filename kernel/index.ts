// The byte-level loops, in AssemblyScript. `deno task kernel` compiles them to src/runtime/kernel.wasm.

export { countValid, findExtremes, numberValues, takeRows } from "./dictionary";
export { formatRows } from "./format";
export { allocate, heapTop, rewind } from "./memory";
export { putDefinitionLevels, putDeltas, putDictionaryCodes, putPlain, putPlainBooleans } from "./page-encode";
export { scanLines, wantKeys } from "./scan";
export { scannedBooleans, scannedIntegers, scannedText, secondsToMilliseconds, textLengths } from "./scanned-columns";
