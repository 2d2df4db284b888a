// A fresh cut for two costs: the first as even as it can be, while the second stays within its tolerance.
import { curveOrderOf } from '../../core/parts.js';
import type { Ranges } from '../../core/ranges.js';
import type { Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';
import { optimalCuts } from '../strategies/optimal.js';
import { bisect } from './bisect.js';
import { type ArrangedTwice, type Cost, type Costs, costsOf, imbalancesOf, type Pair } from './cost.js';
import { type Division, divisionAt, withPrefixes } from './division.js';
import { Holdings } from './holdings.js';
import { level } from './level.js';
import { Profile } from './profile.js';
import { allowanceFor, LEVEL_STEP, Tightening } from './tighten.js';

/** For each cost. A finer profile is taken only if the cut on a coarser one turns out worse than it promised. */
const KNOTS_A_PART = [8, 64, 512];
/** Trades for the sake of the first cost stop at this many ranges a part. */
const MOST_RANGES_A_PART = 2.2;

/** A division with its exact imbalances. */
interface Measured extends Division {
  imbalances: Pair;
}

/** Whether one pair of imbalances beats another: by the second cost until that is tolerated, and then by the first. */
export function isBetter(one: Pair, other: Pair, secondTolerance: number): boolean {
  const isTolerated = ({ second }: Pair): boolean => second <= secondTolerance;
  if (isTolerated(one) !== isTolerated(other)) return isTolerated(one);
  const fault = ({ first, second }: Pair): number => first + 4 * Math.max(second, secondTolerance);
  return fault(one) < fault(other);
}

/** The one-cost cut, with one range a part. */
export function* contiguousCut(cost: Cost, { parts }: Costs): Task<Division> {
  const { tied } = cost.weights;
  const inOrder = curveOrderOf(parts);
  const { bounds } = yield* optimalCuts(
    tied ?? cost.view,
    Array.from(inOrder, (part) => parts[part]),
  );
  return divisionAt(tied ? yield* tied.toItems(bounds) : bounds, inOrder, cost.view.count);
}

/** Improves a draft by trades, puts its cuts on the items and evens them out. */
function* finish(draft: Holdings, levels: Pair): Task<Measured & { promised: Pair }> {
  const { parts, second } = draft.profile.costs;
  const ranges = Math.max(MOST_RANGES_A_PART * parts.length, 2 * parts.length + 3);
  const tightening = new Tightening(draft, allowanceFor(draft.profile, Infinity, ranges));
  yield* tightening.towards({ first: levels.first * (1 + LEVEL_STEP), second: levels.second });
  const placed = yield* tightening.holdings.place();
  const profile = yield* draft.profile.around(placed.bounds);
  const division = yield* level(profile, placed, second.capsAt(levels.second));
  const imbalances = Holdings.of(profile, division, parts.length).imbalances();
  return { ...division, imbalances, promised: tightening.holdings.imbalances() };
}

/** @param ordinary the cut by the first cost alone, which is given back if the second is within its tolerance there */
export function* cutByBoth(costs: Costs, ordinary: Division, secondTolerance: number): Task<Division> {
  const imbalances = yield* imbalancesOf(costs, ordinary);
  if (imbalances.second <= secondTolerance) return ordinary;
  const levels = { first: costs.first.attainable(1), second: costs.second.attainable(secondTolerance) };
  const secondCaps = costs.second.capsAt(levels.second);
  let best: Measured = { ...divisionAt(ordinary.bounds, ordinary.owners, costs.first.view.count), imbalances };
  let profile = yield* Profile.sample(costs, KNOTS_A_PART[0]);
  for (let finer = 1; ; finer++) {
    const cut = yield* finish(yield* bisect(profile, secondCaps), levels);
    if (isBetter(cut.imbalances, best.imbalances, levels.second)) best = cut;
    const { first, second } = best.imbalances;
    const isAsPromised =
      second <= Math.max(levels.second, cut.promised.second) && first <= cut.promised.first * (1 + LEVEL_STEP);
    if (isAsPromised || profile.isComplete || finer === KNOTS_A_PART.length) break;
    profile = yield* Profile.sample(costs, KNOTS_A_PART[finer]);
  }
  if (best.imbalances.second <= secondTolerance) return best;

  // The tolerance is a limit, so if the second cost's own cut keeps it, that is the start, however uneven the first.
  const own = yield* contiguousCut(costs.second, costs);
  const exact = yield* profile.around(own.bounds);
  const start = Holdings.of(exact, own, costs.parts.length);
  if (start.imbalances().second > secondTolerance) return best;
  const improved = yield* finish(start, levels);
  return improved.imbalances.second <= secondTolerance ? improved : own;
}

/** The ranges that `balance` gives. */
export function* balanceBoth(
  arranged: ArrangedTwice,
  parts: PlanPart[],
  ordinary: Ranges,
  secondTolerance: number,
): Task<Ranges> {
  const division = yield* cutByBoth(costsOf(arranged, parts), ordinary, secondTolerance);
  return division === ordinary ? ordinary : yield* withPrefixes(arranged.weighed, division);
}
