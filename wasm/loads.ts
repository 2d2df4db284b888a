// Loads become 64-bit integers here. Each thread keeps totals of its own, which `mergeTotals` adds up.
import { arrays, DESK_TOTALS, deskOf, LOAD_FORMAT, lengthOfChunk, loadOf, loadsOfChunk } from './layout';

export const FLOAT64_LOADS: u32 = 0;
export const FLOAT32_LOADS: u32 = 1;
export const UINT32_LOADS: u32 = 2;

const TWO_TO_64: f64 = 2 ** 64;
const TOP_BIT: u64 = u64(1) << 63;

/** How the caller's loads lie in a slot. */
@unmanaged
class LoadFormat {
  type: u32;
  /** Bytes from the start of a slot to its first load. */
  skew: usize;
  /** The scale is their product, which may be beyond the range of a double. */
  factor: f64;
  secondFactor: f64;
  /** Read from memory, constants stay in registers. */
  one: f64;
  twoTo52: f64;
}

const format = changetype<LoadFormat>(LOAD_FORMAT);

@unmanaged
class Totals {
  /** Modulo 2^64. */
  sum: u64;
  /** The sum of the loads' upper 32 bits, which tells whether `sum` has wrapped around. */
  upperSum: u64;
  lightest: u64;
  heaviest: u64;
  /** As given; NaN if a load is negative or NaN. */
  largest: f64;
  /** Some load is not a whole number under 2^64. */
  needsScale: bool;
}

function totalsOf(thread: u32): Totals {
  return changetype<Totals>(deskOf(thread) + DESK_TOTALS);
}

/** Begins a pass over the loads. */
export function describeLoads(type: u32, skew: usize, factor: f64, secondFactor: f64): void {
  format.type = type;
  format.skew = skew;
  format.factor = factor;
  format.secondFactor = secondFactor;
  format.one = 1;
  format.twoTo52 = 2 ** 52;
  for (let thread: u32 = 0; thread < arrays.threads; thread++) {
    memory.fill(changetype<usize>(totalsOf(thread)), 0, offsetof<Totals>());
    totalsOf(thread).lightest = u64.MAX_VALUE;
  }
}

function widenExtremes(from: usize, to: usize, totals: Totals): void {
  let lightest = totals.lightest;
  let heaviest = totals.heaviest;
  for (let at = from; at < to; at += 8) {
    lightest = min(lightest, load<u64>(at));
    heaviest = max(heaviest, load<u64>(at));
  }
  totals.lightest = lightest;
  totals.heaviest = heaviest;
}

function sumOfLanes(pair: v128): u64 {
  return i64x2.extract_lane(pair, 0) + i64x2.extract_lane(pair, 1);
}

/** For a chunk whose integer loads are in place. */
export function sumLoads(chunk: u32, _slot: usize, thread: u32): void {
  const totals = totalsOf(thread);
  const first = loadsOfChunk(chunk);
  const end = first + (lengthOfChunk(chunk) << 3);
  widenExtremes(first, first + 8, totals);
  // Few chunks have a new extreme, and testing for one costs less than finding it. The test is whether load - lightest
  // exceeds the spread, with the top bits flipped since vectors compare only signed numbers.
  const lightest = i64x2.splat(totals.lightest ^ TOP_BIT);
  const spread = i64x2.splat((totals.heaviest - totals.lightest) ^ TOP_BIT);
  let hasExtreme = i64x2.splat(0);
  let sums = i64x2.splat(0);
  let upperSums = i64x2.splat(0);
  let at = first;
  for (const lastPair = end - 16; at <= lastPair; at += 16) {
    const pair = v128.load(at);
    sums = i64x2.add(sums, pair);
    upperSums = i64x2.add(upperSums, i64x2.shr_u(pair, 32));
    hasExtreme = v128.or(hasExtreme, i64x2.gt_s(i64x2.sub(pair, lightest), spread));
  }
  const oddLoad = at < end ? load<u64>(at) : 0;
  totals.sum += sumOfLanes(sums) + oddLoad;
  totals.upperSum += sumOfLanes(upperSums) + (oddLoad >> 32);
  widenExtremes(v128.any_true(hasExtreme) ? first : at, end, totals);
}

/** Two loads as doubles. */
function pairAt<T>(at: usize): v128 {
  if (sizeof<T>() === 8) return v128.load(at);
  return isFloat<T>() ? f64x2.promote_low_f32x4(v128.load64_zero(at)) : f64x2.convert_low_i32x4_u(v128.load64_zero(at));
}

/** Two loads times the scale, and at least 1 where they are positive. */
function scaledPairAt<T>(at: usize, factor: v128, secondFactor: v128, one: v128): v128 {
  const pair = inline.always(pairAt<T>(at));
  const least = v128.and(f64x2.gt(pair, f64x2.splat(0)), one);
  return f64x2.pmax(least, f64x2.mul(f64x2.mul(pair, factor), secondFactor));
}

/** Stores round(load * scale), ties to even, and at least 1 if the load is positive. */
function storeRounded<T>(source: usize, chunk: u32): void {
  const factor = f64x2.splat(format.factor);
  const secondFactor = f64x2.splat(format.secondFactor);
  const one = f64x2.splat(format.one);
  const twoTo52 = f64x2.splat(format.twoTo52);
  const first = loadsOfChunk(chunk);
  const end = first + (lengthOfChunk(chunk) << 3);
  store<T>(source + lengthOfChunk(chunk) * sizeof<T>(), 0);
  let hasLarge = i64x2.splat(0);
  for (let from = source, to = first; to < end; from += 2 * sizeof<T>(), to += 16) {
    const scaled = inline.always(scaledPairAt<T>(from, factor, secondFactor, one));
    // Adding 2^52 rounds a smaller number and leaves it in the low bits, far faster than a conversion.
    v128.store(to, i64x2.sub(f64x2.add(scaled, twoTo52), twoTo52));
    hasLarge = v128.or(hasLarge, f64x2.ge(scaled, twoTo52));
  }
  if (!v128.any_true(hasLarge)) return;
  for (let from = source, to = first; to < end; from += 2 * sizeof<T>(), to += 16) {
    const rounded = f64x2.nearest(scaledPairAt<T>(from, factor, secondFactor, one));
    store<u64>(to, <u64>f64x2.extract_lane(rounded, 0));
    store<u64>(to, <u64>f64x2.extract_lane(rounded, 1), 8);
  }
}

/** Stores and sums a chunk of loads at the scale that `describeLoads` gave. */
export function roundLoads(chunk: u32, slot: usize, thread: u32): void {
  const source = slot + format.skew;
  if (format.type === FLOAT64_LOADS) storeRounded<f64>(source, chunk);
  else if (format.type === FLOAT32_LOADS) storeRounded<f32>(source, chunk);
  else storeRounded<u32>(source, chunk);
  sumLoads(chunk, slot, thread);
}

function checkLoads<T>(source: usize, length: u32, totals: Totals): void {
  const end = source + length * sizeof<T>();
  store<T>(end, 0);
  const zero = f64x2.splat(0);
  let largest = zero;
  let areValid = i64x2.splat(-1);
  let areWhole = areValid;
  for (let at = source; at < end; at += 2 * sizeof<T>()) {
    const pair = pairAt<T>(at);
    largest = f64x2.pmax(largest, pair);
    areValid = v128.and(areValid, f64x2.ge(pair, zero));
    areWhole = v128.and(areWhole, f64x2.eq(pair, f64x2.floor(pair)));
  }
  const ofChunk = max(f64x2.extract_lane(largest, 0), f64x2.extract_lane(largest, 1));
  totals.largest = i64x2.all_true(areValid) ? max(totals.largest, ofChunk) : NaN;
  if (!i64x2.all_true(areWhole) || ofChunk >= TWO_TO_64) totals.needsScale = true;
}

/** Checks a chunk of loads. As long as all are whole it stores them too, which saves a second pass. */
export function surveyLoads(chunk: u32, slot: usize, thread: u32): void {
  const source = slot + format.skew;
  const totals = totalsOf(thread);
  if (format.type === FLOAT64_LOADS) checkLoads<f64>(source, lengthOfChunk(chunk), totals);
  else if (format.type === FLOAT32_LOADS) checkLoads<f32>(source, lengthOfChunk(chunk), totals);
  else checkLoads<u32>(source, lengthOfChunk(chunk), totals);
  if (!totals.needsScale) roundLoads(chunk, slot, thread);
}

/** Ends a pass over the loads. True if they are now stored, as whole numbers whose sum is under 2^64. */
export function mergeTotals(): bool {
  const all = totalsOf(0);
  for (let thread: u32 = 1; thread < arrays.threads; thread++) {
    const other = totalsOf(thread);
    all.sum += other.sum;
    all.upperSum += other.upperSum;
    all.lightest = min(all.lightest, other.lightest);
    all.heaviest = max(all.heaviest, other.heaviest);
    all.largest = max(all.largest, other.largest);
    all.needsScale = all.needsScale || other.needsScale;
  }
  // The lower 32 bits of all loads add up to less than 2^64, so the sum can have wrapped past this part at most once.
  return !all.needsScale && all.upperSum >> 32 === 0 && all.sum >= all.upperSum << 32;
}

export function totalLoad(): u64 {
  return totalsOf(0).sum;
}

export function lightestLoad(): u64 {
  return min(totalsOf(0).lightest, totalsOf(0).heaviest);
}

export function heaviestLoad(): u64 {
  return totalsOf(0).heaviest;
}

/** The mean square of some 8,000 stored loads over their mean; NaN if those are all 0. */
export function typicalLoad(): f64 {
  let sum = 0.0;
  let squares = 0.0;
  for (let item: u32 = 0; item < arrays.count; item += (arrays.count >> 13) | 1) {
    const each = f64(loadOf(item));
    sum += each;
    squares += each * each;
  }
  return squares / sum;
}

export function largestGivenLoad(): f64 {
  return totalsOf(0).largest;
}
