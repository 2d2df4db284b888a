// Counts and loads by bucket, and their exclusive prefix sums. Each thread counts into a histogram of its own, whose
// entries are a u32 count without loads, and a u64 count and a u64 load with them.
import { bucketsOfKeys, plan } from './buckets';
import {
  arrays,
  bucketIdsOfChunk,
  DESK_HAS_COUNTS,
  DESK_HISTOGRAM,
  deskOf,
  lengthOfChunk,
  loadsOfChunk,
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

/** Notes the bucket of each of a chunk's keys, and counts it there. */
export function countKeys(chunk: u32, keys: usize, thread: u32): void {
  const histogram = histogramOf(thread);
  const ids = bucketIdsOfChunk(chunk);
  const end = ids + (lengthOfChunk(chunk) << 1);
  bucketsOfKeys(keys, lengthOfChunk(chunk), ids);
  if (arrays.loads) {
    for (let id = ids, at = loadsOfChunk(chunk); id < end; id += 2, at += 8) {
      const entry = histogram + (usize(load<u16>(id)) << 4);
      store<u64>(entry, load<u64>(entry) + 1);
      store<u64>(entry, load<u64>(entry, 8) + load<u64>(at), 8);
    }
  } else {
    for (let id = ids; id < end; id += 2) {
      const entry = histogram + (usize(load<u16>(id)) << 2);
      store<u32>(entry, load<u32>(entry) + 1);
    }
  }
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
