// The cut at the item boundary nearest each share of the load, which `optimal` tries first under a tolerance over 1.
// It takes one look-up a part, and with thousands of items a part it is within a thousandth of the best cut.

import { type Cuts, emptyCuts } from '../../core/ranges.js';
import { isPauseDue, type Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';
import type { CurveView } from '../../core/view.js';
import { toDouble } from '../../core/words.js';
import { levelsAmong } from '../../partition/levels.js';
import { fetchItems } from '../view/look-ups.js';
import { Chain, type Walk } from './chain.js';
import type { ExactShares } from './shares.js';

/** The plan needs the key after each cut. To fetch this many mean items more spares a group three rounds. */
const ITEMS_AHEAD = 8;

/** Places each cut in turn, and stops at the first part that is not accepted. */
class NearestWalk implements Walk {
  readonly capacity: number;
  readonly direction = 1;
  part = 0;
  readonly cuts: Cuts;
  private shareBefore = 0n;

  constructor(
    private readonly chain: Chain,
    private readonly accepts: (part: number, load: number) => boolean,
  ) {
    this.capacity = Number(chain.total);
    this.cuts = emptyCuts(chain.partCount);
    this.cuts.bounds[chain.partCount] = chain.view.count;
    this.cuts.prefixes[chain.partCount] = chain.total;
  }

  fill(): number {
    return 1;
  }

  step(): boolean {
    const { chain, part } = this;
    const { shares } = chain;
    const { bounds, prefixes } = this.cuts;
    if (part + 1 < chain.partCount) {
      const share = this.shareBefore + shares.sizes[shares.sizeOfPart[part]];
      // The ideal prefix is ideal / shares.total.
      const ideal = chain.total * share;
      const { curveIndex, start, end } = chain.itemCovering(ideal / shares.total);
      const isPastMiddle = 2n * ideal > (start + end) * shares.total;
      bounds[part + 1] = isPastMiddle ? curveIndex + 1 : curveIndex;
      prefixes[part + 1] = isPastMiddle ? end : start;
      this.shareBefore = share;
    }
    return this.accepts(part, toDouble(prefixes[part + 1] - prefixes[part])) && ++this.part < chain.partCount;
  }
}

/** Where each part would begin if items could be divided, rounded down. */
function* idealPrefixes(total: bigint, shares: ExactShares): Task<BigUint64Array> {
  const prefixes = new BigUint64Array(shares.sizeOfPart.length);
  for (let part = 1, share = 0n; part < prefixes.length; part++) {
    if (isPauseDue(part)) yield;
    share += shares.sizes[shares.sizeOfPart[part - 1]];
    prefixes[part] = (total * share) / shares.total;
  }
  return prefixes;
}

/** A guess that decides only what is fetched. The heaviest item on any cut tends to lie between the mean and the heaviest. */
function isLikelyToDo({ count, total, heaviest }: CurveView, { fractions }: ExactShares, tolerance: number): boolean {
  const slack = (tolerance - 1) * Number(total) * fractions.reduce((least, fraction) => Math.min(least, fraction));
  return slack >= Math.sqrt((Number(total) / count) * Number(heaviest));
}

/**
 * Undefined if the cut would leave a part with no load, or have a `metrics.imbalance` over the tolerance.
 * @param view a weighed one
 * @param inOrder the parts' indices along the curve
 */
export function* nearestCuts(
  view: CurveView,
  parts: readonly PlanPart[],
  inOrder: Int32Array,
  shares: ExactShares,
  tolerance: number,
): Task<Cuts | undefined> {
  if (view.count < parts.length) return undefined;
  // Here the best cut takes no search either, and it is the one that a recorded call gives.
  if (shares.sizes.length === 1 && view.lightest === view.heaviest) return undefined;
  // Where the cut is likely to fail, the walk is left to fetch what a search needs, so that a failure costs no wait.
  if (isLikelyToDo(view, shares, tolerance)) {
    yield fetchItems(view, yield* idealPrefixes(view.total, shares), (ITEMS_AHEAD * Number(view.total)) / view.count);
  }
  const levelOf = levelsAmong(parts, Number(view.total));
  yield;
  const chain = new Chain(view, shares);
  const walk = new NearestWalk(chain, (part, load) => load > 0 && levelOf(inOrder[part], load) <= tolerance);
  yield* chain.follow(walk);
  return walk.part === parts.length ? walk.cuts : undefined;
}
