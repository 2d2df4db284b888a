// Lowers both imbalances by trades, as far towards the wanted levels as the items and the allowance let them go.
import type { Task } from '../../core/task.js';
import type { Cost, Pair } from './cost.js';
import type { Holdings } from './holdings.js';
import type { Profile } from './profile.js';
import { type Allowance, type Limits, Trader } from './trade.js';

/** Levels closer than this are not worth more ranges. */
export const LEVEL_STEP = 0.004;
/** How much of the way from its target to its cap a part is filled where loads are only estimated, and the most left. */
const ESTIMATED_FILL = 0.8;
const WIDEST_MARGIN = 0.01;
const LEAST_WORK = 100_000;
const WORK_A_KNOT = 100;

/** The limits that keep the parts within the levels, with no claims. */
export function limitsAt(profile: Profile, levels: Pair, holderCount: number): Limits {
  const capsAt = (cost: Cost, level: number): Float64Array => {
    const caps = new Float64Array(holderCount);
    caps.set(cost.capsAt(level));
    return caps;
  };
  const fillsAt = (cost: Cost, level: number): Float64Array =>
    capsAt(cost, level - (profile.isComplete ? 0 : Math.min((1 - ESTIMATED_FILL) * (level - 1), WIDEST_MARGIN)));
  const { first, second } = profile.costs;
  return {
    caps: { first: capsAt(first, levels.first), second: capsAt(second, levels.second) },
    fills: { first: fillsAt(first, levels.first), second: fillsAt(second, levels.second) },
    claims: new Float64Array(holderCount),
    floors: new Float64Array(holderCount),
  };
}

/** An allowance with work enough for every part to trade a few times. */
export function allowanceFor({ knots }: Profile, moved: number, ranges: number): Allowance {
  return { moved, ranges, work: LEAST_WORK + WORK_A_KNOT * knots.length };
}

export class Tightening {
  constructor(
    public holdings: Holdings,
    private allowance: Allowance,
  ) {}

  /** Trades until all parts are within the levels. If they cannot be, nothing changes. */
  *reach(levels: Pair, ranges = this.allowance.ranges): Task<boolean> {
    const draft = this.holdings.copy();
    const trader = new Trader(draft, limitsAt(draft.profile, levels, draft.stretches.length), {
      ...this.allowance,
      ranges,
    });
    if (!(yield* trader.relieveAll())) return false;
    this.holdings = draft;
    this.allowance = { ...this.allowance, moved: this.allowance.moved - trader.moved };
    return true;
  }

  /** Searches the way from the present imbalances to the levels for the furthest point that can be reached. */
  private *approach(levels: Pair, ranges?: number): Task<void> {
    const from = this.holdings.imbalances();
    const gapIn = (cost: keyof Pair): number => Math.max(from[cost] - levels[cost], 0);
    const widest = Math.max(gapIn('first') / levels.first, gapIn('second') / levels.second);
    for (let [failed, reached] = [0, 1]; (reached - failed) * widest > LEVEL_STEP && reached - failed > 2 ** -20; ) {
      const left = (failed + reached) / 2;
      const tried = { first: levels.first + left * gapIn('first'), second: levels.second + left * gapIn('second') };
      if (yield* this.reach(tried, ranges)) reached = left;
      else failed = left;
    }
  }

  /** The second cost comes first, and may have any number of ranges. */
  *towards(levels: Pair): Task<void> {
    const now = (): Pair => {
      const { first, second } = this.holdings.imbalances();
      return { first: Math.max(first, levels.first), second: Math.max(second, levels.second) };
    };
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
