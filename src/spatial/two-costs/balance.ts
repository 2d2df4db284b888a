// A fresh cut for two costs: the first as even as it can be, while the second stays within its tolerance.
import { curveOrderOf } from '../../core/parts.js';
import type { Ranges } from '../../core/ranges.js';
import type { Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';
import { optimalCuts } from '../curve/optimal.js';
import { bisect } from './bisect.js';
import { type ArrangedTwice, type Cost, type Costs, costsOf, type PerCost } from './cost.js';
import { type Division, divisionAt, withPrefixes } from './division.js';
import { evenOut } from './even-out.js';
import { Holdings } from './holdings.js';
import { atLeast, isBetter, isWithin, type Measured, measure } from './imbalances.js';
import { Sketch } from './sketch.js';
import { LEVEL_STEP, Tightening } from './trades/tighten.js';

/** For each cost. A finer sketch is taken only if the cut on a coarser one turns out worse than it promised. */
const KNOTS_A_PART = [8, 64, 512];
/** Trades for the sake of the first cost stop at this many ranges a part. */
const MOST_RANGES_A_PART = 2.2;
/** A first cost that is within this factor of the best possible is not evened out any further. */
const EVEN_ENOUGH = 1.001;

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

function tighteningOf(holdings: Holdings): Tightening {
  const partCount = holdings.sketch.costs.parts.length;
  // With few parts, that ratio would leave no room for even one trade.
  const ranges = Math.max(MOST_RANGES_A_PART * partCount, 2 * partCount + 3);
  return new Tightening(holdings, { moved: Infinity, ranges });
}

/** Improves a draft by trades, puts its cuts on the items and evens them out. `promised` is what the sketch said. */
function* finish(draft: Holdings, levels: PerCost): Task<Measured & { promised: PerCost }> {
  const { costs } = draft.sketch;
  const aim = { ...levels, first: levels.first * (1 + LEVEL_STEP) };
  const tightening = tighteningOf(draft);
  yield* tightening.towards(aim);
  const promised = atLeast(tightening.holdings.imbalances(), aim);
  const rough = yield* measure(costs, yield* tightening.holdings.toDivision());
  if (isWithin(rough.imbalances, { ...levels, first: levels.first * EVEN_ENOUGH })) return { ...rough, promised };

  const sketch = yield* draft.sketch.around(rough.division.bounds);
  const division = yield* evenOut(sketch, rough.division, costs.second.capsAt(levels.second));
  const exact = Holdings.of(sketch, division, costs.parts.length);
  const evened = { division, imbalances: exact.imbalances(), promised };
  // The parts' loads are now known, so further trades can mend what the estimates got wrong.
  const mending = tighteningOf(exact);
  if (isWithin(evened.imbalances, promised) || !(yield* mending.reach(promised))) return evened;
  const mended = yield* measure(costs, yield* mending.holdings.toDivision());
  return isBetter(mended.imbalances, evened.imbalances, levels.second) ? { ...mended, promised } : evened;
}

/** @param ordinary the cut by the first cost alone, which is given back if the second is within its tolerance there */
export function* cutByBoth(costs: Costs, ordinary: Division, secondTolerance: number): Task<Division> {
  let best = yield* measure(costs, ordinary);
  if (best.imbalances.second <= secondTolerance) return ordinary;
  const levels = { first: costs.first.attainable(1), second: costs.second.attainable(secondTolerance) };
  const secondCaps = costs.second.capsAt(levels.second);
  let sketch = yield* Sketch.sample(costs, KNOTS_A_PART[0]);
  for (let finer = 1; ; finer++) {
    const { promised, ...cut } = yield* finish(yield* bisect(sketch, secondCaps), levels);
    if (isBetter(cut.imbalances, best.imbalances, levels.second)) best = cut;
    const expected = { ...promised, first: promised.first * (1 + LEVEL_STEP) };
    if (isWithin(best.imbalances, expected) || sketch.isComplete || finer === KNOTS_A_PART.length) break;
    sketch = yield* Sketch.sample(costs, KNOTS_A_PART[finer]);
  }
  if (best.imbalances.second <= secondTolerance) return best.division;

  // The tolerance is a limit, so if the second cost's own cut keeps it, that is the start, however uneven the first.
  const own = yield* contiguousCut(costs.second, costs);
  const start = Holdings.of(yield* sketch.around(own.bounds), own, costs.parts.length);
  if (start.imbalances().second > secondTolerance) return best.division;
  const improved = yield* finish(start, levels);
  return improved.imbalances.second <= secondTolerance ? improved.division : own;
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
