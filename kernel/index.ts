// The byte-level loops, in AssemblyScript. `deno task kernel` compiles them to src/runtime/kernel.wasm.

export {
  addKeys,
  addWords,
  listBlockTable,
  nameKeys,
  startBlockTable,
  summarizeBlockTable,
  wordKeys,
} from "./block-table";
export { describeCodePoint, listUndescribed } from "./code-points";
export { packRows, unpackRows } from "./packed-rows";
export { encodePostings, markPostings, soughtEntries } from "./postings";
export { splitLines, splitWords } from "./split-words";
export { addTerm, findWords, makeWordFinder } from "./whole-words";
export { countValid, findMinMax, numberValues, takeRows } from "./dictionary";
export { decodeEntities } from "./entities";
export { formatRows, spellCells, takeGuardedCells } from "./format";
export { absoluteLinks, completePermalinks } from "./links";
export { markNameSigns, unmarkStrangeWords } from "./name-signs";
export {
  addGroups,
  clearGroupTable,
  findGroups,
  groupEntries,
  groupRowBytes,
  makeGroupTable,
  packGroups,
} from "./groups";
export { keepFirstOfGroups, makeSortKeys, rangesOfKeys, sortByKeys } from "./sort";
export { packIds } from "./id-keys";
export { allocate, allocateZeroed, heapTop, rewind } from "./memory";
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
export {
  drawLots,
  listMarked,
  makeNameSet,
  markBetween,
  markCandidates,
  markKeywords,
  markNames,
  markSampled,
} from "./match";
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
export { alignRows, joinLines } from "./align";
export { fillTemplate, listValues, markControls } from "./plain-lines";
