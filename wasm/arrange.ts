// One task for each kind of space, which takes a chunk from the caller's values to its buckets while it is in cache.
import { plan } from './buckets';
import { applyFormula, applyFormulasOfBuckets } from './formula';
import { hilbertKeys } from './hilbert';
import { arrays, CHUNK_ITEMS, DESK_KEYS, deskOf, keysOfChunk, lengthOfChunk } from './layout';
import { points } from './points';
import { quantise } from './quantise';
import { clearCounts, countKeys } from './scan';

/** Comes before any of the tasks below. `dimensions` is 0 unless the keys will be Hilbert keys. */
export function beginArranging(dimensions: u32): void {
  arrays.lazyDimensions = dimensions;
  clearCounts();
}

/** The caller has put the keys in place. */
export function arrangeKeys(chunk: u32, _slot: usize, thread: u32): void {
  countKeys(chunk, keysOfChunk(chunk), thread);
}

/** Only the key bits that decide a bucket are made now. The rest wait until the item is gathered, if it ever is. */
export function arrangeOnCurve(chunk: u32, slot: usize, thread: u32): void {
  const cells = keysOfChunk(chunk);
  const topsOfKeys = deskOf(thread) + DESK_KEYS;
  quantise(slot, lengthOfChunk(chunk), cells);
  hilbertKeys(cells, lengthOfChunk(chunk), points.dimensions, topsOfKeys, plan.leastSpan);
  countKeys(chunk, topsOfKeys, thread);
}

export function arrangeByFormula(chunk: u32, slot: usize, thread: u32): void {
  const cells = arrays.cells + chunk * CHUNK_ITEMS * 8;
  quantise(slot, lengthOfChunk(chunk), cells);
  applyFormula(cells, lengthOfChunk(chunk), keysOfChunk(chunk));
  countKeys(chunk, keysOfChunk(chunk), thread);
}

/** After `chooseFormulas`. */
export function rearrangeByFormulas(chunk: u32, _slot: usize, thread: u32): void {
  applyFormulasOfBuckets(chunk * CHUNK_ITEMS, lengthOfChunk(chunk), keysOfChunk(chunk));
  countKeys(chunk, keysOfChunk(chunk), thread);
}
