// Keeps a call within `maxMoved`. Trades count moves on the sketch, and whole items can then move a little more.
import type { Ranges } from '../../../core/ranges.js';
import type { Task } from '../../../core/task.js';
import { movedLoad } from '../../curve/rebalance/layout.js';
import type { Cost } from '../cost.js';
import { type Division, withPrefixes } from '../division.js';
import type { Allowance } from '../trades/limits.js';

/** Trades are planned with these shares of what may still be moved, until whole items keep within it too. */
const ALLOWANCE_SHARES = [1, 0.9, 0.5, 0];

export class Budget {
  /** @param most how much of the first cost's view may have another owner than at the start */
  constructor(
    private readonly first: Cost,
    private readonly start: Ranges,
    private readonly most: number,
  ) {}

  *allows(division: Division): Task<boolean> {
    return this.most === Infinity || (yield* this.movedBy(division)) <= this.most;
  }

  /** The division that `trade` makes from another with the greatest allowance that keeps within the budget, if any. */
  *spend(from: Division, trade: (allowance: Allowance) => Task<Division>): Task<Division | undefined> {
    if (this.most === Infinity) return yield* trade({ moved: Infinity, ranges: Infinity });
    const left = (this.most - (yield* this.movedBy(from))) / this.first.unit;
    for (const share of ALLOWANCE_SHARES) {
      const division = yield* trade({ moved: share * left, ranges: Infinity });
      if (yield* this.allows(division)) return division;
    }
    return undefined;
  }

  private *movedBy(division: Division): Task<number> {
    return movedLoad(this.start, yield* withPrefixes(this.first.view, division));
  }
}
