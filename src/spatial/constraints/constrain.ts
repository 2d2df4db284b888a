// A cut that keeps sets together and pins in place.
//
//   1. Turn the items into units (units.ts), and add up what is pinned to each part.
//   2. The caller cuts the units, among parts whose shares are the room that their pins leave.
//   3. Give each item its unit's owner or its pin, and measure those owners.
import type { Loader } from '../../backend/backend.js';
import { ONE_RANK } from '../../backend/ranks.js';
import { CurvecutError } from '../../core/errors.js';
import { sumOf } from '../../core/parts.js';
import { columnOf, inSlices, mapped, type Task, wait } from '../../core/task.js';
import type { PlanPart, Result, Strategy } from '../../core/types.js';
import { type CheckedItems, type HostItems, isOnDevice } from '../../core/view.js';
import { doublesOf } from '../../core/words.js';
import { excessOver, Levels } from '../../partition/levels.js';
import { measureParts, withSecond } from '../../partition/metrics.js';
import { isShamrocks } from '../../partition/options.js';
import { checkSetsAndPins } from '../../partition/sets.js';
import { bySecondLoads } from '../view/arrange.js';
import { describeRealItems } from './real-items.js';
import { toUnits, type Units } from './units.js';
import { type WholeLoads, wholeLoadsOf } from './whole-loads.js';

type Measured = Pick<Result, 'owners' | 'parts' | 'partLoads' | 'secondPartLoads' | 'metrics' | 'plan' | 'order'>;

export interface Constrained extends WholeLoads {
  units: Units;
  /** The backend for the units, of which a rank has fewer than of its items. */
  backend: Loader;
  /** For a fresh cut: the units, with the bounds that the items would have had. */
  unitsToCut: HostItems;
  /** The load that is not pinned. */
  freeLoad: number;
  /** The least imbalance that the pins allow. */
  pinnedLevel: number;
  /** Step 2's parts, for this level or the least above it that has room for all. The same list if pins change nothing. */
  partsAt(level: number): Task<PlanPart[]>;
  /** Step 3: the result for the units, as one for the items. */
  expand<Cut extends Measured>(cut: Cut, wantsOrder: boolean): Task<Cut>;
}

export const hasConstraints = (items: CheckedItems): items is HostItems & ({ sets: object } | { pins: object }) =>
  !isOnDevice(items) && (items.sets !== undefined || items.pins !== undefined);

/** @param strategy that of a fresh cut, if one is to be made */
export function* constrain(
  backend: Loader,
  items: HostItems,
  parts: PlanPart[],
  strategy?: Strategy,
): Task<Constrained> {
  yield* checkSetsAndPins(items, items.count, parts.length);
  if (items.pins && (items.secondLoads || isShamrocks(strategy))) {
    const other = items.secondLoads ? 'secondLoads' : `strategy ${strategy}`;
    throw new CurvecutError('INVALID_OPTION', `pins cannot go with ${other}; use optimal or boxes, with one cost`);
  }
  const ranks = backend.ranks ?? ONE_RANK;
  const whole = yield* wholeLoadsOf(backend, items);
  const second = items.secondLoads && (yield* wholeLoadsOf(backend, bySecondLoads(items)));
  const units = yield* toUnits(backend, { ...items, loads: whole.loads, secondLoads: second?.loads });

  /** The items with no owner are counted in an extra part, after the others. */
  function* measure(owners: Int32Array, { loads, loadScale, total }: WholeLoads) {
    const size = parts.length + 1;
    const own = { loads: new BigUint64Array(size), counts: new Float64Array(size), heaviest: units.heaviest };
    yield* inSlices(owners.length, (first, end) => {
      for (let item = first; item < end; item++) {
        const part = owners[item] < 0 ? parts.length : owners[item];
        own.loads[part] += loads[item];
        own.counts[part]++;
      }
    });
    const add = (left: typeof own, right: typeof own): typeof own => ({
      loads: left.loads.map((load, part) => load + right.loads[part]),
      counts: left.counts.map((count, part) => count + right.counts[part]),
      heaviest: (left.heaviest > right.heaviest ? left : right).heaviest,
    });
    const all = yield* wait(ranks.combine("the parts' loads", own, add));
    return { all, ...(yield* measureParts(all, parts, { ...all, total }, loadScale, 0)) };
  }

  const { all, metrics: ofPins } = yield* measure(units.pins, whole);
  const pinned = doublesOf(all.loads.subarray(0, -1));
  const [freeLoad, isAnyPinned] = [Number(all.loads[parts.length]), sumOf(pinned) > 0];
  return {
    ...whole,
    units,
    backend: (yield* wait(backend.withCount?.(units.items.count))) ?? backend,
    unitsToCut: units.items.positions ? { ...units.items, bounds: whole.bounds } : units.items,
    freeLoad,
    pinnedLevel: ofPins.imbalance,
    *partsAt(level) {
      if (!isAnyPinned || freeLoad === 0) return parts;
      const levels = new Levels(parts, Number(whole.total));
      const caps = levels.capsAt(yield* levels.leastLevel(level, (tried) => excessOver(pinned, tried) >= freeLoad));
      // Loads are whole, so the half changes no part's room. It keeps a full part's share above 0.
      return yield* mapped(parts, (part, at) => ({ ...part, share: Math.max(0, caps[at] - pinned[at]) + 0.5 }));
    },
    *expand(cut, wantsOrder) {
      const ofUnits = yield* units.spread(cut.owners);
      const owners = yield* columnOf(items.count, (item) => Math.max(ofUnits[item], units.pins[item]));
      const { partLoads, metrics } = yield* measure(owners, whole);
      const { tied, lowerBound, secondLowerBound = 1 } = cut.metrics;
      metrics.tied = tied;
      metrics.lowerBound = isAnyPinned ? Math.max(metrics.lowerBound, ofPins.imbalance) : lowerBound;
      const result = { ...cut, owners, parts, partLoads, metrics, plan: { ...cut.plan, parts } };
      if (second) {
        const other = yield* measure(owners, second);
        result.secondPartLoads = other.partLoads;
        result.metrics = withSecond(metrics, { ...other.metrics, lowerBound: secondLowerBound });
      }
      const replaced = yield* columnOf(items.count, (item) => ((items.sets?.[item] ?? -1) < 0 ? units.pins[item] : 0));
      yield* describeRealItems(backend, items, result, replaced, wantsOrder);
      return result;
    },
  };
}
