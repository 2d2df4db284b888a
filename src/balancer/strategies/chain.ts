// The curve as `optimal` walks it, part by part, fetching ahead whenever a look-up misses. What is fetched decides
// only how soon the next miss comes.

import type { CoveringItem } from '../../core/backend.js';
import type { WholeShares } from '../../core/parts.js';
import type { Task } from '../../core/task.js';
import type { PrefixIndex } from '../prefix-index.js';

/** A walk in progress: each part's capacity by size, the part it is at, and which way it goes. */
export interface Walk {
  caps: bigint[];
  part: number;
  direction: 1 | -1;
  /** The share of its capacity that a part is expected to take. */
  fill: number;
}

/** A greedy part falls short of its capacity by about this many mean items at most, unless loads are heavy-tailed. */
const SHORTFALL_ITEMS = 2;
const LEAST_HORIZON = 8;

export class Chain {
  readonly partCount: number;
  private partOfLastMiss = 0;
  private recentLoad = 0;

  constructor(
    readonly index: PrefixIndex,
    readonly shares: WholeShares,
  ) {
    this.partCount = shares.sizeOfPart.length;
  }

  /** What to do when `index.itemCovering(offset)` gave undefined. */
  *fetchItemCovering(offset: bigint, walk: Walk): Task<CoveringItem> {
    const here = Number(offset);
    const loads = this.everyFeasibleCut(walk.caps) ?? this.nextCuts(here, walk);
    loads.push(here, here);
    yield* this.index.fetch({ loads, curveIndices: [] });
    const item = this.index.itemCovering(offset) as CoveringItem;
    this.partOfLastMiss = walk.part;
    this.recentLoad = Number(item.end - item.start);
    return item;
  }

  /**
   * A cut can lie no further on than the capacity before it, and no further back than the capacity after it allows.
   * These windows, with some room for later walks, or undefined if they hold more items than the view can spare.
   */
  private everyFeasibleCut(caps: bigint[]): number[] | undefined {
    const { index, partCount } = this;
    const { sizeOfPart } = this.shares;
    const total = Number(index.total);
    const meanLoad = total / index.count;
    const capOfSize = caps.map(Number);
    const capacity = sizeOfPart.reduce((sum, size) => sum + capOfSize[size], 0);
    const width = Math.max(1.5 * (capacity - total), SHORTFALL_ITEMS * partCount * meanLoad);
    if (Math.min(index.count, (partCount * width) / meanLoad) > index.view.outlineBudget) return undefined;
    if (!(width < total && capacity > 0)) return [0, total];

    const windows: number[] = [];
    let before = 0;
    for (let part = 0; part < partCount; part++) {
      before += capOfSize[sizeOfPart[part]];
      const latest = (before / capacity) * (total + width);
      windows.push(latest - width - meanLoad, latest + meanLoad);
    }
    return windows;
  }

  /** Widening windows along the walk, about twice as far as it got since the last miss. */
  private nextCuts(here: number, { caps, part, direction, fill }: Walk): number[] {
    const { index } = this;
    const farthest = Math.sqrt(index.view.outlineBudget / SHORTFALL_ITEMS);
    const horizon = Math.min(farthest, Math.max(LEAST_HORIZON, 2 * Math.abs(part - this.partOfLastMiss)));
    // One huge item inflates the mean, and windows that wide would take in all the others.
    const itemLoad = Math.min(Number(index.total) / index.count, this.recentLoad);
    const windows: number[] = [];
    let centre = here;
    for (let step = 0, next = part; step <= horizon && next >= 0 && next < this.partCount; step++, next += direction) {
      if (step > 0) centre += direction * fill * Number(caps[this.shares.sizeOfPart[next]]);
      const margin = (step + 2) * SHORTFALL_ITEMS * itemLoad;
      windows.push(centre - margin, centre + margin);
    }
    return windows;
  }
}
