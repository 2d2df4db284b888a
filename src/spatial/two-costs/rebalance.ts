// Rebalancing for two costs. Trades between pairs of parts restore both, and a fresh cut is the last resort.
import type { Ranges } from '../../core/ranges.js';
import { inSlices, mapped, sorted, type Task } from '../../core/task.js';
import { DEPARTED, Growth } from '../../partition/match-parts.js';
import { type Improved, movedLoad, toLayout } from '../curve/rebalance/layout.js';
import { recut } from '../curve/rebalance/recut.js';
import type { CheckedRebalanceOptions } from '../rebalancing/options.js';
import { Allocation } from './allocation.js';
import { balanceTwoCosts, cutByOne } from './balance.js';
import { type Costs, type CurveCost, isBetter, isWithin, type MeasuredRanges, measure, type PerCost } from './costs.js';
import { type LookUp, PrefixTable } from './prefix-table.js';
import { LEVEL_STEP, tradeForNewParts, tradeTo, tradeTowards } from './trades.js';

const KNOTS_A_PART = 8;
/** A round of trades that does not reach the levels must lower an imbalance by this factor. */
const WORTH_A_ROUND = 1 + LEVEL_STEP / 8;
/** How many more rounds may mend one that reached the levels only by its estimates. */
const MOST_MENDS = 4;
/** A fresh cut moves most items, so it must gain more. */
const WORTH_A_FRESH_CUT = 1.01;
/** Beyond this many ranges a part, a call that moves load anyway first gives the smallest to their neighbours. */
const MOST_RANGES_A_PART = 2.5;
/** Whole items can move a little more than trades estimate, so these shares of what may be moved are tried in turn. */
const BUDGET_SHARES = [1, 0.9, 0.5, 0];

/** At most `most` of the first cost's view may have another owner than in `start`. */
interface MoveBudget {
  start: Ranges;
  most: number;
}

/** The levels of one call, each raised to what the items allow. */
interface Aims {
  /** A call that finds the parts within these moves nothing. */
  tolerated: PerCost;
  /** A call that moves load restores these. */
  levels: PerCost;
  /** What trades try for, in turn. The last are the `levels`. */
  attempts: PerCost[];
}

/**
 * Needs the previous ranges, in which departed parts' ranges belong to DEPARTED. Gives ranges of the new parts alone, that
 * move at most `mostMoved` of the first cost's view. Unless `isCapped`, they restore the levels or come within 1% of a
 * fresh cut, and a second call would leave them as they are.
 */
export function* rebalanceTwoCosts(
  costs: Costs,
  start: Ranges,
  options: CheckedRebalanceOptions,
  mostMoved: number,
): Task<Improved> {
  // 1. Leave alone what is within the tolerances.
  const aims = yield* aimsOf(costs, options);
  const floors = costs.first.targets.map((target) => Math.ceil(target / options.restoreTo));
  const needs = floors.map((floor, part) => (options.growth[part] === Growth.Requested ? floor : 0));
  const havePartsChanged = start.owners.includes(DEPARTED) || needs.some((need) => need > 0);
  const unchanged = havePartsChanged ? undefined : yield* measure(costs, start);
  if (unchanged && isWithin(unchanged.imbalances, aims.tolerated)) return { layout: start, isCapped: false };

  const table = yield* PrefixTable.sample(costs, KNOTS_A_PART, rememberingLookUp());
  // Items without load count as 1 each when they are cut, but are never out of balance.
  const enough = costs.first.weights.view.total > 0n ? aims.levels : { ...aims.levels, first: Infinity };
  let fresh: MeasuredRanges | undefined;
  const isFreshBetter = ({ imbalances }: MeasuredRanges): boolean =>
    fresh !== undefined && gains(fresh.imbalances, imbalances, aims.levels, WORTH_A_FRESH_CUT);

  function* restore(from: MeasuredRanges | undefined, budget: MoveBudget): Task<MeasuredRanges> {
    // 2. Hand out what departed parts hold, and fill those that joined or grew.
    from ??= yield* measure(costs, yield* changeParts(table, aims, budget, needs, floors));
    // 3. Trade until the levels are restored, or trades gain no more.
    const traded = yield* tradeInRounds(table, aims, budget, from);
    if (isWithin(traded.imbalances, enough)) return traded;
    // 4. If a fresh cut is better, give its ranges to the parts that hold most of them, and trade on from there.
    fresh ??= yield* measure(
      costs,
      yield* balanceTwoCosts(costs, yield* cutByOne(costs.first, costs), options.secondTolerance),
    );
    if (!isFreshBetter(traded)) return traded;
    const ranges = yield* recut(fresh.ranges, traded.ranges, costs.parts);
    return (yield* isAffordable(ranges, budget))
      ? yield* tradeInRounds(table, aims, budget, { ...fresh, ranges })
      : traded;
  }
  const best = yield* restore(unchanged, { start, most: mostMoved });

  // 5. The cap held the balance back if a call without it, or one more call with it, does better.
  const layout = best.ranges;
  if (mostMoved === Infinity || isWithin(best.imbalances, aims.tolerated)) return { layout, isCapped: false };
  const isCapped =
    isFreshBetter(best) ||
    gains((yield* restore(unchanged, { start, most: Infinity })).imbalances, best.imbalances, aims.levels, 1) ||
    (best !== unchanged && (yield* restore(best, { start: layout, most: mostMoved })) !== best);
  return { layout, isCapped };
}

/** It looks up only the knots that its last answer lacks, since most cuts stay from one round of trades to the next. */
function rememberingLookUp(): LookUp {
  const answers = new Map<CurveCost, Record<'knots' | 'prefixes', Float64Array>>();
  return function* (cost, knots) {
    if (cost.isCount) return knots;
    const [prefixes, missing] = [new Float64Array(knots.length), new Float64Array(knots.length)];
    const last = answers.get(cost) ?? { knots: Float64Array.of(Infinity), prefixes };
    let [before, size, next] = [0, 0, 0];
    yield* inSlices(knots.length, (first, end) => {
      for (let at = first; at < end; at++) {
        while (last.knots[before] < knots[at]) before++;
        prefixes[at] = last.knots[before] === knots[at] ? last.prefixes[before] : -1;
        if (prefixes[at] < 0) missing[size++] = knots[at];
      }
    });
    const found = yield* cost.prefixesAt(missing.subarray(0, size));
    yield* inSlices(knots.length, (first, end) => {
      for (let at = first; at < end; at++) if (prefixes[at] < 0) prefixes[at] = found[next++];
    });
    answers.set(cost, { knots, prefixes });
    return prefixes;
  };
}

function* aimsOf(
  { first, second }: Costs,
  { tolerance, restoreTo, secondTolerance }: CheckedRebalanceOptions,
): Task<Aims> {
  const levels = { first: yield* first.aimFor(restoreTo), second: yield* second.aimFor(secondTolerance) };
  const tolerated = { ...levels, first: first.weights.view.total > 0n ? yield* first.aimFor(tolerance) : Infinity };
  // A `target` leaves the first cost some of its tolerance in hand, so try for as much of the second's.
  const spared = 1 + ((secondTolerance - 1) * (restoreTo - 1)) / (tolerance - 1);
  const attempts = spared < secondTolerance ? [{ ...levels, second: yield* second.aimFor(spared) }, levels] : [levels];
  return { tolerated, levels, attempts };
}

/** Whether the new imbalances would beat the old even if those of them that miss their levels were higher by a factor. */
function gains(after: PerCost, before: PerCost, levels: PerCost, factor: number): boolean {
  const raised = (cost: keyof PerCost): number => (after[cost] <= levels[cost] ? levels[cost] : after[cost] * factor);
  const old = { first: Math.max(before.first, levels.first), second: before.second };
  return isBetter({ first: raised('first'), second: raised('second') }, old, levels.second);
}

function* isAffordable(ranges: Ranges, { start, most }: MoveBudget): Task<boolean> {
  return most === Infinity || (yield* movedLoad(start, ranges)) <= most;
}

/** What `trade` makes of some ranges when it may move as much as keeps within the budget, if anything does. */
function* withinBudget(
  { first }: Costs,
  budget: MoveBudget,
  from: Ranges,
  trade: (movable: number) => Task<Ranges>,
): Task<Ranges | undefined> {
  if (budget.most === Infinity) return yield* trade(Infinity);
  const left = (budget.most - (yield* movedLoad(budget.start, from))) / first.unit;
  for (const share of BUDGET_SHARES) {
    const ranges = yield* trade(share * left);
    if (yield* isAffordable(ranges, budget)) return ranges;
  }
  return undefined;
}

/** Gives each range that `isGiven` picks to the owner of the range before it, or at the start of the curve, after it. */
function giveToNeighbours({ first }: Costs, ranges: Ranges, isGiven: (range: number) => boolean): Task<Ranges> {
  const { owners } = ranges;
  // If all are given away, the first part gets them.
  let owner = owners.find((_, range) => !isGiven(range)) ?? 0;
  const heirs = owners.map((own, range) => {
    if (!isGiven(range)) owner = own;
    return owner;
  });
  return toLayout({ ...ranges, owners: heirs }, first.view);
}

function* changeParts(
  sampled: PrefixTable,
  { levels }: Aims,
  budget: MoveBudget,
  needs: Float64Array,
  floors: Float64Array,
): Task<Ranges> {
  const { costs } = sampled;
  const { start } = budget;
  // Each range of a departed part has an owner of its own, so that the loops of its trades stay small.
  let ownerCount = costs.parts.length;
  const apart = { ...start, owners: start.owners.map((owner) => (owner === DEPARTED ? ownerCount++ : owner)) };
  const withoutDeparted = (ranges: Ranges): Task<Ranges> =>
    giveToNeighbours(costs, ranges, (range) => ranges.owners[range] >= costs.parts.length);
  const allocation = yield* Allocation.of(yield* sampled.around(start.bounds), apart, ownerCount);
  const changed = yield* withinBudget(costs, budget, start, function* (movable) {
    const traded = yield* tradeForNewParts(allocation.copy(movable), levels, needs, floors);
    return yield* withoutDeparted(yield* traded.toRanges());
  });
  return changed ?? (yield* withoutDeparted(apart));
}

/**
 * Each round trades on the table, and then looks up what the trades really did. Every round that is kept gains, so they
 * end. If they end over the tolerances, the last is the one that a second call would start with, and it gained nothing.
 */
function* tradeInRounds(
  table: PrefixTable,
  aims: Aims,
  budget: MoveBudget,
  from: MeasuredRanges,
): Task<MeasuredRanges> {
  const mostRanges = Math.ceil(MOST_RANGES_A_PART * table.costs.parts.length);
  let best = from;
  const isGain = ({ imbalances }: MeasuredRanges): boolean =>
    gains(imbalances, best.imbalances, aims.levels, WORTH_A_ROUND);
  for (let mayMerge = true; !isWithin(best.imbalances, aims.levels); ) {
    const surplus = best.ranges.owners.length - mostRanges;
    let next = yield* tradeOneRound(table, aims, budget, best.ranges, mayMerge ? surplus : 0);
    // One part that was misjudged can make a round that seemed to reach the levels look like a loss.
    for (let mends = 0; next?.seemedEnough && !isGain(next) && mends < MOST_MENDS; mends++) {
      next = yield* tradeOneRound(table, aims, budget, next.ranges, 0);
    }
    if (next && isGain(next)) {
      best = next;
      mayMerge = false;
    } else if (!mayMerge && surplus > 0 && !isWithin(best.imbalances, aims.tolerated)) mayMerge = true;
    else break;
  }
  return best;
}

/** @param surplus how many ranges to merge into their neighbours first, if the levels can be reached even so */
function* tradeOneRound(
  sampled: PrefixTable,
  { levels, attempts }: Aims,
  budget: MoveBudget,
  ranges: Ranges,
  surplus: number,
): Task<(MeasuredRanges & { seemedEnough: boolean }) | undefined> {
  const table = yield* sampled.around(ranges.bounds);
  const asTheyAre = yield* Allocation.of(table, ranges);
  const merged = surplus > 0 ? yield* mergeSmallest(table, ranges, surplus) : undefined;
  let seemedEnough = false;
  const traded = yield* withinBudget(table.costs, budget, ranges, function* (movable) {
    const unmerged = asTheyAre.copy(movable);
    const starts = merged && merged.moved < movable ? [merged.allocation.copy(movable - merged.moved)] : [];
    for (const start of [...starts, unmerged]) {
      for (const attempt of attempts) {
        const reached = yield* tradeTo(start, attempt);
        seemedEnough = reached !== undefined;
        if (reached) return yield* reached.toRanges();
      }
    }
    return yield* (yield* tradeTowards(unmerged, levels)).toRanges();
  });
  return traded && { ...(yield* measure(table.costs, traded)), seemedEnough };
}

/** Gives the smallest ranges to their neighbours, and says how much of the first cost that moves. */
function* mergeSmallest(
  table: PrefixTable,
  ranges: Ranges,
  count: number,
): Task<{ allocation: Allocation; moved: number }> {
  const { first, second } = table.costs;
  const { bounds, owners } = ranges;
  const loads = yield* mapped(owners, (_, range) => table.loadsBetween(bounds[range], bounds[range + 1]));
  const sizes = yield* mapped(loads, (load, range) =>
    Math.max(load.first / first.targets[owners[range]], load.second / second.targets[owners[range]]),
  );
  const smallest = (yield* sorted([...sizes.keys()], (a, b) => sizes[a] - sizes[b])).slice(0, count);
  const isGiven = new Uint8Array(owners.length);
  for (const range of smallest) isGiven[range] = 1;
  const merged = yield* giveToNeighbours(table.costs, ranges, (range) => isGiven[range] === 1);
  const moved = smallest.reduce((sum, range) => sum + loads[range].first, 0);
  return { allocation: yield* Allocation.of(table, merged), moved };
}
