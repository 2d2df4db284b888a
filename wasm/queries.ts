// The kernels for ghosts, `locate`, `evaluate` and finding keys. For one thread they are a module of their own, so that a bundle that
// only balances need not hold them.
// No name here may also be in index.ts, since the two sets are joined.

export { boundPoints } from './bounds';
export { locateCells, PLANE_BYTES, packPlanes } from './box-tree';
export { packCells } from './cells';
export { countTiedOwners, tallyOwners } from './evaluate';
export * from './ghost-candidates';
export * from './ghost-sort';
export {
  batchBytes,
  clearBoxes,
  copiesIn,
  countCopiesIn,
  describeCandidates,
  describeGhostItems,
  describeLattice,
  describeSplits,
  MATCHED_ITEMS,
  matchItems,
  matchNextBatch,
  measureClumps,
  mergeBoxes,
  splitClumps,
  werePointsFinite,
} from './ghosts';
export { indexStarts, locateKeys } from './locate';
export { findKeys, markKeys } from './look-up';
