// Describes one call to the shaders.

import { clamp } from '../core/clamp.js';
import { timesPowerOfTwo } from '../core/exact.js';
import type { Box, Dimensions, Frame } from '../core/types.js';
import type { CheckedItems } from '../core/view.js';
import { cellScalesOf } from '../space/cell-scales.js';
import { AXIS_BITS, cellOf, frameAround, originCell } from '../space/frame.js';
import { periodicAxes, withPeriodic } from '../space/periodic.js';
import { CURVE_LEVELS, encodeStruct, FORMATS, type Format, MAX_GROUPS, PARAMS, TILE } from './layouts.js';

/** Where one value an item lies in its binding, in bytes. */
export interface ColumnLayout {
  format: Format;
  offset: number;
  stride: number;
}

/** How the shaders find one set of items. */
export interface ItemLayout {
  count: number;
  /** 0 with keys. */
  dimensions: Dimensions | 0;
  places: ColumnLayout;
  loads: ColumnLayout;
  owners: Omit<ColumnLayout, 'format'>;
  /** False where the caller's keys are used as they lie. */
  storeKeys: boolean;
  /** The mean number of items in a bucket; 0 to sort all items instead. */
  bucketSize: number;
}

export const MAX_SAMPLE = 2 ** 17;
/** A sort this small costs no more than its dispatches, so sorting a sample first would only add to it. */
const SMALL_SORT = 2 ** 16;

/**
 * Two lists get sorted: the sample, of count / size items, and the buckets that hold a cut, which are twice the mean
 * size on average. This size makes their sum least; it is 0 if they would be most of the items.
 * @param cutCount the default is for the backend, which learns of the cuts only later
 */
export function chooseBucketSize(count: number, cutCount = 512): number {
  const size = Math.ceil(Math.max(Math.sqrt(count / (2 * cutCount)), count / MAX_SAMPLE));
  return count > SMALL_SORT && count / size + 2 * cutCount * size < 0.6 * count ? size : 0;
}

/** Buckets for fewer cuts than this would be so few that the device's atomic operations pile up on them. */
const LEAST_CUTS = 256;

/**
 * The host reads 20 bytes for each bucket, so it gains from larger ones than the device's sorts do. A search also reads
 * a few whole buckets for each cut, and without one they can be larger still.
 */
export function bucketSizeForHost(count: number, cutCount?: number, expectsSearch = true): number {
  const least = chooseBucketSize(count);
  if (least === 0 || !cutCount) return least;
  const size = Math.sqrt(((expectsSearch ? 1 : 5) * count) / Math.max(cutCount, LEAST_CUTS));
  return Math.max(least, Math.ceil(size));
}

export function sampleLength({ count, bucketSize }: ItemLayout): number {
  return bucketSize === 0 ? 0 : Math.floor(count / bucketSize);
}

export function groupsFor(length: number, perGroup = TILE): number {
  return clamp(Math.ceil(length / perGroup), 1, MAX_GROUPS);
}

const SIGN = 1n << 63n;
const integer = new BigUint64Array(1);
const float = new Float64Array(integer.buffer);

/** The twins of the functions of these names in float64.wgsl. */
export function toOrdered(value: number): bigint {
  float[0] = value + 0;
  return value < 0 ? BigInt.asUintN(64, ~integer[0]) : integer[0] | SIGN;
}

export function fromOrdered(ordered: bigint): number {
  integer[0] = ordered >= SIGN ? ordered ^ SIGN : ~ordered;
  return float[0];
}

/** For each of three axes, the min and the max as ordered integers. */
export const encodeBox = ({ min, max }: Box): bigint[] =>
  [0, 1, 2].flatMap((axis) => [toOrdered(min[axis] ?? 0), toOrdered(max[axis] ?? 0)]);

/** The least coordinate in the frame's last cell, or infinity, as an ordered integer. */
function lastCellEdge(frame: Frame, axis: number): bigint {
  const lastCell = 2 ** AXIS_BITS[frame.dimensions] - 1;
  let low = toOrdered(frame.min[axis]);
  let high = toOrdered(Number.POSITIVE_INFINITY);
  // Nearly always the cell's lower face is a double, and there is nothing to search for.
  const face = toOrdered(timesPowerOfTwo(Number(originCell(frame, axis)) + lastCell, frame.exponent));
  const isInLast = (ordered: bigint): boolean => cellOf(frame, axis, fromOrdered(ordered)) === lastCell;
  if (low < face && face < high && isInLast(face) && !isInLast(face - 1n)) return face;
  while (low < high) {
    const middle = (low + high) / 2n;
    if (isInLast(middle)) high = middle;
    else low = middle + 1n;
  }
  return low;
}

function encodePeriods(wide: BigUint64Array, frame: Frame): void {
  const { periodFaces, periodTicks, periodLows, periodScales, periodBiases } = PARAMS.at;
  periodicAxes(frame).forEach((period, axis) => {
    if (!period) return;
    wide.set([period.min, period.max].map(toOrdered), periodFaces / 2 + 2 * axis);
    wide.set([period.ticks, period.phase].map(BigInt), periodTicks / 2 + 2 * axis);
    wide.set([period.low, period.tickExponent].map(BigInt), periodLows / 2 + 2 * axis);
  });
  cellScalesOf(frame).forEach((scale, axis) => {
    if (!scale) return;
    const { factor, bias, shift, unitExponent, origin, first } = scale;
    new Uint32Array(wide.buffer).set(
      [timesPowerOfTwo(factor, shift), shift, unitExponent, origin],
      periodScales + 4 * axis,
    );
    wide.set([timesPowerOfTwo(bias, shift), first].map(BigInt), periodBiases / 2 + 2 * axis);
  });
}

export function encodeParams(
  layout: ItemLayout,
  frame: Frame | null,
  loadScale: number | null,
): Uint32Array<ArrayBuffer> {
  const { count, dimensions, places, loads, owners } = layout;
  const values: Record<Exclude<keyof typeof PARAMS.at, 'edges' | `period${string}`>, number> = {
    exponent: frame?.exponent ?? 0,
    loadScale: loadScale ?? 0,
    count,
    isCountTooLarge: 0,
    itemGroups: groupsFor(count),
    sampleLength: sampleLength(layout),
    dimensions,
    axisBits: dimensions && AXIS_BITS[dimensions],
    curveLevels: dimensions && CURVE_LEVELS[dimensions],
    placeFormat: FORMATS[places.format],
    placeOffset: places.offset / 4,
    placeStride: places.stride / 4,
    loadFormat: FORMATS[loads.format],
    loadOffset: loads.offset / 4,
    loadStride: loads.stride / 4,
    ownerOffset: owners.offset / 4,
    ownerStride: owners.stride / 4,
  };
  const words = encodeStruct(PARAMS, values);
  const edges = frame?.min.flatMap((min, axis) => [toOrdered(min), lastCellEdge(frame, axis)]);
  new BigUint64Array(words.buffer).set(edges ?? [], PARAMS.at.edges / 2);
  if (frame?.periodic) encodePeriods(new BigUint64Array(words.buffer), frame);
  return words;
}

/** The frame of a fresh balance, if the host knows it before the survey. */
export function frameOfBounds(items: CheckedItems): Frame | null {
  return items.positions && items.bounds
    ? withPeriodic(frameAround(items.bounds, items.dimensions), items.periodic)
    : null;
}
