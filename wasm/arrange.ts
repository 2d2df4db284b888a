// One task for each kind of space, which takes a chunk from the caller's values to its buckets while it is in cache.
import { moveToFrame } from './chunk-cells';
import { hilbertKeys } from './hilbert';
import { keysOfChunk, lengthOfChunk } from './layout';
import { points } from './points';
import { quantise } from './quantise';
import { countKeys } from './scan';

/** The caller has put the keys in place. */
export function arrangeKeys(chunk: u32, _slot: usize, thread: u32): void {
  countKeys(chunk, thread);
}

export function arrangeOnCurve(chunk: u32, slot: usize, thread: u32): void {
  const keys = keysOfChunk(chunk);
  quantise(slot, lengthOfChunk(chunk), keys);
  hilbertKeys(keys, lengthOfChunk(chunk), points.dimensions, keys, thread);
  countKeys(chunk, thread);
}

/** The same for a chunk that `boundAndQuantise` has read. */
export function arrangeCells(chunk: u32, _slot: usize, thread: u32): void {
  const keys = keysOfChunk(chunk);
  moveToFrame(chunk);
  hilbertKeys(keys, lengthOfChunk(chunk), points.dimensions, keys, thread);
  countKeys(chunk, thread);
}
