// The byte-level loops, in AssemblyScript. `deno task kernel` compiles them to src/runtime/kernel.wasm.

export { countValid, findMinMax, numberValues, takeRows } from "./dictionary";
export { formatRows } from "./format";
export { packIds } from "./id-keys";
export { allocate, heapTop, rewind } from "./memory";
export { putDefinitionLevels, putDictionaryCodes, putPlain, putPlainBooleans } from "./page-encode";
export { scanLines, sortEntries, wantKeys } from "./scan";
export { unpackSnappy } from "./snappy";
export { countUnusual } from "./spellings";
export {
  fallBack,
  scannedBooleans,
  scannedIntegers,
  scannedText,
  secondsToMilliseconds,
  textLengths,
} from "./scanned-columns";
export { listMarked, makeNameSet, markBetween, markCandidates, markKeywords, markNames, markSampled } from "./match";
export {
  allWithin,
  gatherCells,
  joinStreams,
  lookUpCodes,
  readBits,
  readDeltas,
  readFixedBytes,
  readHybrid,
  readLengthsThenText,
  readPlainText,
  readSuffixes,
  readValid,
  signExtend,
  spreadCells,
} from "./page-decode";
