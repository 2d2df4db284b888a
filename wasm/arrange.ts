// One task for each kind of space, which takes a chunk from the caller's values to its buckets while it is in cache.
//
// A bucket depends only on the coarse levels of the curve. So where few buckets will be gathered, only those levels are
// walked here and the items keep their cells, which gather.ts turns into whole keys.
import { plan } from './buckets';
import { moveToFrame } from './chunk-cells';
import { hilbertKeys } from './hilbert';
import { DESK_KEYS, deskOf, keysOfChunk, lengthOfChunk } from './layout';
import { points } from './points';
import { quantise } from './quantise';
import { countKeys } from './scan';

/** The caller has put the keys in place. */
export function arrangeKeys(chunk: u32, _slot: usize, thread: u32): void {
  countKeys(keysOfChunk(chunk), chunk, thread);
}

function countCells(chunk: u32, thread: u32): void {
  const keys = plan.skippedLevels ? deskOf(thread) + DESK_KEYS : keysOfChunk(chunk);
  hilbertKeys(keysOfChunk(chunk), lengthOfChunk(chunk), points.dimensions, keys, thread, plan.skippedLevels);
  countKeys(keys, chunk, thread);
}

export function arrangeOnCurve(chunk: u32, slot: usize, thread: u32): void {
  quantise(slot, lengthOfChunk(chunk), keysOfChunk(chunk));
  countCells(chunk, thread);
}

/** The same for a chunk that `boundAndQuantise` has read. */
export function arrangeCells(chunk: u32, _slot: usize, thread: u32): void {
  moveToFrame(chunk);
  countCells(chunk, thread);
}
