// A fresh cut for two costs: the first as even as it can be, while the second stays within its tolerance.
import { curveOrderOf } from '../../core/parts.js';
import type { Ranges } from '../../core/ranges.js';
import type { Task } from '../../core/task.js';
import { optimalCuts } from '../curve/optimal.js';
import { layoutAt } from '../curve/rebalance/layout.js';
import { sharesOf } from '../curve/shares.js';
import { Allocation } from './allocation.js';
import { bisect } from './bisect.js';
import {
  atLeast,
  type Costs,
  type CurveCost,
  isBetter,
  isWithin,
  type MeasuredRanges,
  measure,
  type PerCost,
} from './costs.js';
import { evenOut } from './even-out.js';
import { PrefixTable } from './prefix-table.js';
import { LEVEL_STEP, tradeTo, tradeTowards } from './trades.js';

/** For each cost, in ever finer tables. */
const KNOTS_A_PART = [8, 64, 512];
/** Trades for the sake of the first cost stop at this many ranges a part. */
const MOST_RANGES_A_PART = 2.2;
/** A first cost that is within this factor of the best possible is not evened out any further. */
const EVEN_ENOUGH = 1.001;

/**
 * Needs the cut by the first cost alone. Gives ranges whose second cost is within the tolerance whenever a cut by either
 * cost alone has it so.
 */
export function* balanceTwoCosts(costs: Costs, byFirst: Ranges, secondTolerance: number): Task<Ranges> {
  // 1. One range a part has the fewest edges, so keep that if it will do.
  let best = yield* measure(costs, byFirst);
  if (best.imbalances.second <= secondTolerance) return byFirst;

  // 2. Bisect on a table of prefixes, and refine. Take a finer table while the cut is worse than the table estimated.
  const levels = { first: yield* costs.first.aimFor(1), second: yield* costs.second.aimFor(secondTolerance) };
  const secondCaps = costs.second.capsAt(levels.second);
  let table = yield* PrefixTable.sample(costs, KNOTS_A_PART[0]);
  for (let finer = 1; ; finer++) {
    const { estimated, ...cut } = yield* refine(yield* bisect(table, secondCaps), levels);
    if (isBetter(cut.imbalances, best.imbalances, levels.second)) best = cut;
    const expected = { ...estimated, first: estimated.first * (1 + LEVEL_STEP) };
    if (isWithin(best.imbalances, expected) || table.isComplete || finer === KNOTS_A_PART.length) break;
    table = yield* PrefixTable.sample(costs, KNOTS_A_PART[finer]);
  }
  if (best.imbalances.second <= secondTolerance) return best.ranges;

  // 3. The tolerance is a limit, so if the cut by the second cost keeps it, start from that, however uneven the first.
  const bySecond = yield* cutByOne(costs.second, costs);
  const start = yield* Allocation.of(yield* table.around(bySecond.bounds), bySecond);
  if (start.imbalances().second > secondTolerance) return best.ranges;
  const refined = yield* refine(start, levels);
  return refined.imbalances.second <= secondTolerance ? refined.ranges : bySecond;
}

/** The optimal cut for one of the costs, with one range a part. */
export function* cutByOne({ view, weights: { tied } }: CurveCost, { first, parts }: Costs): Task<Ranges> {
  const order = yield* curveOrderOf(parts);
  const { bounds } = yield* optimalCuts(tied ?? view, yield* sharesOf(parts, order));
  return yield* layoutAt(first.view, (tied ? yield* tied.toItems(bounds) : bounds).subarray(0, -1), order);
}

/** Brings an allocation towards the levels. `estimated` is how near its table said that it came. */
function* refine(start: Allocation, levels: PerCost): Task<MeasuredRanges & { estimated: PerCost }> {
  const { costs } = start.table;
  // With few parts, the ratio would leave no room for even one trade.
  const mostRanges = Math.max(MOST_RANGES_A_PART * costs.parts.length, 2 * costs.parts.length + 3);

  // 1. Trade on estimated loads, and put the cuts on the items.
  const aim = { ...levels, first: levels.first * (1 + LEVEL_STEP) };
  const traded = (yield* tradeTo(start, aim, mostRanges)) ?? (yield* tradeTowards(start, aim, mostRanges));
  const estimated = atLeast(traded.imbalances(), aim);
  const rough = yield* measure(costs, yield* traded.toRanges());
  if (isWithin(rough.imbalances, { ...levels, first: levels.first * EVEN_ENOUGH })) return { ...rough, estimated };

  // 2. Look up the items near the cuts, and shift each cut among them.
  const table = yield* start.table.around(rough.ranges.bounds);
  const ranges = yield* evenOut(table, rough.ranges, costs.second.capsAt(levels.second));
  const exact = yield* Allocation.of(table, ranges);
  const evened = { ranges, imbalances: exact.imbalances(), estimated };

  // 3. The parts' loads are now exact, so further trades can mend what the estimates got wrong.
  const retraded = !isWithin(evened.imbalances, estimated) && (yield* tradeTo(exact, estimated, mostRanges));
  if (!retraded) return evened;
  const mended = yield* measure(costs, yield* retraded.toRanges());
  return isBetter(mended.imbalances, evened.imbalances, levels.second) ? { ...mended, estimated } : evened;
}
