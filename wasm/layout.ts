// Where everything lives in linear memory. Tables have fixed addresses, which fold into the load instructions.
//
// Each thread has its own globals, so whatever a helper thread reads is kept in memory. TypeScript knows no offsets: it
// passes values to kernels, and reads the addresses that they export.

/** Input passes through a slot a chunk at a time, so that it is still in cache when a kernel reads it. */
export const CHUNK_ITEMS: u32 = 4096;
/** A chunk of 3D points as doubles, with room for kernels that read whole vectors past its end. */
export const SLOT_BYTES: usize = CHUNK_ITEMS * 24 + 128;
/** The cache line before a slot describes the task in it; see threads.ts. */
export const SLOT_HEADER_BYTES: usize = 64;

/** Bucket numbers are 16 bits, and the one after the last is for padding. */
export const MAX_BUCKETS: u32 = 65535;
/** The sample passes through one slot. */
export const MAX_SAMPLE: u32 = CHUNK_ITEMS;
export const MAX_SPLIT_LEVELS: u32 = 3;
/** Buckets before the last split level, at most. */
export const MAX_INNER_BUCKETS: u32 = 16384;
export const MAX_DIGIT_BITS: u32 = 11;

// Small records, each a class in the file that writes it.
const ARRAYS: usize = 64;
export const BUCKET_PLAN: usize = 128;
export const POINT_FORMAT: usize = 192;
export const LOAD_FORMAT: usize = 208;
export const GRID: usize = 256;
/** u64: the prefixes before and after the item that a look-up found. */
export const FOUND_START: usize = 384;
export const FOUND_END: usize = FOUND_START + 8;
export const MARKS: usize = 448;
/** The tasks that wait for a thread; see threads.ts. */
export const QUEUE: usize = 512;
export const GHOST_PASS: usize = 1664;
/** See periodic.ts. */
export const PERIODS: usize = 1792;

export const SPLITS: usize = 2048;
export const SAMPLE_ITEMS: usize = SPLITS + MAX_SPLIT_LEVELS * MAX_INNER_BUCKETS * 4;
export const SAMPLE_KEYS: usize = SAMPLE_ITEMS + MAX_SAMPLE * 4;

// By bucket, with one more entry for the end of the curve.
const BUCKET_ENTRIES: usize = MAX_BUCKETS + 65;
/** u64: the load before the bucket. */
export const PREFIXES: usize = SAMPLE_KEYS + MAX_SAMPLE * 8;
/** u32: the curve index of its first item. */
export const STARTS: usize = PREFIXES + BUCKET_ENTRIES * 8;
/** i32: the owner of its first item. */
export const BUCKET_OWNERS: usize = STARTS + BUCKET_ENTRIES * 4;
/** u32: whatever the running kernel keeps for each bucket. */
export const BUCKET_WORDS: usize = BUCKET_OWNERS + BUCKET_ENTRIES * 4;
/** u8: how many low key bits vary within it. */
export const SPANS: usize = BUCKET_WORDS + BUCKET_ENTRIES * 4;
/** u8: the flags below. */
export const STATES: usize = SPANS + BUCKET_ENTRIES;
/** The first slot, which is the only one without helper threads. */
export const STAGE: usize = STATES + BUCKET_ENTRIES + SLOT_HEADER_BYTES;

/** The bucket is asked for. */
export const MARKED: u8 = 1;
/** Its records are in place, in input order unless it is SORTED. */
export const GATHERED: u8 = 2;
export const SORTED: u8 = 4;
/** Its sorted records hold prefixes in place of key bits; see prefixes.ts. */
export const WEIGHED: u8 = 8;
/** The next pass over the items gathers it. This is the top bit, which one instruction collects from a vector. */
export const LISTED: u8 = 128;

// A thread's desk is the memory that it alone writes. These are offsets into it.
export const DESK_BOUNDS: usize = 0;
export const DESK_TOTALS: usize = 64;
/** u32: 1 if its histogram is in use. */
export const DESK_HAS_COUNTS: usize = 128;
/** Bit planes of a block of cells, and then of their keys. Other kernels use it as scratch. */
export const DESK_PLANES: usize = 192;
/** A stack of digit counts, one for each depth of the radix sort. */
export const DESK_DIGIT_COUNTS: usize = DESK_PLANES + 2048;
/** The keys of up to a chunk of items, while the thread does not sort. */
export const DESK_KEYS: usize = DESK_DIGIT_COUNTS;
export const DESK_HISTOGRAM: usize = DESK_DIGIT_COUNTS + 16 * (4 << MAX_DIGIT_BITS);
const DESK_BYTES: usize = DESK_HISTOGRAM + BUCKET_ENTRIES * 16;

/** Everything whose address depends on the number of threads or items. */
@unmanaged
class Arrays {
  threads: u32;
  desks: usize;
  count: u32;
  /** u64 by item; the address is 0 when every load is 1. */
  loads: usize;
  /** u64 by item. One whose bucket is not gathered may still have its cell here; see arrange.ts. */
  keys: usize;
  /** u16 by item. */
  bucketIds: usize;
  /** u64 by curve index, in gathered buckets only: 32 key bits above the item's index. */
  records: usize;
  /** The radix sort's second buffers, one for each thread that sorts. */
  scratch: usize;
  scratchBytesEach: usize;
}

export const arrays = changetype<Arrays>(ARRAYS);

export function slotAt(index: u32): usize {
  return STAGE + index * (SLOT_BYTES + SLOT_HEADER_BYTES);
}

export function indexOfSlot(slot: usize): u32 {
  return (slot - STAGE) / (SLOT_BYTES + SLOT_HEADER_BYTES);
}

export function deskOf(thread: u32): usize {
  return arrays.desks + thread * DESK_BYTES;
}

/** Once for a memory. */
export function layOutThreads(threads: u32, slots: u32): void {
  arrays.threads = threads;
  arrays.desks = slotAt(slots);
}

/** Returns the first free address. */
export function layOutItems(count: u32, hasLoads: bool): usize {
  // Kernels write whole blocks of keys. The odd cache line keeps the arrays off the same cache sets.
  const room = <usize>((count + 127) & ~127) + 40;
  const first = deskOf(arrays.threads);
  arrays.count = count;
  arrays.loads = hasLoads ? first : 0;
  arrays.keys = first + (hasLoads ? room * 8 : 0);
  arrays.bucketIds = arrays.keys + room * 8;
  arrays.records = arrays.bucketIds + room * 2;
  arrays.scratch = arrays.records + room * 8;
  return arrays.scratch;
}

/** Returns the first free address. */
export function layOutScratch(sortingThreads: u32, largestBucket: u32): usize {
  arrays.scratchBytesEach = (largestBucket * 8 + 63) & ~63;
  return arrays.scratch + sortingThreads * arrays.scratchBytesEach;
}

export function lengthOfChunk(chunk: u32): u32 {
  return min(CHUNK_ITEMS, arrays.count - chunk * CHUNK_ITEMS);
}

export function keysOfChunk(chunk: u32): usize {
  return arrays.keys + chunk * CHUNK_ITEMS * 8;
}

export function loadsOfChunk(chunk: u32): usize {
  return arrays.loads + chunk * CHUNK_ITEMS * 8;
}

export function bucketIdsOfChunk(chunk: u32): usize {
  return arrays.bucketIds + chunk * CHUNK_ITEMS * 2;
}

export function keyOf(item: u32): u64 {
  return load<u64>(arrays.keys + (item << 3));
}

export function loadOf(item: u32): u64 {
  return arrays.loads ? load<u64>(arrays.loads + (item << 3)) : 1;
}

export function recordAt(curveIndex: u32): usize {
  return arrays.records + (curveIndex << 3);
}

/** The item at a curve index in a sorted bucket. */
export function itemAt(curveIndex: u32): u32 {
  return load<u32>(recordAt(curveIndex));
}

export function startOf(bucket: u32): u32 {
  return load<u32>(bucket << 2, STARTS);
}

export function prefixOf(bucket: u32): u64 {
  return load<u64>(bucket << 3, PREFIXES);
}

export function bitLength(value: u64): u32 {
  return 64 - <u32>clz(value);
}
