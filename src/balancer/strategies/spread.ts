// Places cuts from left to right, each as near its fair share as the capacities allow. docs/strategies.md has the rule.

import type { CoveringItem } from '../../core/backend.js';
import { type Cuts, emptyCuts } from '../../core/ranges.js';
import { isPauseDue, type Task } from '../../core/task.js';
import type { Chain, Walk } from './chain.js';

/** A cut: the part after it, and where it lies. */
export interface Pin {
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

/** For each cut from `start` on, the least prefix from which the later parts can still take the rest. */
function* earliestPrefixes(chain: Chain, caps: bigint[], start: Pin, end: Pin): Task<BigUint64Array> {
  const earliest = new BigUint64Array(end.part - start.part + 1).fill(start.prefix);
  let prefix = end.prefix;
  for (const walk: Walk = { caps, part: end.part - 1, direction: -1, fill: 1 }; walk.part > start.part; walk.part--) {
    if (isPauseDue(walk.part)) yield;
    const beyond = prefix - caps[chain.shares.sizeOfPart[walk.part]] - 1n;
    if (beyond < start.prefix) break;
    prefix = (chain.index.itemCovering(beyond) ?? (yield* chain.fetchItemCovering(beyond, walk))).end;
    earliest[walk.part - start.part] = prefix;
  }
  return earliest;
}

class Spreader {
  private readonly walk: Walk;
  private remainingShare: bigint;
  curveIndex: number;
  prefix: bigint;

  constructor(
    private readonly chain: Chain,
    caps: bigint[],
    start: Pin,
    private readonly end: Pin,
  ) {
    const { sizes, sizeOfPart } = chain.shares;
    this.walk = { caps, part: start.part, direction: 1, fill: 1 };
    this.remainingShare = sizeOfPart.subarray(start.part, end.part).reduce((sum, size) => sum + sizes[size], 0n);
    this.curveIndex = start.curveIndex;
    this.prefix = start.prefix;
  }

  /** Moves past the next part, to a prefix of at least `earliest`. */
  *advance(earliest: bigint): Task<void> {
    const { walk, remainingShare, end } = this;
    const { shares } = this.chain;
    const size = shares.sizeOfPart[walk.part];
    const share = shares.sizes[size];
    const latest = this.prefix + walk.caps[size];
    // The ideal prefix is ideal / remainingShare.
    const ideal = this.prefix * remainingShare + (end.prefix - this.prefix) * share;
    walk.fill = Math.min(1, Number(ideal / remainingShare - this.prefix) / Number(walk.caps[size] + 1n));
    let nearest = yield* this.nearestPlateaus(ideal, earliest, latest);

    // Leave this part non-empty if its first item fits.
    if (nearest[nearest.length - 1].last === this.curveIndex && this.curveIndex < end.curveIndex) {
      const item = yield* this.itemCovering(this.prefix);
      if (item.end <= latest) nearest = [yield* this.plateauAt(item.end)];
    }
    let last = nearest[nearest.length - 1].last;
    let first = clamp(this.curveIndex + 1, nearest[0].first, last);

    // Then leave an item for each later part, or as many as can be left.
    const spared = Math.max(end.curveIndex - (end.part - 1 - walk.part), this.curveIndex + 1);
    if (first <= spared) {
      last = Math.min(last, spared);
    } else {
      const prefix = yield* this.prefixAt(spared);
      const plateau = yield* this.plateauAt(prefix < earliest ? earliest : prefix);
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
    this.remainingShare -= share;
    walk.part++;
  }

  /** The plateau in [earliest, latest] that is nearest the ideal prefix, or two adjacent ones if they are as near. */
  private *nearestPlateaus(ideal: bigint, earliest: bigint, latest: bigint): Task<Plateau[]> {
    const offset = clamp(ideal / this.remainingShare, earliest, latest);
    if (offset === this.end.prefix) return [yield* this.plateauAt(offset)];
    const item = yield* this.itemCovering(offset);
    const pastMiddle = item.end > latest ? -1n : 2n * ideal - (item.start + item.end) * this.remainingShare;
    const plateaus: Plateau[] = [];
    if (pastMiddle <= 0n) plateaus.push(yield* this.plateauAt(item.start, undefined, item.curveIndex));
    if (pastMiddle >= 0n) plateaus.push(yield* this.plateauAt(item.end, item.curveIndex + 1));
    return plateaus;
  }

  /** `first` and `last` save a look-up where they are known. */
  private *plateauAt(prefix: bigint, first?: number, last?: number): Task<Plateau> {
    const known = first ?? last;
    if (known !== undefined && this.chain.index.view.lightest > 0n) return { first: known, last: known, prefix };
    return {
      first: first ?? (prefix === 0n ? 0 : (yield* this.itemCovering(prefix - 1n)).curveIndex + 1),
      last: last ?? (prefix === this.end.prefix ? this.end.curveIndex : (yield* this.itemCovering(prefix)).curveIndex),
      prefix,
    };
  }

  private *itemCovering(offset: bigint): Task<CoveringItem> {
    return this.chain.index.itemCovering(offset) ?? (yield* this.chain.fetchItemCovering(offset, this.walk));
  }

  private *prefixAt(curveIndex: number): Task<bigint> {
    const { index } = this.chain;
    const known = index.prefixAt(curveIndex);
    if (known !== undefined) return known;
    // From here on, parts take about an item each.
    yield* index.fetch({ loads: [], curveIndices: [curveIndex - 1, curveIndex + index.view.outlineBudget] });
    return index.prefixAt(curveIndex) as bigint;
  }
}

/** The cuts from `start` to `end`, both included. The parts between must be able to hold the items between. */
export function* spread(chain: Chain, caps: bigint[], start: Pin, end: Pin): Task<Cuts> {
  const partCount = end.part - start.part;
  const cuts = emptyCuts(partCount);
  const earliest = yield* earliestPrefixes(chain, caps, start, end);
  const spreader = new Spreader(chain, caps, start, end);
  for (let cut = 0; cut < partCount; cut++) {
    if (isPauseDue(cut)) yield;
    if (cut > 0) yield* spreader.advance(earliest[cut]);
    cuts.bounds[cut] = spreader.curveIndex;
    cuts.prefixes[cut] = spreader.prefix;
  }
  cuts.bounds[partCount] = end.curveIndex;
  cuts.prefixes[partCount] = end.prefix;
  return cuts;
}
