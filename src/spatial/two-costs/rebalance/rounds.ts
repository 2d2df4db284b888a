// Restores both costs in rounds. Each trades on the sketch, and then looks up what the trades really did.
import type { Task } from '../../../core/task.js';
import type { PerCost } from '../cost.js';
import { absorb, type Division } from '../division.js';
import { Holdings } from '../holdings.js';
import { isBetter, isWithin, type Measured, measure } from '../imbalances.js';
import type { Sketch } from '../sketch.js';
import { LEVEL_STEP, Tightening } from '../trades/tighten.js';
import type { Budget } from './budget.js';

const MOST_ROUNDS = 32;
/** A round that does not reach the levels must lower an imbalance by this factor. */
const WORTH_A_ROUND = 1 + LEVEL_STEP / 8;
/** Beyond this many ranges a part, a call that moves load anyway first gives the smallest to their neighbours. */
const TIDY_RANGES_A_PART = 2.5;

/** What the steps of one call share. */
export interface Restoring {
  sketch: Sketch;
  budget: Budget;
  /** What the call restores. */
  levels: PerCost;
  /** Under the option `target`, lower levels that it restores if it can. */
  hoped: PerCost | undefined;
}

/** Whether the new imbalances would beat the old even if those of them that miss their levels were higher by a factor. */
export function gains(after: PerCost, before: PerCost, levels: PerCost, factor: number): boolean {
  const raised = (cost: keyof PerCost): number => (after[cost] <= levels[cost] ? levels[cost] : after[cost] * factor);
  const old = { first: Math.max(before.first, levels.first), second: before.second };
  return isBetter({ first: raised('first'), second: raised('second') }, old, levels.second);
}

/** The holdings without their smallest ranges, and how much of the first cost that moves. */
function tidied(sketch: Sketch, division: Division): { holdings: Holdings; moved: number } | undefined {
  const { first, second, parts } = sketch.costs;
  const { bounds, owners } = division;
  const surplus = owners.length - Math.ceil(TIDY_RANGES_A_PART * parts.length);
  if (surplus <= 0) return undefined;
  const loads = Array.from(owners, (_, range) => sketch.loadsBetween(bounds[range], bounds[range + 1]));
  const sizes = loads.map((load, range) =>
    Math.max(load.first / first.targets[owners[range]], load.second / second.targets[owners[range]]),
  );
  const smallest = [...sizes.keys()].sort((a, b) => sizes[a] - sizes[b]).slice(0, surplus);
  const isGiven = new Set(smallest);
  const tidy = absorb(division, (range) => isGiven.has(range));
  const moved = smallest.reduce((sum, range) => sum + loads[range].first, 0);
  return { holdings: Holdings.of(sketch, tidy, parts.length), moved };
}

function* takeRound(restoring: Restoring, division: Division, mayTidy: boolean): Task<Division | undefined> {
  const { levels, hoped, budget } = restoring;
  const sketch = yield* restoring.sketch.around(division.bounds);
  const holdings = Holdings.of(sketch, division, sketch.costs.parts.length);
  const tidy = mayTidy ? tidied(sketch, division) : undefined;
  return yield* budget.spend(division, function* (allowance) {
    const untidy = new Tightening(holdings, allowance);
    const starts = [untidy];
    if (tidy && tidy.moved < allowance.moved) {
      starts.unshift(new Tightening(tidy.holdings, { ...allowance, moved: allowance.moved - tidy.moved }));
    }
    for (const tightening of starts) {
      const isReached = (hoped && (yield* tightening.reach(hoped))) || (yield* tightening.reach(levels));
      if (isReached) return yield* tightening.holdings.toDivision();
    }
    yield* untidy.towards(levels);
    return yield* untidy.holdings.toDivision();
  });
}

/** Takes rounds while they gain, so that a second call on the same items finds nothing to do. */
export function* takeRounds(restoring: Restoring, from: Measured): Task<Measured> {
  const { levels, sketch } = restoring;
  let best = from;
  for (let round = 0; round < MOST_ROUNDS && !isWithin(best.imbalances, levels); round++) {
    const division = yield* takeRound(restoring, best.division, round === 0);
    const next = division && (yield* measure(sketch.costs, division));
    if (!next || !gains(next.imbalances, best.imbalances, levels, WORTH_A_ROUND)) break;
    best = next;
  }
  return best;
}
