// Longitudes and latitudes as positions on a sphere of radius 1. Every call that takes a plan gets its places from here.

import { checkItems, isArrayOf } from '../core/check-items.js';
import { CurvecutError, expected } from '../core/errors.js';
import { isRecord } from '../core/fields.js';
import { inSlices, type Task } from '../core/task.js';
import type { Box, Items, PositionedItems, Positions } from '../core/types.js';

/** Exact at the right angles, so that 180° meets -180° and each pole is one point. */
function sine(degrees: number): number {
  const turned = degrees - 360 * Math.round(degrees / 360);
  const folded = Math.abs(turned) > 90 ? Math.sign(turned) * 180 - turned : turned;
  return Math.sin((folded * Math.PI) / 180);
}

const cosine = (degrees: number): number => sine(90 - Math.abs(degrees));

/** The greatest size of a longitude and of a latitude. Climate data counts longitude from 0 to 360. */
export const DEGREE_LIMITS = [360, 90];

/** Roomy enough for points in single precision. */
const RADIUS_TOLERANCE = 1e-5;

/** The plan need not have been checked. Before format 3, only the command's `reading` said so. */
export function isSpherePlan(plan: unknown): boolean {
  if (!isRecord(plan) || !isRecord(plan.frame) || plan.frame.dimensions !== 3) return false;
  if (plan.sphere === true && (plan.version as number) >= 3) return true;
  return isRecord(plan.reading) && plan.reading.sphere === true;
}

export function checkDegrees(name: string, degrees: ArrayLike<number>, first = 0, end = degrees.length): void {
  for (let at = first; at < end; at++) {
    const limit = DEGREE_LIMITS[at % 2];
    if (typeof degrees[at] === 'number' && Math.abs(degrees[at]) <= limit) continue;
    const expectation = `a ${at % 2 ? 'latitude' : 'longitude'} from -${limit} to ${limit}, since the plan is on a sphere`;
    throw expected('INVALID_POSITION', `${name}[${at}]`, expectation, degrees[at]);
  }
}

export function onSphere(
  degrees: ArrayLike<number>,
  positions: Float64Array = new Float64Array(1.5 * degrees.length),
): Float64Array {
  for (let from = 0, to = 0; from < degrees.length; from += 2, to += 3) {
    const longitude = degrees[from] > 180 ? degrees[from] - 360 : degrees[from];
    const radius = cosine(degrees[from + 1]);
    positions[to] = radius * cosine(longitude);
    positions[to + 1] = radius * sine(longitude);
    positions[to + 2] = sine(degrees[from + 1]);
  }
  return positions;
}

function isUnitTriples(positions: ArrayLike<number>): boolean {
  for (let at = 0; at < positions.length; at += 3) {
    const square = positions[at] ** 2 + positions[at + 1] ** 2 + positions[at + 2] ** 2;
    if (!(Math.abs(square - 1) <= RADIUS_TOLERANCE)) return false;
  }
  return true;
}

/** Three coordinates may well be longitude, latitude and height, which would all be clamped to the frame's edge. */
export function checkOnSphere(name: string, positions: ArrayLike<number>): void {
  if (isUnitTriples(positions)) return;
  const advice = 'give longitude and latitude alone, as two dimensions';
  throw new CurvecutError('INVALID_POSITION', `${name} must lie on the plan's sphere of radius 1; ${advice}`);
}

/** `checkItems` for a call with a plan, which need not have been checked. If it is on a sphere, so are the items given back. */
export function* checkItemsTask(plan: unknown, given: Items): Task<ReturnType<typeof checkItems>> {
  const items = checkItems(given);
  if (!items.positions || !isSpherePlan(plan)) return items;
  const { positions, dimensions, bounds, periodic } = given as PositionedItems;
  if (dimensions === 3) {
    const checkSome = (first: number, end: number): void =>
      checkOnSphere('positions', positions.slice(3 * first, 3 * end));
    if (!items.sphere) yield* inSlices(items.count, checkSome);
    return items;
  }
  if (bounds) {
    const field = periodic ? 'periodic' : 'bounds';
    throw new CurvecutError(
      'INVALID_ITEMS',
      `the plan is on a sphere, which has no edges, so leave out items.${field}`,
    );
  }
  const converted = new Float64Array(3 * items.count);
  yield* inSlices(items.count, (first, end) => {
    checkDegrees('positions', positions, 2 * first, 2 * end);
    onSphere(positions.slice(2 * first, 2 * end), converted.subarray(3 * first));
  });
  return { ...items, positions: converted, dimensions: 3 };
}

/** How many numbers make a place in the bare array that `locate` is given with a plan on a sphere. */
export function dimensionsOnSphere(places: Positions): 2 | 3 {
  if (!places?.some || !isUnitTriples(places)) return 2;
  // Degrees that are not whole do not come out as points of the sphere by chance.
  if (places.length % 2 === 1 || places.some((value) => !Number.isInteger(value))) return 3;
  if (places.length === 0 || !isArrayOf(places, 'Float64Array')) return 2;
  const problem = "the places may be longitude and latitude, or a dataset's x, y and z on the plan's sphere";
  throw new CurvecutError('INVALID_POSITION', `${problem}; pass longitude and latitude in a plain array`);
}

/** The least box around a patch of longitudes and latitudes. Each coordinate peaks at a corner or at a right angle. */
export function boxAroundPatch({ min, max }: Box): Box {
  const [longitudes, latitudes] = [0, 1].map((axis) => {
    const angles = [min[axis], max[axis]];
    for (let angle = 90 * Math.ceil(min[axis] / 90); angle < max[axis]; angle += 90) angles.push(angle);
    return angles;
  });
  const degrees = longitudes.flatMap((longitude) => latitudes.flatMap((latitude) => [longitude, latitude]));
  const points = onSphere(degrees);
  const axes = [0, 1, 2].map((axis) => points.filter((_, at) => at % 3 === axis));
  // A computed sine need not rise with its angle in the last bit.
  return {
    min: axes.map((values) => Math.min(...values) - 2 * Number.EPSILON),
    max: axes.map((values) => Math.max(...values) + 2 * Number.EPSILON),
  };
}
