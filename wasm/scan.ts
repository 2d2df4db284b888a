// Counts and loads by bucket, and their exclusive prefix sums. Each thread counts into a histogram of its own, whose
// entries are a u32 count without loads, and a u64 count and a u64 load with them.
import { BLOCK_ITEMS } from './bit-planes';
import { BucketPlan, bucketWithin, plan } from './buckets';
import { resetStates } from './gather';
import {
  arrays,
  BUCKET_PLAN,
  bucketIdsOfChunk,
  DESK_HAS_COUNTS,
  DESK_HISTOGRAM,
  deskOf,
  lengthOfChunk,
  loadsOfChunk,
  PREFIXES,
  STARTS,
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

function noteBucket(key: usize, id: usize, base: u64, range: u64, rootShift: u64, levels: u32): void {
  let offset = load<u64>(key) - base;
  // Few keys lie beyond the sample's, so a branch costs less than clamping each.
  if (offset > range) offset = load<u64>(key) < plan.baseKey ? 0 : range;
  store<u16>(id, inline.always(bucketWithin(offset, rootShift, levels)));
}

function noteBuckets(key: usize, id: usize, end: usize, levels: u32): void {
  const base = plan.baseKey;
  const range = plan.lastKey - base;
  const rootShift = u64(plan.rootShift);
  for (; id < end; key += 32, id += 8) {
    inline.always(noteBucket(key, id, base, range, rootShift, levels));
    inline.always(noteBucket(key + 8, id + 2, base, range, rootShift, levels));
    inline.always(noteBucket(key + 16, id + 4, base, range, rootShift, levels));
    inline.always(noteBucket(key + 24, id + 6, base, range, rootShift, levels));
  }
}

/** `noteBuckets` where the keys' high words alone decide, which vectors can compare. */
function noteByHighWords(key: usize, id: usize, end: usize): void {
  const base = v128.load32_splat(BUCKET_PLAN, offsetof<BucketPlan>('baseKey') + 4);
  const last = v128.load32_splat(BUCKET_PLAN, offsetof<BucketPlan>('lastKey') + 4);
  const shift = plan.rootShift - 32;
  for (; id < end; key += 32, id += 8) {
    const words = v128.shuffle<u32>(v128.load(key), v128.load(key, 16), 1, 3, 5, 7);
    const buckets = i32x4.shr_u(i32x4.sub(i32x4.min_u(i32x4.max_u(words, base), last), base), shift);
    v128.store64_lane(id, i16x8.narrow_i32x4_u(buckets, buckets), 0);
  }
}

function countItem(histogram: usize, id: usize): void {
  const entry = histogram + (u32(load<u16>(id)) << 2);
  store<u32>(entry, load<u32>(entry) + 1);
}

function countItems(histogram: usize, id: usize, end: usize): void {
  for (; id < end; id += 8) {
    inline.always(countItem(histogram, id));
    inline.always(countItem(histogram, id + 2));
    inline.always(countItem(histogram, id + 4));
    inline.always(countItem(histogram, id + 6));
  }
}

function addTo(histogram: usize, id: usize, countAndLoad: v128): void {
  const entry = histogram + (u32(load<u16>(id)) << 4);
  v128.store(entry, i64x2.add(v128.load(entry), countAndLoad));
}

function addTwoItems(histogram: usize, id: usize, loads: v128, ones: v128): void {
  inline.always(addTo(histogram, id, v128.shuffle<u64>(ones, loads, 0, 2)));
  inline.always(addTo(histogram, id + 2, v128.shuffle<u64>(ones, loads, 1, 3)));
}

function addItems(histogram: usize, id: usize, end: usize, loads: usize): void {
  const ones = i64x2.splat(1);
  for (; id < end; id += 8, loads += 32) {
    inline.always(addTwoItems(histogram, id, v128.load(loads), ones));
    inline.always(addTwoItems(histogram, id + 4, v128.load(loads, 16), ones));
  }
}

/** Notes the bucket of each of a chunk's keys, and counts it there. The loops take four items at a time. */
export function countKeys(keys: usize, chunk: u32, thread: u32): void {
  const ids = bucketIdsOfChunk(chunk);
  const end = ids + (lengthOfChunk(chunk) << 1);
  const levels = plan.splitLevels;
  // Each common case is a loop of its own, with no tests for the others in it.
  if (levels === 0 && plan.rootShift >= 32) noteByHighWords(keys, ids, end);
  else if (levels === 1) inline.always(noteBuckets(keys, ids, end, 1));
  else if (levels === 2) inline.always(noteBuckets(keys, ids, end, 2));
  else inline.always(noteBuckets(keys, ids, end, levels));
  // The places after the last item are in the bucket after the last, which nothing asks about.
  for (let id = end; (id - ids) % (BLOCK_ITEMS * 2) !== 0; id += 2) store<u16>(id, plan.bucketCount);
  if (arrays.loads) addItems(histogramOf(thread), ids, end, loadsOfChunk(chunk));
  else countItems(histogramOf(thread), ids, end);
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
  resetStates();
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
