// Divides the key range into buckets of about equal count, judged from a sample. Owners need the order only near the
// cuts, so most buckets are never sorted. The sample decides how much work there is, never the answer.
//
// A key's bucket comes from its top bits, then from up to three tables that each split the crowded buckets further.
// A table entry is (offset << 8 | shift), and takes a key to bucket (key >> shift) + offset, modulo 2^16.
// The first and last buckets also take all keys beyond the sample's.
import {
  arrays,
  BUCKET_PLAN,
  BUCKET_WORDS,
  bitLength,
  MAX_INNER_BUCKETS,
  MAX_SPLIT_LEVELS,
  SAMPLE_ITEMS,
  SAMPLE_KEYS,
  SPANS,
  SPLITS,
  STARTS,
} from './layout';

/** With few cuts. With many, buckets of half that size spare more sorting than they cost to count. */
const ITEMS_A_BUCKET: u32 = 64;
/** More buckets than this would not stay in cache while they are counted. */
const MOST_WANTED_BUCKETS: u32 = 32768;
/** A few cuts would touch most buckets of so few items; one sort of them all is quicker. */
const WHOLLY_SORTED_ITEMS: u32 = 2048;
/** With fewer items, a crowded bucket is sorted sooner than it is split. */
const UNSPLIT_ITEMS: u32 = 8192;
const ITEMS_A_SAMPLE: u32 = 32;
const ROOT_BITS: u32 = 10;
const INNER_BUDGET: u32 = 4096;
/** A typical item's bucket may be this many times the ideal size before another table pays for its look-up. */
const ACCEPTED_CROWDING: u64 = 4;
const LEVEL_BYTES: u32 = MAX_INNER_BUCKETS * 4;
/** While planning, u32 by bucket: its first key without the bits that vary, modulo 2^32. */
const TAGS: usize = STARTS;

@unmanaged
export class BucketPlan {
  /** Where the first bucket starts. It is round, so that each bucket starts at a multiple of its width. */
  baseKey: u64;
  /** The sample's greatest. */
  lastKey: u64;
  bucketCount: u32;
  rootShift: u32;
  splitLevels: u32;
  /** How many of the curve's finest levels were left out of the keys that were counted. */
  skippedLevels: u32;
  /** Those of the curve, if any were. */
  dimensions: u32;
}

export const plan = changetype<BucketPlan>(BUCKET_PLAN);

// While the calling thread plans: the sample's least key, how many buckets it aims at, and whether one width will do.
let leastKey: u64 = 0;
let wanted: u32 = 0;
let areEven = true;

/** `key` counts from the base. */
function descend(bucket: u32, key: u64, level: u32): u32 {
  const entry = load<u32>(level * LEVEL_BYTES + (bucket << 2), SPLITS);
  return (u32(key >> entry) + (entry >> 8)) & 0xffff;
}

/** For a key from the base to the last, counted from the base. A loop can keep the other arguments in registers. */
export function bucketWithin(key: u64, rootShift: u64, levels: u32): u32 {
  let bucket = u32(key >> rootShift);
  if (levels > 0) bucket = descend(bucket, key, 0);
  if (levels > 1) bucket = descend(bucket, key, 1);
  if (levels > 2) bucket = descend(bucket, key, 2);
  return bucket;
}

export function bucketOfKey(key: u64): u32 {
  return bucketWithin(max(min(key, plan.lastKey), plan.baseKey) - plan.baseKey, plan.rootShift, plan.splitLevels);
}

function setRoot(bits: u32): void {
  const rangeBits = bitLength(plan.lastKey - leastKey);
  let shift = rangeBits - min(bits, rangeBits);
  if (((plan.lastKey >> shift) - (leastKey >> shift)) >> bits) shift++;
  plan.rootShift = shift;
  plan.baseKey = (leastKey >> shift) << shift;
  plan.bucketCount = u32((plan.lastKey - plan.baseKey) >> shift) + 1;
  plan.splitLevels = 0;
  memory.fill(SPANS, <u8>shift, plan.bucketCount);
}

/** Counts the sample by bucket into BUCKET_WORDS, and returns how many pairs of it share a bucket. */
function countSample(size: u32): u64 {
  memory.fill(BUCKET_WORDS, 0, plan.bucketCount << 2);
  let pairs: u64 = 0;
  for (let index: u32 = 0; index < size; index++) {
    const word = bucketOfKey(load<u64>(index << 3, SAMPLE_KEYS)) << 2;
    const earlier = load<u32>(word, BUCKET_WORDS);
    pairs += earlier;
    store<u32>(word, earlier + 1, BUCKET_WORDS);
  }
  return pairs;
}

/** Whether a typical item's bucket is much larger than if there were `needed` equal ones. */
function isCrowded(size: u32, needed: u32): bool {
  return countSample(size) * 2 * needed > ACCEPTED_CROWDING * size * size;
}

/** Adds a table that hands out at most `budget` more buckets, in proportion to the sample. */
function split(size: u32, budget: u32): void {
  countSample(size);
  let next: u32 = 0;
  for (let bucket: u32 = 0; bucket < plan.bucketCount; bucket++) {
    const span = <u32>load<u8>(bucket, SPANS);
    const bits = min(span, bitLength(((load<u32>(bucket << 2, BUCKET_WORDS) * budget) / size) | 1) - 1);
    const offset = next - (load<u32>(bucket << 2, TAGS) << bits);
    store<u32>(plan.splitLevels * LEVEL_BYTES + (bucket << 2), (offset << 8) | (span - bits), SPLITS);
    next += 1 << bits;
  }
  plan.splitLevels++;
  plan.bucketCount = next;
}

/** Rebuilds SPANS and TAGS for the buckets after `levels` tables. */
function describeBuckets(levels: u32): void {
  const rootShift = plan.rootShift;
  const range = plan.lastKey - plan.baseKey;
  let key: u64 = 0;
  let bucket: u32 = 0;
  for (; ; bucket++) {
    let span = rootShift;
    for (let level: u32 = 0, at = u32(key >> rootShift); level < levels; at = descend(at, key, level++)) {
      span = load<u32>(level * LEVEL_BYTES + (at << 2), SPLITS) & 63;
    }
    store<u8>(bucket, span, SPANS);
    store<u32>(bucket << 2, u32(key >> span), TAGS);
    if (key >> span === range >> span) break;
    key += u64(1) << span;
  }
  plan.splitLevels = levels;
  plan.bucketCount = bucket + 1;
}

function splitCrowded(size: u32): void {
  for (let levels: u32 = 0; ; levels++) {
    describeBuckets(levels);
    const before = plan.bucketCount;
    split(size, wanted);
    if (plan.splitLevels === MAX_SPLIT_LEVELS || !isCrowded(size, wanted)) break;
    // This table cannot be the last, so it is made again, small enough for another to follow.
    plan.splitLevels = levels;
    plan.bucketCount = before;
    split(size, INNER_BUDGET);
  }
  describeBuckets(plan.splitLevels);
}

/** Writes the sample's u32 items to SAMPLE_ITEMS, and returns how many there are. `most` is at most MAX_SAMPLE. */
export function chooseSample(most: u32): u32 {
  if (arrays.count <= WHOLLY_SORTED_ITEMS) return 0;
  const size = min(most, arrays.count / ITEMS_A_SAMPLE);
  const stride = arrays.count / size;
  for (let index: u32 = 0; index < size; index++) {
    // The jitter keeps the sample from following a period in the input.
    store<u32>(index << 2, index * stride + (((index * 0x9e3779b1) >> 8) % stride), SAMPLE_ITEMS);
  }
  return size;
}

/** Skips the levels that lie within every bucket, unless the buckets were split so often that few levels do. */
function skipLevels(dimensions: u32): void {
  let narrowest: u32 = 64;
  for (let bucket: u32 = 0; bucket < plan.bucketCount; bucket++) narrowest = min(narrowest, load<u8>(bucket, SPANS));
  plan.skippedLevels = dimensions > 0 && plan.splitLevels < MAX_SPLIT_LEVELS ? narrowest / dimensions : 0;
  plan.dimensions = dimensions;
}

/** Once the sample's keys are at SAMPLE_KEYS, tries buckets of one width, and says whether those will do. */
export function planEvenBuckets(size: u32, hasFewCuts: bool): bool {
  leastKey = size > 0 ? u64.MAX_VALUE : 0;
  let greatestKey: u64 = 0;
  for (let index: u32 = 0; index < size; index++) {
    leastKey = min(leastKey, load<u64>(index << 3, SAMPLE_KEYS));
    greatestKey = max(greatestKey, load<u64>(index << 3, SAMPLE_KEYS));
  }
  plan.lastKey = greatestKey;
  const bySize = arrays.count / (hasFewCuts ? ITEMS_A_BUCKET : ITEMS_A_BUCKET / 2);
  wanted = min(MOST_WANTED_BUCKETS, max(min(INNER_BUDGET, arrays.count / 4 + 2), bySize));
  setRoot(bitLength(wanted - 1));
  areEven = arrays.count <= UNSPLIT_ITEMS || !isCrowded(size, wanted);
  return areEven;
}

/**
 * After `planEvenBuckets`, with the same sample.
 * @param sparseDimensions those of the curve if few buckets are likely to be gathered, and otherwise 0
 */
export function planBuckets(size: u32, sparseDimensions: u32): void {
  if (!areEven) {
    setRoot(ROOT_BITS);
    splitCrowded(size);
  }
  skipLevels(sparseDimensions);
  store<u8>(SPANS, 64);
  store<u8>(plan.bucketCount - 1, 64, SPANS);
}
