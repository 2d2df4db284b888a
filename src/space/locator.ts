import { checkBox } from '../core/check-items.js';
import { CurvecutError, expected } from '../core/errors.js';
import { isWhole } from '../core/fields.js';
import type { Box, Plan } from '../core/types.js';
import { wordsOf } from '../core/words.js';
import { pointCellFinder } from './cells.js';
import { compilePlan } from './compile-plan.js';
import { cellOwnerFinder, keyOwnerFinder } from './owner-finder.js';
import type { CompiledPlan, KeyRanges } from './plan.js';
import { RegionSearch } from './region-search.js';
import type { SpatialPlan } from './regions.js';
import { boxAroundPatch, checkDegrees, checkOnSphere, onSphere } from './sphere.js';

/**
 * Look-ups in one plan. Parts are indices into `plan.parts`, in rising order. Periodic axes wrap in all of them.
 * On a sphere, points and boxes are longitude and latitude, and a radius is a straight line in radii of the globe.
 */
export interface Locator {
  /** What `locate` gives for one position, or for one key if the plan was made from keys. It allocates nothing. */
  owner(place: ArrayLike<number> | bigint): number;
  /** The parts that own a place within the radius. */
  near(point: ArrayLike<number>, radius: number): number[];
  /** The parts that own a place in the closed box. */
  inBox(box: Box): number[];
  /** The other parts whose regions touch this one's, if only at a corner, or are within the radius of it. */
  neighbours(part: number, radius?: number): number[];
  /** The part's region within the frame, or on a periodic axis within the periodic box. On a sphere it is 3D. */
  boxes(part: number): Box[];
}

const LAST_KEY = 2n ** 64n - 1n;
/** How often a patch of the sphere may be halved: into 64 by 64. */
const PATCH_HALVINGS = 12;

export function needPositions(plan: CompiledPlan, caller: string): SpatialPlan {
  if (plan.frame) return plan as SpatialPlan;
  throw new CurvecutError('INVALID_PLAN', `${caller} needs a plan made from positions, got one made from keys`);
}

export function checkRadius(name: string, radius: unknown): number {
  if (Number.isFinite(radius) && (radius as number) >= 0) return radius as number;
  throw expected('INVALID_OPTION', name, 'finite and not negative', radius);
}

/** Checks a caller's point and copies it into `point`, whose length it must have. */
function readPoint({ sphere }: CompiledPlan, name: string, given: unknown, point: Float64Array): Float64Array {
  const coordinates = given as ArrayLike<number> | undefined;
  if (sphere && coordinates?.length === 2) {
    checkDegrees(name, coordinates);
    return onSphere(coordinates, point);
  }
  if (coordinates?.length !== point.length) {
    throw expected('INVALID_POSITION', name, `an array of ${sphere ? 2 : point.length} numbers`, given);
  }
  if (sphere) checkOnSphere(name, coordinates);
  for (let axis = 0; axis < point.length; axis++) {
    point[axis] = typeof coordinates[axis] === 'number' ? coordinates[axis] : NaN;
    if (Number.isFinite(point[axis])) continue;
    throw expected('INVALID_POSITION', `${name}[${axis}]`, 'a finite number', coordinates[axis]);
  }
  return point;
}

function ownerByKey(ranges: KeyRanges): Locator['owner'] {
  const findOwner = keyOwnerFinder(ranges);
  const key = new BigUint64Array(1);
  const words = wordsOf(key);
  return (place) => {
    if (typeof place !== 'bigint' || place < 0n || place > LAST_KEY) {
      throw expected('INVALID_ITEMS', 'place', 'a bigint from 0 to 2^64 - 1, since the plan was made from keys', place);
    }
    key[0] = place;
    return findOwner(words);
  };
}

function ownerByPosition(plan: SpatialPlan): Locator['owner'] {
  const { dimensions } = plan.frame;
  const findCell = pointCellFinder(plan.frame);
  const findOwner = cellOwnerFinder(plan, dimensions);
  const point = new Float64Array(dimensions);
  const cell = new Int32Array(3);
  return (place) => {
    readPoint(plan, 'place', place, point);
    for (let axis = 0; axis < dimensions; axis++) cell[axis] = findCell(axis, point);
    return findOwner(cell);
  };
}

function partsInBox({ frame, sphere }: SpatialPlan, search: RegionSearch, box: Box): number[] {
  if (!sphere || box?.min?.length === 3) return search.inBox(checkBox('box', box, frame.dimensions));
  const whole = checkBox('box', box, 2);
  for (const corner of ['min', 'max'] as const) checkDegrees(`box.${corner}`, whole[corner]);
  // The box around a patch also holds places beside it and under it, so a patch is halved while it leaves a part in doubt.
  const found = new Set<number>();
  const visit = ({ min, max }: Box, halvings: number): void => {
    const parts = search.inBox(boxAroundPatch({ min, max }));
    if (parts.length === 1 || halvings === 0) for (const part of parts) found.add(part);
    if (parts.every((part) => found.has(part))) return;
    const axis = max[0] - min[0] >= max[1] - min[1] ? 0 : 1;
    const middle = (min[axis] + max[axis]) / 2;
    visit({ min, max: max.with(axis, middle) }, halvings - 1);
    visit({ min: min.with(axis, middle), max }, halvings - 1);
  };
  visit(whole, PATCH_HALVINGS);
  return [...found].sort((a, b) => a - b);
}

/** Checks the plan once, and keeps a copy of it. */
export function createLocator(plan: Plan): Locator {
  const compiled = compilePlan(plan);
  const { frame, parts } = compiled;
  let search: RegionSearch | undefined;
  const searchFor = (caller: string): RegionSearch => (search ??= new RegionSearch(needPositions(compiled, caller)));
  const dimensions = frame?.dimensions ?? 3;
  const checkPart = (part: unknown): number => {
    if (isWhole(part, 0, parts.length - 1)) return part;
    throw expected('INVALID_OPTION', 'part', `an index into plan.parts, from 0 to ${parts.length - 1}`, part);
  };
  return {
    owner: frame ? ownerByPosition(compiled as SpatialPlan) : ownerByKey(compiled as KeyRanges),
    near: (point, radius) =>
      searchFor('near').near(
        readPoint(compiled, 'point', point, new Float64Array(dimensions)),
        checkRadius('radius', radius),
      ),
    inBox: (box) => partsInBox(compiled as SpatialPlan, searchFor('inBox'), box),
    neighbours: (part, radius = 0) =>
      searchFor('neighbours').neighbours(checkPart(part), checkRadius('radius', radius)),
    boxes: (part) => searchFor('boxes').boxes(checkPart(part)),
  };
}

/**
 * Every part that owns a place in the closed box, as rising indices into `plan.parts`. Parts that share a key are all
 * included. A box outside the frame is clamped into it, or wraps on a periodic axis, as positions do.
 */
export function locateBox(plan: Plan, box: Box): number[] {
  const compiled = needPositions(compilePlan(plan), 'locateBox');
  return partsInBox(compiled, new RegionSearch(compiled), box);
}
