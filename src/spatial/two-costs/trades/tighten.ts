// Lowers both imbalances by trades, as far towards the wanted levels as the items and the allowance let them go.
import type { Task } from '../../../core/task.js';
import type { PerCost } from '../cost.js';
import type { Holdings } from '../holdings.js';
import { atLeast } from '../imbalances.js';
import { type Allowance, limitsAt } from './limits.js';
import { Trader } from './trader.js';

/** Levels closer than this are not worth more ranges. */
export const LEVEL_STEP = 0.004;

export class Tightening {
  constructor(
    public holdings: Holdings,
    private allowance: Allowance,
  ) {}

  /** Trades until all parts are within the levels. If they cannot be, nothing changes. */
  *reach(levels: PerCost, ranges = this.allowance.ranges): Task<boolean> {
    const draft = this.holdings.copy();
    const limits = limitsAt(draft.sketch, levels, draft.stretches.length);
    const trader = new Trader(draft, limits, { moved: this.allowance.moved, ranges });
    if (!(yield* trader.relieveAll())) return false;
    this.holdings = draft;
    this.allowance = { ...this.allowance, moved: trader.allowance.moved };
    return true;
  }

  /** Searches the way from the present imbalances to the levels for the furthest point that can be reached. */
  private *approach(levels: PerCost, ranges?: number): Task<void> {
    const from = this.holdings.imbalances();
    const gapIn = (cost: keyof PerCost): number => Math.max(from[cost] - levels[cost], 0);
    const widest = Math.max(gapIn('first') / levels.first, gapIn('second') / levels.second);
    for (let [failed, reached] = [0, 1]; (reached - failed) * widest > LEVEL_STEP && reached - failed > 2 ** -20; ) {
      const left = (failed + reached) / 2;
      const tried = { first: levels.first + left * gapIn('first'), second: levels.second + left * gapIn('second') };
      if (yield* this.reach(tried, ranges)) reached = left;
      else failed = left;
    }
  }

  /** The second cost comes first, and may have any number of ranges. */
  *towards(levels: PerCost): Task<void> {
    const now = (): PerCost => atLeast(this.holdings.imbalances(), levels);
    const isCapped = this.allowance.moved < Infinity;
    if (yield* this.reach(levels)) return;
    if (isCapped) yield* this.approach(levels);
    if (now().second > levels.second) {
      const isMet =
        (yield* this.reach({ first: now().first, second: levels.second }, Infinity)) ||
        (!isCapped && (yield* this.reach({ first: Infinity, second: levels.second }, Infinity)));
      if (!isMet) yield* this.approach({ first: now().first, second: levels.second }, Infinity);
    }
    yield* this.approach({ first: levels.first, second: now().second });
  }
}
