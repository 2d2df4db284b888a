// Counts and loads by bucket, and their exclusive prefix sums. Each thread counts into a histogram of its own, whose
// entries are a u32 count without loads, and a u64 count and a u64 load with them.
import { bucketWithin, plan } from './buckets';
import {
  arrays,
  bucketIdsOfChunk,
  DESK_HAS_COUNTS,
  DESK_HISTOGRAM,
  deskOf,
  keysOfChunk,
  lengthOfChunk,
  PREFIXES,
  STARTS,
  STATES,
  startOf,
} from './layout';

/** A thread clears its histogram when it first needs it, so one that takes no chunk costs nothing. */
function histogramOf(thread: u32): usize {
  const desk = deskOf(thread);
  const histogram = desk + DESK_HISTOGRAM;
  if (!load<u32>(desk, DESK_HAS_COUNTS)) {
    store<u32>(desk, 1, DESK_HAS_COUNTS);
    const end = histogram + plan.bucketCount * (arrays.loads ? 16 : 4);
    for (let at = histogram; at < end; at += 16) v128.store(at, i64x2.splat(0));
  }
  return histogram;
}

export function clearCounts(): void {
  for (let thread: u32 = 0; thread < arrays.threads; thread++) store<u32>(deskOf(thread), 0, DESK_HAS_COUNTS);
}

function countWith(chunk: u32, histogram: usize, levels: u32, hasLoads: bool): void {
  const base = plan.baseKey;
  const range = plan.lastKey - base;
  const rootShift = u64(plan.rootShift);
  const toLoad = arrays.loads - arrays.keys;
  let id = bucketIdsOfChunk(chunk);
  for (let at = keysOfChunk(chunk), end = at + (lengthOfChunk(chunk) << 3); at < end; at += 8, id += 2) {
    let key = load<u64>(at) - base;
    if (key > range) key = load<u64>(at) < plan.baseKey ? 0 : range;
    const bucket = inline.always(bucketWithin(key, rootShift, levels));
    store<u16>(id, bucket);
    if (hasLoads) {
      const entry = histogram + (bucket << 4);
      v128.store(entry, i64x2.add(v128.load(entry), v128.load64_lane(at + toLoad, i64x2.splat(1), 1)));
    } else {
      const entry = histogram + (bucket << 2);
      store<u32>(entry, load<u32>(entry) + 1);
    }
  }
}

/** Each case is a loop of its own, with no tests for the others in it. */
function countInLevels(chunk: u32, histogram: usize, levels: u32, hasLoads: bool): void {
  if (levels === 0) inline.always(countWith(chunk, histogram, 0, hasLoads));
  else if (levels === 1) inline.always(countWith(chunk, histogram, 1, hasLoads));
  else if (levels === 2) inline.always(countWith(chunk, histogram, 2, hasLoads));
  else inline.always(countWith(chunk, histogram, 3, hasLoads));
}

/** Notes the bucket of each of a chunk's keys, and counts it there. */
export function countKeys(chunk: u32, thread: u32): void {
  const histogram = histogramOf(thread);
  const levels = plan.splitLevels;
  if (arrays.loads) inline.always(countInLevels(chunk, histogram, levels, true));
  else inline.always(countInLevels(chunk, histogram, levels, false));
}

function addHistogram(from: usize, to: usize): void {
  const hasLoads = arrays.loads !== 0;
  for (const end = to + plan.bucketCount * (hasLoads ? 16 : 4); to < end; to += 16, from += 16) {
    const sum = hasLoads ? i64x2.add(v128.load(to), v128.load(from)) : i32x4.add(v128.load(to), v128.load(from));
    v128.store(to, sum);
  }
}

/** Adds up the threads' histograms into STARTS and PREFIXES. Returns the count of the largest bucket. */
export function scanBuckets(): u32 {
  const histogram = histogramOf(0);
  for (let thread: u32 = 1; thread < arrays.threads; thread++) {
    if (load<u32>(deskOf(thread), DESK_HAS_COUNTS)) addHistogram(deskOf(thread) + DESK_HISTOGRAM, histogram);
  }
  const buckets = plan.bucketCount;
  const hasLoads = arrays.loads !== 0;
  let curveIndex: u32 = 0;
  let prefix: u64 = 0;
  let largest: u32 = 0;
  for (let bucket: u32 = 0; ; bucket++) {
    store<u32>(bucket << 2, curveIndex, STARTS);
    store<u64>(bucket << 3, prefix, PREFIXES);
    if (bucket === buckets) break;
    const size = load<u32>(histogram + (bucket << (hasLoads ? 4 : 2)));
    curveIndex += size;
    prefix += hasLoads ? load<u64>(histogram + (bucket << 4), 8) : u64(size);
    largest = max(largest, size);
  }
  memory.fill(STATES, 0, buckets + 1);
  return largest;
}

/** The bucket that holds a curve index under `count`, or `bucketCount` for `count` itself. */
export function bucketOfCurveIndex(curveIndex: u32): u32 {
  let bucket: u32 = 0;
  for (let size = plan.bucketCount + 1; size > 1; ) {
    const half = size >> 1;
    bucket += half & -u32(startOf(bucket + half) <= curveIndex);
    size -= half;
  }
  return bucket;
}
