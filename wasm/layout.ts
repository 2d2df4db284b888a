// Where everything lives in linear memory. Tables have fixed addresses, which fold into the load instructions.

/** Input passes through the stage a chunk at a time, so that it is still in cache when a kernel reads it. */
export const CHUNK_ITEMS: u32 = 4096;
/** Keys are made this many at a time. */
export const HILBERT_BLOCK: u32 = 64;
export const STAGE_BYTES: usize = CHUNK_ITEMS * 24 + 64;
/** Helper threads key some slots while the caller fills others. */
export const STAGE_SLOTS: u32 = 16;

export const MAX_BUCKETS: u32 = 65536;
export const MAX_SAMPLE: u32 = 8192;
export const MAX_SPLIT_LEVELS: u32 = 3;
/** Buckets before the last split level, at most. */
export const MAX_INNER_BUCKETS: u32 = 16384;
export const MAX_DIGIT_BITS: u32 = 11;

/** u64: total, lightest, heaviest, flags. */
export const TOTALS: usize = 64;
/** u64: the prefixes before and after the item or curve index that a look-up found. */
export const FOUND: usize = 96;
/** f64: six lanes of minima, then six of maxima. Six lanes hold whole points in both 2D and 3D. */
export const BOUNDS: usize = 128;
/** f64: six lanes of offsets, six of origins, two scale factors, the last cell and 2^52. See quantise.ts. */
export const GRID: usize = 256;
/** The ring of stage slots; see threads.ts. */
export const QUEUE: usize = 512;
/** The periodic box; see periodic.ts. */
export const PERIODS: usize = 1792;
export const CURVE_2D: usize = 2048;
export const CURVE_3D: usize = CURVE_2D + 8 * 256 * 2;
export const SPLITS: usize = CURVE_3D + 48 * 512 * 2;
export const SAMPLE_KEYS: usize = SPLITS + MAX_SPLIT_LEVELS * MAX_INNER_BUCKETS * 4;
/** A stack of digit counts, one for each depth of the radix sort. */
export const DIGIT_COUNTS: usize = SAMPLE_KEYS + MAX_SAMPLE * 8;

// By bucket, with one more entry for the end of the curve.
const BUCKET_SLOTS: usize = MAX_BUCKETS + 16;
/** u64: the load before the bucket. */
export const PREFIXES: usize = DIGIT_COUNTS + 16 * (4 << MAX_DIGIT_BITS);
/** u32: the curve index of its first item. */
export const STARTS: usize = PREFIXES + BUCKET_SLOTS * 8;
/** u32: whatever the running kernel keeps for each bucket. */
export const BUCKET_WORDS: usize = STARTS + BUCKET_SLOTS * 4;
/** u8: how many low key bits vary within it. */
export const SPANS: usize = BUCKET_WORDS + BUCKET_SLOTS * 4;
/** u8: the flags below. */
export const STATES: usize = SPANS + BUCKET_SLOTS;
export const STAGE: usize = STATES + BUCKET_SLOTS;

/** The bucket is asked for. */
export const MARKED: u8 = 1;
/** Its records are in place, in input order unless it is SORTED. */
export const GATHERED: u8 = 2;
/** The next pass over the items gathers it. Also the bytes that a listed item takes. */
export const LISTED: u8 = 4;
export const SORTED: u8 = 8;
/** Its sorted records hold prefixes in place of key bits; see prefixes.ts. */
export const WEIGHED: u8 = 16;

export let count: u32 = 0;
/** u64 by item. */
export let keys: usize = 0;
/** u64 by item; the address is 0 when every load is 1. */
export let loads: usize = 0;
/** u16 by item. */
export let bucketIds: usize = 0;
/** u64 by curve index, in gathered buckets only: 32 key bits above the item's index. */
export let records: usize = 0;
/** The radix sort's second buffer. Only as much is touched as the largest sorted bucket needs. */
export let scratch: usize = 0;
/** Questions and answers; it runs to the end of memory. */
export let queries: usize = 0;

export function layOut(itemCount: u32, weighted: bool): void {
  // The odd cache line keeps the arrays from falling on the same cache sets.
  const room = <usize>((itemCount + HILBERT_BLOCK - 1) & ~(HILBERT_BLOCK - 1)) + 40;
  count = itemCount;
  keys = STAGE + STAGE_BYTES * STAGE_SLOTS;
  loads = weighted ? keys + room * 8 : 0;
  bucketIds = keys + room * (weighted ? 16 : 8);
  records = bucketIds + room * 2;
  scratch = records + room * 8;
  queries = scratch + room * 8;
}

export function keyOf(item: u32): u64 {
  return load<u64>(keys + (item << 3));
}

export function loadOf(item: u32): u64 {
  return loads ? load<u64>(loads + (item << 3)) : 1;
}

/** The item at a curve index in a sorted bucket. */
export function itemAt(curveIndex: u32): u32 {
  return load<u32>(records + (curveIndex << 3));
}

export function startOf(bucket: u32): u32 {
  return load<u32>(bucket << 2, STARTS);
}

export function prefixOf(bucket: u32): u64 {
  return load<u64>(bucket << 3, PREFIXES);
}
