// Rebalancing for two costs. Trades restore both, and a fresh cut is the last resort.
import type { Ranges } from '../../core/ranges.js';
import type { Task } from '../../core/task.js';
import { movedLoad } from '../rebalance/curve/layout.js';
import { recut } from '../rebalance/curve/recut.js';
import type { Improved } from '../rebalance/curve/steps.js';
import { DEPARTED, Growth } from '../rebalance/match-parts.js';
import type { CheckedOptions } from '../rebalance/options.js';
import { type ArrangedTwice, type Costs, costsOf, imbalancesOf, type Pair } from './cost.js';
import { contiguousCut, cutByBoth, isBetter } from './cut.js';
import { type Division, divisionAt, withPrefixes } from './division.js';
import { Holdings } from './holdings.js';
import { Profile } from './profile.js';
import { allowanceFor, LEVEL_STEP, limitsAt, Tightening } from './tighten.js';
import { type Allowance, Trader } from './trade.js';

const KNOTS_A_PART = 16;
/** Each round trades on the profile, and then looks up what the trades really did. */
const MOST_ROUNDS = 32;
/** Trades are planned with these shares of what may still be moved, until whole items keep within it too. */
const ALLOWANCE_SHARES = [1, 0.9, 0.5];
/** Beyond this many ranges a part, a call that moves load anyway first gives the smallest to their neighbours. */
const TIDY_RANGES_A_PART = 2.5;
/** A fresh cut moves most items, so unless it meets the tolerances it must lower an imbalance by this factor. */
const WORTH_A_FRESH_CUT = 1.01;

const isWithin = (imbalances: Pair, levels: Pair): boolean =>
  imbalances.first <= levels.first && imbalances.second <= levels.second;

/** Gives each range that `isGiven` picks to the owner of the range before it, or at the start of the curve, after it. */
function absorb({ bounds, owners }: Division, isGiven: (range: number) => boolean): Division {
  let heir = owners[owners.findIndex((_, range) => !isGiven(range))];
  const heirs = owners.map((owner, range) => {
    if (!isGiven(range)) heir = owner;
    return heir;
  });
  return divisionAt(bounds, heirs, bounds[owners.length]);
}

class Settling {
  /** What the call restores. */
  private readonly levels: Pair;
  /** What it restores if it can, so that the second cost has as much of its tolerance in hand as the first. */
  private readonly hoped: Pair;
  /** The first cost's loads are counts where they are all equal, and the budget is not. */
  private readonly unit: number;

  constructor(
    private readonly costs: Costs,
    private readonly sampled: Profile,
    private readonly start: Ranges,
    private readonly options: CheckedOptions,
    private readonly budget: number,
  ) {
    const { tolerance, restoreTo, secondTolerance } = options;
    const { first, second } = costs;
    this.levels = { first: first.attainable(restoreTo), second: second.attainable(secondTolerance) };
    const hoped = 1 + ((secondTolerance - 1) * (restoreTo - 1)) / (tolerance - 1);
    this.hoped = hoped < secondTolerance ? { ...this.levels, second: second.attainable(hoped) } : this.levels;
    this.unit = Number(first.view.total) / first.total;
  }

  private *movedBy(division: Division): Task<number> {
    return movedLoad(this.start, yield* withPrefixes(this.costs.first.view, division));
  }

  /** The division that `plan` makes with as much of the allowance as keeps within the budget, if any does. */
  private *affordable(
    profile: Profile,
    from: Division,
    plan: (allowance: Allowance) => Task<Division>,
  ): Task<Division | undefined> {
    if (this.budget === Infinity) return yield* plan(allowanceFor(profile, Infinity, Infinity));
    const left = (this.budget - (yield* this.movedBy(from))) / this.unit;
    for (const share of [...ALLOWANCE_SHARES, 0]) {
      const division = yield* plan(allowanceFor(profile, share * left, Infinity));
      if ((yield* this.movedBy(division)) <= this.budget) return division;
    }
    return undefined;
  }

  /** Hands out what departed parts hold, and fills the parts that have claims. */
  *changeParts(claims: Float64Array, floors: Float64Array): Task<Division> {
    const { start, costs } = this;
    const partCount = costs.parts.length;
    // Each range of a departed part is a holder of its own, so that its rings stay small.
    let holderCount = partCount;
    const holders = start.owners.map((owner) => (owner === DEPARTED ? holderCount++ : owner));
    const profile = yield* this.sampled.around(start.bounds);
    const limits = limitsAt(profile, this.levels, holderCount);
    limits.claims.set(claims);
    limits.floors.set(floors);
    const withoutOrphans = (division: Division): Division =>
      absorb(division, (range) => !(division.owners[range] >= 0 && division.owners[range] < partCount));
    const changed = yield* this.affordable(profile, start, function* (allowance) {
      const holdings = Holdings.of(profile, { bounds: start.bounds, owners: holders }, holderCount);
      yield* new Trader(holdings, limits, allowance).relieveEach();
      const placed = yield* holdings.place();
      return placed.owners.some((owner) => owner < partCount)
        ? withoutOrphans(placed)
        : divisionAt([0], [0], costs.first.view.count);
    });
    return changed ?? withoutOrphans(start);
  }

  /** The holdings without their smallest ranges, and how much of the first cost that moves. */
  private tidied(profile: Profile, division: Division): { holdings: Holdings; moved: number } | undefined {
    const { first, second, parts } = this.costs;
    const { bounds, owners } = division;
    const surplus = owners.length - Math.ceil(TIDY_RANGES_A_PART * parts.length);
    if (surplus <= 0) return undefined;
    const loads = Array.from(owners, (_, range) => profile.loadsBetween(bounds[range], bounds[range + 1]));
    const sizes = loads.map((load, range) =>
      Math.max(load.first / first.targets[owners[range]], load.second / second.targets[owners[range]]),
    );
    const smallest = [...sizes.keys()].sort((a, b) => sizes[a] - sizes[b]).slice(0, surplus);
    const isGiven = new Set(smallest);
    const tidy = absorb(division, (range) => isGiven.has(range));
    const moved = smallest.reduce((sum, range) => sum + loads[range].first, 0);
    return { holdings: Holdings.of(profile, tidy, parts.length), moved };
  }

  private *round(division: Division, isFirst: boolean): Task<Division | undefined> {
    const { levels, hoped } = this;
    const profile = yield* this.sampled.around(division.bounds);
    const holdings = Holdings.of(profile, division, this.costs.parts.length);
    const tidy = isFirst ? this.tidied(profile, division) : undefined;
    return yield* this.affordable(profile, division, function* (allowance) {
      const untidy = new Tightening(holdings, allowance);
      const starts = [untidy];
      if (tidy && tidy.moved < allowance.moved) {
        starts.unshift(new Tightening(tidy.holdings, { ...allowance, moved: allowance.moved - tidy.moved }));
      }
      for (const tightening of starts) {
        const isReached = (hoped !== levels && (yield* tightening.reach(hoped))) || (yield* tightening.reach(levels));
        if (isReached) return yield* tightening.holdings.place();
      }
      yield* untidy.towards(levels);
      return yield* untidy.holdings.place();
    });
  }

  /** Takes rounds while they gain, so that a second call on the same items finds nothing to do. */
  *trade(from: Division): Task<{ division: Division; imbalances: Pair }> {
    const { levels } = this;
    let best = { division: from, imbalances: yield* imbalancesOf(this.costs, from) };
    for (let round = 0; round < MOST_ROUNDS && !isWithin(best.imbalances, levels); round++) {
      const division = yield* this.round(best.division, round === 0);
      if (!division) break;
      const imbalances = yield* imbalancesOf(this.costs, division);
      if (!this.gains(imbalances, best.imbalances, 1 + LEVEL_STEP / 8)) break;
      best = { division, imbalances };
    }
    return best;
  }

  /** Whether the new imbalances meet the levels, or would be better than the old even if they were higher by a factor. */
  private gains(after: Pair, before: Pair, factor: number): boolean {
    const { levels } = this;
    const raised = (cost: keyof Pair): number => (after[cost] <= levels[cost] ? levels[cost] : after[cost] * factor);
    const old = { first: Math.max(before.first, levels.first), second: before.second };
    return isBetter({ first: raised('first'), second: raised('second') }, old, levels.second);
  }

  /** A fresh cut, with its ranges given to the parts that hold most of them in a division. */
  private *freshCut(division: Division): Task<Division> {
    const { costs, options } = this;
    const { view } = costs.first;
    const fresh = yield* cutByBoth(costs, yield* contiguousCut(costs.first, costs), options.secondTolerance);
    return recut(yield* withPrefixes(view, fresh), yield* withPrefixes(view, division), costs.parts);
  }

  /** @param accepted the imbalances that call for no fresh cut */
  *settle(from: Division, accepted: Pair): Task<Improved> {
    let { division, imbalances } = yield* this.trade(from);
    let isCapped = false;
    if (!isWithin(imbalances, accepted)) {
      const fresh = yield* this.freshCut(division);
      const afresh = yield* imbalancesOf(this.costs, fresh);
      if ((yield* this.movedBy(fresh)) > this.budget) isCapped = this.gains(afresh, imbalances, 1);
      else if (this.gains(afresh, imbalances, WORTH_A_FRESH_CUT)) ({ division } = yield* this.trade(fresh));
    }
    const layout = division === this.start ? this.start : yield* withPrefixes(this.costs.first.view, division);
    return { layout, isCapped };
  }
}

/** @param budget the most of the first cost's view that may change owner */
export function* settleBoth(
  arranged: ArrangedTwice,
  start: Ranges,
  options: CheckedOptions,
  budget: number,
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
  if (!havePartsChanged && isWithin(yield* imbalancesOf(costs, start), accepted)) {
    return { layout: start, isCapped: false };
  }
  const settling = new Settling(costs, yield* Profile.sample(costs, KNOTS_A_PART), start, options, budget);
  return yield* settling.settle(havePartsChanged ? yield* settling.changeParts(claims, floors) : start, accepted);
}
