// The `optimal` strategy: of all the cuts that reach the least bottleneck, a well-spread one.
// 1. Find the least bottleneck, which gives each part its capacity (bottleneck.ts).
// 2. Walk back from the end, to find the earliest place for each cut from which the later parts can hold the rest.
// 3. Walk forward, and put each cut as near its fair share as that place and the part's capacity allow.
// 4. Where parts were left empty before a heavy item, do steps 2 and 3 again for the items before it.
// No part is ever over its capacity, and the parts after a placed cut can always hold the items after it.
// docs/internals.md has the rule, which is frozen: `balance` gives the same owners in every release.

import { type Cuts, emptyCuts, evenStart } from '../../core/ranges.js';
import { temporary } from '../../core/slab.js';
import { isPauseDue, type Task } from '../../core/task.js';
import type { CurveView } from '../../core/view.js';
import { leastBottleneck } from './bottleneck.js';
import { type Chain, chainForSearch, type Walk } from './chain.js';
import { capacityAt, capsAt, type ExactShares, shareBetween } from './shares.js';

const RESPREAD_DEPTH = 3;

/** A cut: the part after it, and where it lies. */
interface FixedCut {
  part: number;
  curveIndex: number;
  prefix: bigint;
}

/** Consecutive curve indices with one prefix: the items between them have no load. */
interface Plateau {
  first: number;
  last: number;
  prefix: bigint;
}

const clamp = <T extends number | bigint>(value: T, low: T, high: T): T =>
  value < low ? low : value > high ? high : value;

/** The least bottleneck, as the most load that a part of each size may take, and all parts together. */
interface Capacities {
  caps: bigint[];
  capacity: number;
}

/** Walks back from the end, to find for each cut the least prefix from which the later parts can take the rest. */
class BackwardWalk implements Walk {
  readonly capacity: number;
  readonly direction = -1;
  part: number;
  /** By cut from the start; one that the walk does not reach has the start's prefix. */
  readonly earliest: BigUint64Array;
  private prefix: bigint;

  constructor(
    private readonly chain: Chain,
    private readonly capacities: Capacities,
    private readonly start: FixedCut,
    end: FixedCut,
  ) {
    this.capacity = capacities.capacity;
    this.part = end.part - 1;
    this.earliest = temporary(BigUint64Array, end.part - start.part + 1).fill(start.prefix);
    this.prefix = end.prefix;
  }

  fill(): number {
    return 1;
  }

  step(): boolean {
    const { chain, start } = this;
    if (this.part <= start.part) return false;
    const beyond = this.prefix - this.capacities.caps[chain.shares.sizeOfPart[this.part]] - 1n;
    if (beyond < start.prefix) return false;
    this.prefix = chain.itemCovering(beyond).end;
    this.earliest[this.part-- - start.part] = this.prefix;
    return true;
  }
}

class ForwardWalk implements Walk {
  readonly capacity: number;
  readonly direction = 1;
  part: number;
  readonly cuts: Cuts;
  private readonly hasWeightless: boolean;
  private remainingShare: bigint;
  private curveIndex: number;
  private prefix: bigint;
  /** The end of the last item that did not fit an empty part. With uneven shares, very many parts may wait for it. */
  private blocked = 0n;

  constructor(
    private readonly chain: Chain,
    private readonly capacities: Capacities,
    private readonly start: FixedCut,
    private readonly end: FixedCut,
    private readonly earliest: BigUint64Array,
  ) {
    this.capacity = capacities.capacity;
    this.part = start.part;
    this.cuts = emptyCuts(end.part - start.part);
    this.hasWeightless = chain.view.lightest === 0n;
    this.remainingShare = shareBetween(chain.shares, start.part, end.part);
    this.curveIndex = start.curveIndex;
    this.prefix = start.prefix;
    for (const { part, curveIndex, prefix } of [start, end]) {
      this.cuts.bounds[part - start.part] = curveIndex;
      this.cuts.prefixes[part - start.part] = prefix;
    }
  }

  fill(): number {
    const { fractionFrom } = this.chain.shares;
    const capacity = this.capacity * (fractionFrom[this.part] - fractionFrom[this.end.part]);
    return Math.min(1, Number(this.end.prefix - this.prefix) / (capacity + 1));
  }

  step(): boolean {
    if (this.part + 1 >= this.end.part) return false;
    const { shares } = this.chain;
    const size = shares.sizeOfPart[this.part];
    const cut = this.part + 1 - this.start.part;
    const latest = this.prefix + this.capacities.caps[size];
    if (latest >= this.blocked) this.placeCut(shares.sizes[size], this.earliest[cut], latest);
    this.cuts.bounds[cut] = this.curveIndex;
    this.cuts.prefixes[cut] = this.prefix;
    this.remainingShare -= shares.sizes[size];
    this.part++;
    return true;
  }

  /** Moves past the part, to a prefix from `earliest` to `latest`. */
  private placeCut(share: bigint, earliest: bigint, latest: bigint): void {
    const { remainingShare, end } = this;
    let nearest = this.nearestPlateaus(share, earliest, latest);

    // Leave this part non-empty if its first item fits.
    if (nearest[nearest.length - 1].last === this.curveIndex && this.curveIndex < end.curveIndex) {
      const item = this.chain.itemCovering(this.prefix);
      if (item.end <= latest) nearest = [this.plateauAt(item.end, item.curveIndex + 1)];
      else if (!this.hasWeightless) this.blocked = item.end;
    }
    let last = nearest[nearest.length - 1].last;
    let first = clamp(this.curveIndex + 1, nearest[0].first, last);

    // Then leave an item for each later part, or as many as can be left.
    const spared = Math.max(end.curveIndex - (end.part - 1 - this.part), this.curveIndex + 1);
    if (first <= spared) {
      last = Math.min(last, spared);
    } else {
      const prefix = this.chain.prefixAt(spared);
      const plateau = this.plateauAt(prefix < earliest ? earliest : prefix);
      nearest = [plateau];
      first = Math.max(plateau.first, this.curveIndex + 1);
      last = Math.max(first, spared);
    }

    // Of equals, the nearest by count; of two such, the lower.
    if (first < last) {
      const twiceIdealCount = 2n * BigInt(end.curveIndex - this.curveIndex) * share;
      first = clamp(
        this.curveIndex + Number((twiceIdealCount + remainingShare - 1n) / (2n * remainingShare)),
        first,
        last,
      );
    }
    this.curveIndex = first;
    this.prefix = nearest[first <= nearest[0].last ? 0 : 1].prefix;
  }

  /** The plateau in [earliest, latest] that is nearest the ideal prefix, or two adjacent ones if they are as near. */
  private nearestPlateaus(share: bigint, earliest: bigint, latest: bigint): Plateau[] {
    const { prefix, remainingShare } = this;
    // The part's ideal load is ideal / remainingShare.
    const ideal = (this.end.prefix - prefix) * share;
    const offset = clamp(prefix + ideal / remainingShare, earliest, latest);
    if (offset === this.end.prefix) return [this.plateauAt(offset)];
    const item = this.chain.itemCovering(offset);
    const pastMiddle = item.end > latest ? -1n : 2n * ideal - (item.start + item.end - 2n * prefix) * remainingShare;
    const plateaus: Plateau[] = [];
    if (pastMiddle <= 0n) plateaus.push(this.plateauAt(item.start, undefined, item.curveIndex));
    if (pastMiddle >= 0n) plateaus.push(this.plateauAt(item.end, item.curveIndex + 1));
    return plateaus;
  }

  /** `first` and `last` save a look-up where they are known. */
  private plateauAt(prefix: bigint, first?: number, last?: number): Plateau {
    const known = first ?? last;
    if (known !== undefined && !this.hasWeightless) return { first: known, last: known, prefix };
    return {
      first: first ?? (prefix === 0n ? 0 : this.chain.itemCovering(prefix - 1n).curveIndex + 1),
      last: last ?? (prefix === this.end.prefix ? this.end.curveIndex : this.chain.itemCovering(prefix).curveIndex),
      prefix,
    };
  }
}

/** The cuts from `start` to `end`, both included. The parts between must be able to hold the items between. */
function* spread(chain: Chain, capacities: Capacities, start: FixedCut, end: FixedCut): Task<Cuts> {
  const backward = new BackwardWalk(chain, capacities, start, end);
  yield* chain.follow(backward);
  const forward = new ForwardWalk(chain, capacities, start, end, backward.earliest);
  yield* chain.follow(forward);
  return forward.cuts;
}

function countEmpty(bounds: Float64Array): number {
  let empty = 0;
  for (let cut = 1; cut < bounds.length; cut++) if (bounds[cut - 1] === bounds[cut]) empty++;
  return empty;
}

/**
 * With unequal shares, parts go empty while a heavy item waits for one that is large enough. Those parts can share
 * the items before it, so the stretch that ends there is spread again, and kept if fewer parts are empty.
 */
function* spreadAroundWaits(
  chain: Chain,
  capacities: Capacities,
  start: FixedCut,
  end: FixedCut,
  depth: number,
): Task<Cuts> {
  const cuts = yield* spread(chain, capacities, start, end);
  const { bounds, prefixes } = cuts;
  const cutAt = (cut: number): FixedCut => ({ part: start.part + cut, curveIndex: bounds[cut], prefix: prefixes[cut] });
  for (let from = 0, cut = 1; depth > 0 && cut < bounds.length - 1; cut++) {
    const endsWait = bounds[cut - 1] === bounds[cut] && bounds[cut] < bounds[cut + 1];
    if (!endsWait) continue;
    const again = yield* spreadAroundWaits(chain, capacities, cutAt(from), cutAt(cut), depth - 1);
    if (countEmpty(again.bounds) < countEmpty(bounds.subarray(from, cut + 1))) {
      bounds.set(again.bounds, from);
      prefixes.set(again.prefixes, from);
    }
    from = cut;
  }
  return cuts;
}

/** What the steps come to if the items are alike, and the parts too. */
function* evenCuts({ count, heaviest }: CurveView, partCount: number): Task<Cuts> {
  const cuts = emptyCuts(partCount);
  for (let part = 1; part <= partCount; part++) {
    if (isPauseDue(part)) yield;
    cuts.bounds[part] = evenStart(part, count, partCount);
    cuts.prefixes[part] = BigInt(cuts.bounds[part]) * heaviest;
  }
  return cuts;
}

/** @param view a weighed one, whose total is positive if it has items */
export function* optimalCuts(view: CurveView, shares: ExactShares): Task<Cuts> {
  const partCount = shares.sizeOfPart.length;
  if (view.count === 0) return emptyCuts(partCount);
  if (shares.sizes.length === 1 && view.lightest === view.heaviest) return yield* evenCuts(view, partCount);
  const chain = yield* chainForSearch(view, shares);
  const bottleneck = yield* leastBottleneck(chain);
  const capacities = { caps: yield* capsAt(shares, bottleneck), capacity: capacityAt(shares, bottleneck) };
  const end = { part: partCount, curveIndex: view.count, prefix: view.total };
  return yield* spreadAroundWaits(chain, capacities, { part: 0, curveIndex: 0, prefix: 0n }, end, RESPREAD_DEPTH);
}
