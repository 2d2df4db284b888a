// Answers an outline request. Its intervals are disjoint [from, to] pairs in rising order. The last is at infinity, so
// that no loop need check for the end of the list.
import { plan } from './buckets';
import { mark } from './gather';
import { arrays, CHUNK_ITEMS, itemAt, loadOf, prefixOf, STAGE, startOf } from './layout';

/** Hands the caller `length` f64 curve indices, and as many u64 prefixes. */
declare function takeOutline(curveIndices: usize, prefixes: usize, length: usize): void;

const STAGED_PREFIXES: usize = STAGE + CHUNK_ITEMS * 8;
const FETCHED_LOADS: usize = STAGE + CHUNK_ITEMS * 16;
const FETCHED_ITEMS: u32 = 256;

let loadInterval: usize = 0;
let curveIndexInterval: usize = 0;

/** Turns f64 intervals into u64 ones that hold every integer whose nearest double they held. */
function toIntegers(intervals: usize): void {
  for (let at = intervals, from = 0.0; from < Infinity; at += 16) {
    from = load<f64>(at);
    const low = <u64>ceil(from);
    const high = <u64>load<f64>(at, 8);
    store<u64>(at, from < Infinity ? low - (low >> 53) : u64.MAX_VALUE);
    store<u64>(at, high + min(high >> 53, ~high), 8);
  }
}

/** The first bucket from `from` on with an item that is asked for, or `bucketCount`. */
function nextWanted(from: u32): u32 {
  let byLoad = loadInterval;
  let byCurveIndex = curveIndexInterval;
  let bucket = from;
  for (const buckets = plan.bucketCount; bucket < buckets; bucket++) {
    const end = u64(startOf(bucket + 1));
    if (load<u64>(byCurveIndex) < end && startOf(bucket) < end) {
      while (load<u64>(byCurveIndex, 8) < startOf(bucket)) byCurveIndex += 16;
      if (load<u64>(byCurveIndex) < end) break;
    }
    const after = prefixOf(bucket + 1);
    if (load<u64>(byLoad) <= after && prefixOf(bucket) < after) {
      while (load<u64>(byLoad, 8) < prefixOf(bucket)) byLoad += 16;
      if (load<u64>(byLoad) <= after) break;
    }
  }
  loadInterval = byLoad;
  curveIndexInterval = byCurveIndex;
  return bucket;
}

/** Takes f64 intervals, and marks the buckets that they touch. Returns how many points the outline has at most. */
export function markOutline(byLoad: usize, byCurveIndex: usize): u32 {
  toIntegers(byLoad);
  toIntegers(byCurveIndex);
  loadInterval = byLoad;
  curveIndexInterval = byCurveIndex;
  let points: u32 = 2;
  for (let bucket = nextWanted(0); bucket < plan.bucketCount; bucket = nextWanted(bucket + 1)) {
    mark(bucket);
    points += startOf(bucket + 1) - startOf(bucket) + 1;
  }
  return min(points, arrays.count + 1);
}

/** Bytes of curve indices on the stage. */
let staged: usize = 0;
/** The first curve index after those written. */
let unwritten: u32 = 0;

function stagePoint(at: usize, curveIndex: u32, prefix: u64): void {
  store<f64>(at, <f64>(<i32>curveIndex), STAGE);
  store<u64>(at, prefix, STAGED_PREFIXES);
}

/** Stages what is asked for of up to FETCHED_ITEMS curve indices. Returns the prefix at `to`. */
function writeStretch(from: u32, to: u32, prefix: u64): u64 {
  // Loads are scattered; fetching them in a loop of their own lets the cache misses overlap.
  for (let curveIndex = from; curveIndex < to; curveIndex++) {
    store<u64>((curveIndex - from) << 3, loadOf(itemAt(curveIndex)), FETCHED_LOADS);
  }
  let byLoad = loadInterval;
  let byCurveIndex = curveIndexInterval;
  let at = staged;
  let next = unwritten;
  for (let curveIndex = from; curveIndex < to; curveIndex++) {
    const after = prefix + load<u64>((curveIndex - from) << 3, FETCHED_LOADS);
    while (load<u64>(byCurveIndex, 8) < curveIndex) byCurveIndex += 16;
    while (load<u64>(byLoad, 8) < prefix) byLoad += 16;
    const meetsLoad = load<u64>(byLoad) <= after && after > prefix;
    if (next <= curveIndex && (meetsLoad || load<u64>(byCurveIndex) <= curveIndex)) {
      stagePoint(at, curveIndex, prefix);
      at += 8;
      next = curveIndex + 1;
    }
    if (meetsLoad) {
      stagePoint(at, curveIndex + 1, after);
      at += 8;
      next = curveIndex + 2;
    }
    prefix = after;
  }
  loadInterval = byLoad;
  curveIndexInterval = byCurveIndex;
  staged = at;
  unwritten = next;
  return prefix;
}

/** After `markOutline`, once the marked buckets are sorted. */
export function writeOutline(byLoad: usize, byCurveIndex: usize): void {
  loadInterval = byLoad;
  curveIndexInterval = byCurveIndex;
  stagePoint(0, 0, 0);
  staged = 8;
  unwritten = 1;
  for (let bucket = nextWanted(0); bucket < plan.bucketCount; bucket = nextWanted(bucket + 1)) {
    let prefix = prefixOf(bucket);
    for (let from = startOf(bucket), end = startOf(bucket + 1); from < end; from += FETCHED_ITEMS) {
      prefix = writeStretch(from, min(from + FETCHED_ITEMS, end), prefix);
      if ((staged >> 3) + FETCHED_ITEMS + 2 < CHUNK_ITEMS) continue;
      takeOutline(STAGE, STAGED_PREFIXES, staged >> 3);
      staged = 0;
    }
  }
  stagePoint(staged, arrays.count, prefixOf(plan.bucketCount));
  takeOutline(STAGE, STAGED_PREFIXES, (staged >> 3) + u32(unwritten <= arrays.count));
}
