// Brings holders within their limits, the busiest first, each by a series of its best trades.
import type { Task } from '../../../core/task.js';
import type { Holdings } from '../holdings.js';
import { type Allowance, excessOver, type Limits, mostWorkOn, windowOf } from './limits.js';
import { loopsOf } from './loops.js';
import { Partners } from './partners.js';
import { type Market, type Trade, tradeOn } from './trade.js';

/** How many parts with room are tried besides the neighbours: at first, and if none of those will do. */
const PARTNER_COUNTS = [4, 32];

/** It changes the holdings in place. */
export class Trader implements Market {
  private readonly partners: Partners;
  private workLeft: number;

  constructor(
    readonly holdings: Holdings,
    readonly limits: Limits,
    public allowance: Allowance,
  ) {
    this.partners = new Partners(holdings, limits);
    this.workLeft = mostWorkOn(holdings.sketch);
  }

  /** Relieves every holder, or gives false as soon as one cannot be relieved. */
  *relieveAll(): Task<boolean> {
    for (const holder of this.outOfLimits()) if (!(yield* this.relieve(holder))) return false;
    return this.outOfLimits().length === 0;
  }

  /** Relieves each holder as far as it can be. */
  *relieveEach(): Task<void> {
    for (const holder of this.outOfLimits()) yield* this.relieve(holder);
  }

  /** Trades until the holder is within its limits, or no trade helps; says which. */
  private *relieve(holder: number): Task<boolean> {
    while (this.excessOf(holder) > 0 && this.workLeft > 0) {
      const trade = this.bestTrade(holder);
      if (!trade) return false;
      this.allowance = { ...this.allowance, moved: this.allowance.moved - trade.moved };
      this.holdings.set(holder, trade.own);
      this.holdings.set(trade.partner, trade.theirs);
      this.partners.noteRangesOf(holder);
      this.partners.noteRangesOf(trade.partner);
      yield;
    }
    return this.excessOf(holder) === 0;
  }

  private outOfLimits(): number[] {
    const excesses = this.holdings.stretches.map((_, holder) => this.excessOf(holder));
    return [...excesses.keys()].filter((holder) => excesses[holder] > 0).sort((a, b) => excesses[b] - excesses[a]);
  }

  private excessOf(holder: number): number {
    const { loads, sketch } = this.holdings;
    const window = windowOf(holder, this.limits.caps, this.limits.claims);
    return excessOver(window, loads.first[holder], loads.second[holder], sketch.costs);
  }

  private bestTrade(holder: number): Trade | undefined {
    const neighbours = this.partners.neighboursOf(holder);
    const tried = new Set([holder]);
    let best: Trade | undefined;
    for (const count of PARTNER_COUNTS) {
      for (const partner of [...neighbours, ...this.partners.roomiestFor(holder, count)]) {
        if (tried.has(partner)) continue;
        tried.add(partner);
        for (const loop of loopsOf(this.holdings, this.limits, holder, partner)) {
          const trade = tradeOn(loop, this, holder, partner);
          this.workLeft -= loop.size;
          if (trade && trade.penalty < (best?.penalty ?? Infinity)) best = trade;
        }
      }
      if (best) break;
    }
    return best;
  }
}
