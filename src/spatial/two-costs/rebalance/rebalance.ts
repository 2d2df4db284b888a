// Rebalancing for two costs. Trades restore both, and a fresh cut is the last resort.
import type { Ranges } from '../../../core/ranges.js';
import type { Task } from '../../../core/task.js';
import { DEPARTED, Growth } from '../../../partition/match-parts.js';
import { recut } from '../../curve/rebalance/recut.js';
import type { Improved } from '../../curve/rebalance/steps.js';
import type { CheckedOptions } from '../../rebalancing/options.js';
import { contiguousCut, cutByBoth } from '../balance.js';
import { type ArrangedTwice, type Costs, costsOf } from '../cost.js';
import { type Division, withPrefixes } from '../division.js';
import { isWithin, type Measured, measure } from '../imbalances.js';
import { Sketch } from '../sketch.js';
import { Budget } from './budget.js';
import { changeParts } from './change-parts.js';
import { gains, type Restoring, takeRounds } from './rounds.js';

const KNOTS_A_PART = 16;
/** A fresh cut moves most items, so unless it meets the tolerances it must lower an imbalance by this factor. */
const WORTH_A_FRESH_CUT = 1.01;

/** A `target` leaves the first cost some of its tolerance in hand, and the second hopes for as much of its own. */
function levelsToRestore({ first, second }: Costs, options: CheckedOptions): Pick<Restoring, 'levels' | 'hoped'> {
  const { tolerance, restoreTo, secondTolerance } = options;
  const levels = { first: first.attainable(restoreTo), second: second.attainable(secondTolerance) };
  const hoped = 1 + ((secondTolerance - 1) * (restoreTo - 1)) / (tolerance - 1);
  return { levels, hoped: hoped < secondTolerance ? { ...levels, second: second.attainable(hoped) } : undefined };
}

/** A fresh cut, with its ranges given to the parts that hold most of them in a division. */
function* freshCut(costs: Costs, division: Division, secondTolerance: number): Task<Measured> {
  const { view } = costs.first;
  const fresh = yield* cutByBoth(costs, yield* contiguousCut(costs.first, costs), secondTolerance);
  const swapped = yield* recut(yield* withPrefixes(view, fresh), yield* withPrefixes(view, division), costs.parts);
  return yield* measure(costs, swapped);
}

/** @param mostMoved how much of the first cost's view may change owner */
export function* rebalanceBoth(
  arranged: ArrangedTwice,
  start: Ranges,
  options: CheckedOptions,
  mostMoved: number,
): Task<Improved> {
  const costs = costsOf(arranged, options.parts);
  const { first, second } = costs;
  const { tolerance, restoreTo, secondTolerance, growth } = options;
  const accepted = { first: first.attainable(tolerance), second: second.attainable(secondTolerance) };
  // Items without load count as 1 each when they are cut, but are never out of balance.
  if (arranged.view.total === 0n) accepted.first = Infinity;
  const floors = first.targets.map((target) => Math.ceil(target / restoreTo));
  const claims = floors.map((floor, part) => (growth[part] === Growth.Claims ? floor : 0));
  const havePartsChanged = start.owners.includes(DEPARTED) || claims.some((claim) => claim > 0);
  const unchanged = havePartsChanged ? undefined : yield* measure(costs, start);
  if (unchanged && isWithin(unchanged.imbalances, accepted)) return { layout: start, isCapped: false };

  const [sketch, budget] = [yield* Sketch.sample(costs, KNOTS_A_PART), new Budget(first, start, mostMoved)];
  const restoring = { sketch, budget, ...levelsToRestore(costs, options) };
  const from = unchanged ?? (yield* measure(costs, yield* changeParts(restoring, start, { claims, floors })));
  let best = yield* takeRounds(restoring, from);
  let isCapped = false;
  if (!isWithin(best.imbalances, accepted)) {
    const fresh = yield* freshCut(costs, best.division, secondTolerance);
    const gainsBy = (factor: number): boolean => gains(fresh.imbalances, best.imbalances, restoring.levels, factor);
    if (!(yield* budget.allows(fresh.division))) isCapped = gainsBy(1);
    else if (gainsBy(WORTH_A_FRESH_CUT)) best = yield* takeRounds(restoring, fresh);
  }
  return { layout: best.division === start ? start : yield* withPrefixes(first.view, best.division), isCapped };
}
