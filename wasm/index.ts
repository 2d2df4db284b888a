// The CPU backend's kernels, in AssemblyScript for its 64-bit integers and SIMD. src/cpu drives them.
//
// A kernel that takes (chunk, slot, thread) is a *task*: any thread may run it, beside others of its kind.
export { arrangeCells, arrangeKeys, arrangeOnCurve } from './arrange';
export { lookUpOwners, planOwners, writeOrder } from './assign';
export { boundChunk, clearBounds, greatestOn, leastOn } from './bounds';
export { CLUMP_BYTES, planBins, sortSection } from './box-bins';
export { keepCells, keepSurveyedCells } from './box-cells';
export {
  BOX_BYTES,
  describeBox,
  divideBoxes,
  labelClumps,
  planDivision,
  spreadValues,
  useBoxes,
  writeBoxValues,
} from './box-clumps';
export { describeSample, measureSplit, PRICES, priceSplits, TRIALS } from './box-profile';
export { answerBoxes, askOutline, askSelection, askTally } from './box-questions';
export { ENTRY_BYTES, listSample, partSample, sortSample } from './box-sample';
export { measureSpacings, unpackCells } from './box-spacing';
export { chooseSample, planBuckets, planEvenBuckets } from './buckets';
export { boundAndQuantise, fitChunkCells } from './chunk-cells';
export { clearMarks, listedBuckets, listMarked, markAll, markedBuckets, markedItems, placeListed } from './gather';
export { hilbertKeys } from './hilbert';
export {
  CHUNK_ITEMS,
  FOUND_START,
  keysOfChunk,
  layOutItems,
  layOutScratch,
  layOutThreads,
  loadsOfChunk,
  PERIODS,
  recordAt,
  SAMPLE_ITEMS,
  SAMPLE_KEYS,
  SLOT_BYTES,
  slotAt,
} from './layout';
export {
  describeLoads,
  FLOAT32_LOADS,
  FLOAT64_LOADS,
  heaviestLoad,
  largestGivenLoad,
  lightestLoad,
  mergeTotals,
  roundLoads,
  sumLoads,
  surveyLoads,
  totalLoad,
  typicalLoad,
  UINT32_LOADS,
} from './loads';
export { keysAt, listStretch, markCurveIndices } from './look-up';
export { describePoints } from './points';
export { estimatePrefixes, findItem, findPrefix, markIntervals, weighMarked } from './prefixes';
export { quantise, setGrid, setGridAxis } from './quantise';
export { countSortTasks, sortMarked } from './radix-sort';
export { clearCounts, scanBuckets } from './scan';
export { findTieEdge } from './ties';
