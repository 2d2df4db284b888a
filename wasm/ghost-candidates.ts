// The steps of the search for each clump's candidate zones, which src/ghosts/zone-search.ts drives for every backend.
// src/backend/ghost-kernels.ts describes boxes and candidates. A list holds the numbers of boxes, from one address to another.

import { BLOCK_BYTES } from './ghosts';

const BOX_BYTES: u32 = 32;
const BLOCK_ZONES: u32 = 8;
/** A clump's own coordinates and radii are at most 2^this, so that a sum of squares fits 32 bits. */
const LOCAL_BITS: i32 = 13;
/** The low x of a block's unused places, which no item is near. */
const FAR: i32 = 0x7fff;
/** The tag of a box around clumps with several tags. */
const MIXED: i32 = -2;
/** Squares here are rounded, and the kernels' are exact. This share of a squared radius keeps a doubt on the safe side. */
const ROUNDING: f32 = 1.0 / 0x100000;

/** Writes the box around some clumps, with their largest radius, and their tag if they have just one. */
export function encloseClumps(clumps: usize, from: usize, to: usize, box: usize): void {
  let low = i32x4.splat(i32.MAX_VALUE);
  let high = i32x4.splat(i32.MIN_VALUE);
  let lastTag = MIXED;
  for (; from < to; from += 4) {
    const clump = clumps + load<u32>(from) * BOX_BYTES;
    low = i32x4.min_s(low, v128.load(clump));
    high = i32x4.max_s(high, v128.load(clump, 16));
    lastTag = max(lastTag, load<i32>(clump, 12));
  }
  v128.store(box, low);
  v128.store(box, high, 16);
  if (load<i32>(box, 12) !== lastTag) store<i32>(box, MIXED, 12);
}

function widthAt(low: usize): i32 {
  return load<i32>(low, 16) - load<i32>(low);
}

function twiceMiddleAt(low: usize): i32 {
  return load<i32>(low, 16) + load<i32>(low);
}

/** Parts the clumps at the middle of their box's widest axis, and gives how many come first: some, but never all. */
export function halveClumps(clumps: usize, from: usize, to: usize, box: usize): u32 {
  let axis: usize = widthAt(box + 4) > widthAt(box) ? 4 : 0;
  if (widthAt(box + 8) > widthAt(box + axis)) axis = 8;
  const plane = twiceMiddleAt(box + axis);
  let middle = from;
  for (let entry = from; entry < to; entry += 4) {
    const clump = load<u32>(entry);
    store<u32>(entry, load<u32>(middle));
    store<u32>(middle, clump);
    middle += u32(twiceMiddleAt(clumps + clump * BOX_BYTES + axis) < plane) << 2;
  }
  return middle > from && middle < to ? u32(middle - from) >> 2 : u32(to - from) >> 3;
}

/** Takes three gaps and a radius. `weights` is 1 for the gaps, and about -1 for the radius. */
function isWithin(lengths: v128, weights: v128): bool {
  const floats = f32x4.convert_i32x4_s(lengths);
  const squares = f32x4.mul(f32x4.mul(floats, floats), weights);
  const halves = f32x4.add(squares, f32x4.shuffle(squares, squares, 2, 3, 0, 1));
  return f32x4.extract_lane(halves, 0) + f32x4.extract_lane(halves, 1) <= 0;
}

/** The gaps by which `ahead` or `behind` is positive, and then the last lane of `radius`. */
function gapsAndRadius(ahead: v128, behind: v128, radius: v128): v128 {
  return i32x4.shuffle(i32x4.max_s(i32x4.max_s(ahead, behind), i32x4.splat(0)), radius, 0, 1, 2, 7);
}

/** After the list, writes those of its zones that are near a box and have another tag, and gives their number. */
export function keepNearZones(box: usize, zones: usize, from: usize, to: usize): u32 {
  const low = v128.load(box);
  const high = v128.load(box, 16);
  const tag = load<i32>(box, 12);
  const weights = f32x4(1, 1, 1, -1 - ROUNDING);
  let kept = to;
  for (; from < to; from += 4) {
    const zone = load<u32>(from);
    const zoneLow = v128.load(zones + zone * BOX_BYTES);
    const zoneHigh = v128.load(zones + zone * BOX_BYTES, 16);
    const radius = i32x4.max_s(high, zoneHigh);
    const lengths = inline.always(gapsAndRadius(i32x4.sub(zoneLow, high), i32x4.sub(low, zoneHigh), radius));
    store<u32>(kept, zone);
    kept += (u32(inline.always(isWithin(lengths, weights))) & u32(i32x4.extract_lane(zoneLow, 3) !== tag)) << 2;
  }
  return u32(kept - to) >> 2;
}

/**
 * Where one zone takes a whole clump, drops its destination's other zones from the clump's list. Gives the list's new length.
 * @param tally gets the largest radius of the clump and its zones, how many destinations it has, and how many take all of it
 */
export function pruneZones(clump: usize, zones: usize, from: usize, to: usize, tally: usize): u32 {
  const low = v128.load(clump);
  const high = v128.load(clump, 16);
  const weights = f32x4(1, 1, 1, -1 + ROUNDING);
  let radius = load<i32>(clump, 28);
  let destinationCount = 0;
  let sureCount = 0;
  let destination = -1;
  let destinationStart = from;
  let isSure = false;
  let kept = from;
  for (let entry = from; entry < to; entry += 4) {
    const zone = zones + load<u32>(entry) * BOX_BYTES;
    radius = max(radius, load<i32>(zone, 28));
    if (load<i32>(zone, 12) !== destination) {
      destination = load<i32>(zone, 12);
      destinationStart = kept;
      destinationCount++;
    } else if (isSure) {
      continue;
    }
    const zoneHigh = v128.load(zone, 16);
    const farthest = inline.always(gapsAndRadius(i32x4.sub(v128.load(zone), low), i32x4.sub(high, zoneHigh), zoneHigh));
    isSure = inline.always(isWithin(farthest, weights));
    if (isSure) kept = destinationStart;
    sureCount += i32(isSure);
    store<u32>(kept, load<u32>(entry));
    kept += 4;
  }
  v128.store(tally, i32x4(radius, destinationCount, sureCount, 0));
  return u32(kept - from) >> 2;
}

/** Writes a clump's scope, and its listed zones into blocks that hold zeros. */
export function packZones(
  clump: usize,
  radius: i32,
  zones: usize,
  from: usize,
  count: u32,
  scope: usize,
  blocks: usize,
  destinations: usize,
): void {
  const longest = max(max(widthAt(clump), widthAt(clump + 4)), max(widthAt(clump + 8), radius));
  const shift = max(0, 32 - clz(longest) - LOCAL_BITS);
  const blockCount = (count + BLOCK_ZONES - 1) / BLOCK_ZONES;
  const corner = i32x4.replace_lane(v128.load(clump), 3, 0);
  v128.store(scope, corner);
  v128.store(scope, i32x4(shift, 0, blockCount, 0), 16);
  const zero = i32x4.splat(0);
  const one = i32x4.splat(1);
  const lastLocal = i32x4.splat(1 << LOCAL_BITS);
  for (let place: u32 = 0; place < blockCount * BLOCK_ZONES; place++) {
    const column = blocks + (place / BLOCK_ZONES) * BLOCK_BYTES + ((place % BLOCK_ZONES) << 2);
    if (place >= count) {
      store<i32>(column, FAR);
      continue;
    }
    const zone = zones + load<u32>(from + (place << 2)) * BOX_BYTES;
    // The shift rounds down, so each face and the radius grow by one.
    const low = i32x4.sub(i32x4.shr_s(i32x4.sub(v128.load(zone), corner), shift), one);
    const high = i32x4.add(i32x4.shr_s(i32x4.sub(v128.load(zone, 16), corner), shift), one);
    const halves = i16x8.narrow_i32x4_s(i32x4.max_s(low, zero), i32x4.min_s(high, lastLocal));
    const rows = i16x8.shuffle(halves, zero, 0, 1, 4, 5, 2, 7, 6, 8);
    store<i32>(column, i32x4.extract_lane(rows, 0));
    store<i32>(column, i32x4.extract_lane(rows, 1), 32);
    store<i32>(column, i32x4.extract_lane(rows, 2), 64);
    store<i32>(column, i32x4.extract_lane(rows, 3), 96);
    store<i32>(destinations + (place << 2), load<i32>(zone, 12));
  }
}
