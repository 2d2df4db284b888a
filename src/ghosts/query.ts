import type { GhostInput } from '../backend/ghost-kernels.js';
import { isArrayOf } from '../core/check-items.js';
import { checkOwnersTask } from '../core/check-owners.js';
import { DeviceColumn, type HostOrDevice } from '../core/columns.js';
import { CurvecutError, expected } from '../core/errors.js';
import type { OptionKeys } from '../core/option-keys.js';
import { inSlices, type Task } from '../core/task.js';
import type { PositionedItems } from '../core/types.js';
import type { CheckedItems } from '../core/view.js';
import { checkSamePlaces, compilePlanTask } from '../space/compile-plan.js';
import { FrameLattice } from '../space/lattice.js';
import { checkRadius, needPositions } from '../space/locator.js';
import { periodsOf } from '../space/periodic.js';
import type { SpatialPlan } from '../space/regions.js';
import { inPeriodicBox } from '../space/scale-plan.js';
import { checkItemsTask } from '../space/sphere.js';
import type { GhostOptions, Ownership } from './types.js';

/** What the host's share of the search needs of the arguments of `findGhosts`. */
export interface GhostQuery {
  plan: SpatialPlan;
  lattice: FrameLattice;
  /** In lattice units; 0 with a radius for each item. */
  radius: number;
  radii: HostOrDevice<Int32Array> | undefined;
  /** The longest radius allowed, as the caller would give it. */
  mostRadius: number;
}

export const GHOST_KEYS: OptionKeys<GhostOptions> = { radius: true };

/** In a radius. Items in the periodic box then have shifts that fit 8 bits. */
const MOST_PERIODS = 120;

const RADIUS_ARRAYS = ['Float32Array', 'Float64Array', 'Int32Array', 'Uint32Array', 'Uint16Array', 'Uint8Array'];

export function refuseRadius(name: string, radius: number, most: number): never {
  checkRadius(name, radius);
  throw expected('INVALID_OPTION', name, `at most ${MOST_PERIODS} times the shortest period (${most})`, radius);
}

function convertRadii(
  lattice: FrameLattice,
  given: ArrayLike<number>,
  radii: Int32Array,
  most: number,
  first: number,
  end: number,
): void {
  for (let item = first; item < end; item++) {
    const radius = given[item];
    if (!(typeof radius === 'number' && radius >= 0 && radius <= most)) refuseRadius(`radius[${item}]`, radius, most);
    radii[item] = lattice.radiusOf(radius);
  }
}

function* radiiOn(lattice: FrameLattice, given: ArrayLike<number>, count: number, most: number): Task<Int32Array> {
  if (!Array.isArray(given) && !isArrayOf(given, ...RADIUS_ARRAYS)) {
    throw expected('INVALID_OPTION', 'radius', 'a number, or an array with one for each item', given);
  }
  if (given.length !== count) {
    throw expected('INVALID_OPTION', 'radius.length', `the number of items (${count})`, given.length);
  }
  const radii = new Int32Array(count);
  yield* inSlices(count, (first, end) => convertRadii(lattice, given, radii, most, first, end));
  return radii;
}

/** All but the owners, for items in either place. */
export function* checkGhostSettings(
  items: CheckedItems,
  ownership: Pick<Ownership, 'plan'>,
  radius: HostOrDevice<GhostOptions['radius']>,
): Task<GhostQuery> {
  if (!items.positions) throw new CurvecutError('INVALID_ITEMS', 'findGhosts needs positions, got keys');
  if (ownership?.plan === undefined) {
    throw expected('INVALID_OPTION', 'the second argument', 'a result or { plan, owners }', ownership);
  }
  const made = needPositions(yield* compilePlanTask(ownership.plan), 'findGhosts');
  checkSamePlaces(made, items);
  const plan = inPeriodicBox(made, items.periodic);
  const lattice = new FrameLattice(plan.frame);
  const most = Math.min(
    ...periodsOf(plan.frame).map((period) => Math.min(MOST_PERIODS * period || Infinity, Number.MAX_VALUE)),
  );
  const query = { plan, lattice, mostRadius: most };
  if (radius instanceof DeviceColumn) return { ...query, radius: 0, radii: radius };
  if (typeof radius !== 'number')
    return { ...query, radius: 0, radii: yield* radiiOn(lattice, radius, items.count, most) };
  if (!(radius >= 0 && radius <= most)) refuseRadius('radius', radius, most);
  return { ...query, radius: lattice.radiusOf(radius), radii: undefined };
}

/**
 * For items in arrays. The values of typed positions are the backend's to check.
 * @param options an object whose keys are checked
 */
export function* checkGhostQuery(
  given: PositionedItems,
  ownership: Ownership,
  options: GhostOptions,
): Task<GhostQuery & GhostInput> {
  const items = yield* checkItemsTask(ownership?.plan, given);
  const query = yield* checkGhostSettings(items, ownership, options.radius);
  const { owners } = ownership;
  yield* checkOwnersTask('owners', owners, items.count, query.plan.parts.length);
  return { ...query, items: { ...items, loads: undefined }, owners } as GhostQuery & GhostInput;
}
