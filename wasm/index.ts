// The CPU backend's kernels, in AssemblyScript for its 64-bit integers and SIMD. src/cpu drives them.
export { bucketOwners, lookUpOwners, writeOrder } from './assign';
export { planBuckets } from './buckets';
export { countTiedOwners, tallyOwners } from './evaluate';
export { formulaKeys } from './formula';
export { hilbertKeys } from './hilbert';
export {
  BOUNDS,
  CHUNK_ITEMS,
  CURVE_2D,
  CURVE_3D,
  FOUND,
  GRID,
  keys,
  layOut,
  loads,
  PERIODS,
  queries,
  records,
  STAGE,
  STAGE_BYTES,
  scratch,
  TOTALS,
} from './layout';
export { indexStarts, locateKeys } from './locate';
export { findKeys, keysAt } from './look-up';
export { markOutline, writeOutline } from './outline';
export { findItem, findPrefix } from './prefixes';
export { quantise } from './quantise';
export { gatherMarked, markAll, sortMarked } from './radix-sort';
export { countBuckets, scanBuckets } from './scan';
export { clearKeyRange, extendBounds, extendKeyRange, roundLoads, surveyFloatLoads, surveyLoads } from './survey';
