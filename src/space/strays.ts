// Finds *strays*: a few items so far from the *bulk* that a frame around them all would put distinct items in one cell.
// The frame is then laid around the bulk alone. The survey's sample decides, so no pass over the items is needed.
//
// 1. Count each sampled position once, and count the *merged* ones, which share a cell in the frame around all items.
//    Among many items the sample can miss every such pair, so it is also tried in wider cells. With no merged
//    positions, there are no strays.
// 2. Try some *cores*: the box around the sample without its 0, 1, 2, 4, ... most extreme coordinates on each side, up
//    to a quarter of them. A core's *reach* is a box 16 to 64 of its widths larger on each side.
// 3. A core costs the positions that its own frame merges, plus those outside its reach, which count for more as
//    they pile up on its faces. The cheapest core wins if it costs less than step 1 counted. The strays are the items
//    outside its reach.
//
// Every step is exact, and shaders/find-strays.wgsl is its twin.
import { bitLength, decompose, floorScaled, powerOfTwoFactors, timesPowerOfTwo } from '../core/exact.js';
import { temporary } from '../core/slab.js';
import type { Box, Dimensions, Frame } from '../core/types.js';
import type { Survey } from '../core/view.js';
import { AXIS_BITS, frameAround } from './frame.js';
import { boxOfImages, periodicAxes, wrapInPlace } from './periodic.js';

/** A core's frame must be this many bits finer than that of all items, so that an ordinary tail is left alone. */
const LEAST_BITS_GAINED = 8;
/** A reach is made of whole steps, each 2^REACH_BITS times as wide as the core's frame. */
const REACH_BITS = 4;
/** Steps are also at least 2^STEP_ULP_BITS times the spacing of doubles at the core, so their number fits 32 bits. */
const STEP_ULP_BITS = 23;
/** The faces of a reach with longer steps could overflow. */
const GREATEST_STEP = 990;
/**
 * A wider cell is made of at most one cell for each 2^WIDENING_BITS items. With one item a cell, 8 sampled positions or
 * fewer then share a wider cell on average, so LEAST_CROWDED of them show that cells have several items.
 */
const WIDENING_BITS = 13;
const LEAST_CROWDED = 24;
/** Beyond this many, each sampled stray costs three times as much. */
const FEW_STRAYS = 16;
/** For the shader. */
export const STRAY_RULE = {
  LEAST_BITS_GAINED,
  REACH_BITS,
  STEP_ULP_BITS,
  GREATEST_STEP,
  WIDENING_BITS,
  LEAST_CROWDED,
  FEW_STRAYS,
};

const TABLE_BITS = 10;
/** A hash table of cells with linear probing, so a probe passes every earlier position in its cell. */
const table = new Int16Array(2 ** TABLE_BITS);

/** Where each distinct position starts in `points`, and how many of them share a cell of side 2^exponent. */
function findCellmates(points: Float64Array, dimensions: Dimensions, exponent: number) {
  const factors = powerOfTwoFactors(-exponent);
  const cells = temporary(Float64Array, points.length);
  // A tiny negative product underflows to -0, yet its floor is -1.
  for (let at = 0; at < points.length; at++) {
    cells[at] = Math.floor(points[at] * factors[0] * factors[1]) || (points[at] < 0 ? -1 : 0);
  }
  const areEqual = (inCell: boolean, a: number, b: number): boolean => {
    for (let axis = 0; axis < dimensions; axis++) {
      // A cell whose number overflows is narrower than the spacing of doubles.
      const values = inCell && Number.isFinite(cells[a + axis]) ? cells : points;
      if (values[a + axis] !== values[b + axis]) return false;
    }
    return true;
  };
  table.fill(-1);
  const distinct: number[] = [];
  const merged = new Set<number>();
  for (let point = 0; point < points.length; point += dimensions) {
    let hash = 0;
    for (let axis = 0; axis < dimensions; axis++)
      hash = Math.imul(hash ^ (hash >>> 15) ^ cells[point + axis], 0x2c1b3c6d);
    let slot = hash >>> (32 - TABLE_BITS);
    let cellmate = -1;
    for (; table[slot] >= 0 && !areEqual(false, point, table[slot]); slot = (slot + 1) % table.length) {
      if (cellmate < 0 && areEqual(true, point, table[slot])) cellmate = table[slot];
    }
    if (table[slot] >= 0) continue;
    table[slot] = point;
    distinct.push(point);
    if (cellmate >= 0) merged.add(point).add(cellmate);
  }
  return { distinct, merged: merged.size };
}

function imagesOf(sample: Float64Array, frame: Frame): Float64Array {
  if (!frame.periodic) return sample;
  const [images, periods] = [sample.slice(), periodicAxes(frame)];
  for (let at = 0; at < images.length; at++) {
    const period = periods[at % frame.dimensions];
    if (period) wrapInPlace(period, images, at);
  }
  return images;
}

/**
 * How many distinct positions of the sample share a cell as wide as the frame's, none being clamped into it. Crowding
 * that shows only in wider cells counts as one pair.
 */
export function countMerged({ sample, count }: Survey, frame: Frame): number {
  const { dimensions, exponent } = frame;
  const points = imagesOf(sample, frame);
  const widening = Math.max(0, Math.floor((bitLength(BigInt(count)) - 1 - WIDENING_BITS) / dimensions));
  // Positions that share a cell share the wider one too, so most samples need only this look.
  const crowded = findCellmates(points, dimensions, exponent + widening).merged;
  if (crowded === 0 || widening === 0) return crowded;
  return findCellmates(points, dimensions, exponent).merged || (crowded >= LEAST_CROWDED ? 2 : 0);
}

/** Undefined if it would overflow. No place is out of reach along a periodic axis. */
function reachOf({ min, max }: Box, exponent: number, { dimensions, periodic }: Frame): Box | undefined {
  const leastSteps = [...min, ...max].map((face) => decompose(face).exponent + STEP_ULP_BITS);
  const step = Math.max(exponent + AXIS_BITS[dimensions] + REACH_BITS, ...leastSteps);
  const moveBy = (steps: number) => (face: number, axis: number) =>
    periodic?.[axis] ? steps * Infinity : timesPowerOfTwo(Number(floorScaled(face, step)) + steps, step);
  return step > GREATEST_STEP ? undefined : { min: min.map(moveBy(-1)), max: max.map(moveBy(2)) };
}

/**
 * The box that holds the bulk, without its upper faces; undefined if there are no strays.
 * @param whole the frame around all items
 */
export function findReach(survey: Survey, whole: Frame): Box | undefined {
  const merged = countMerged(survey, whole);
  if (merged === 0) return undefined;

  const { dimensions } = whole;
  const points = imagesOf(survey.sample, whole);
  const { distinct } = findCellmates(points, dimensions, whole.exponent);
  const sorted = whole.min.map((_, axis) => Float64Array.from(distinct, (point) => points[point + axis]).sort());
  const quarter = (distinct.length + 1) >> 2;
  let best: { cost: number; reach?: Box } = { cost: merged };
  for (let most = 0; most === 0 || most < 2 * quarter; most = 2 * most || 1) {
    const trim = Math.min(most, quarter);
    const [min, max] = [trim, distinct.length - 1 - trim].map((rank) => sorted.map((along) => along[rank]));
    const core = boxOfImages(whole, { min, max });
    const { exponent } = frameAround(core, dimensions);
    const reach = reachOf(core, exponent, whole);
    if (!reach || exponent + LEAST_BITS_GAINED > whole.exponent) continue;
    const isStray = (point: number): boolean =>
      reach.min.some((low, axis) => points[point + axis] < low || points[point + axis] >= reach.max[axis]);
    const strays = distinct.filter(isStray).length;
    const cost = strays + 2 * Math.max(0, strays - FEW_STRAYS) + countMerged(survey, { ...whole, exponent });
    if (strays <= quarter && cost < best.cost) best = { cost, reach };
  }
  return best.reach;
}
