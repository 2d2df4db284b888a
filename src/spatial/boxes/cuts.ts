// Where the planes of one level fall among their boxes' items: where they are now, and where they are to go.

import type { BoxedItems, Pivot, Selected, Selection, Tally } from '../../core/boxed-items.js';
import { clamp } from '../../core/clamp.js';
import type { LoadSummary } from '../../core/loads.js';
import { mapped, type Task } from '../../core/task.js';
import type { Dimensions, Ties } from '../../core/types.js';
import type { CellBox } from '../../space/box-tree.js';
import { isSameCell, type Plane } from '../../space/planes.js';
import type { BranchShares } from './shares.js';
import type { BoxSplit, Branch } from './tree.js';

/** A place among the items, with the boxes one after another: how many items are before it, and their load. */
export interface Cut {
  curveIndex: number;
  prefix: bigint;
}

export interface FoundCut extends Cut {
  pivot: Pivot;
  /** An item beside it, if it was found by one. */
  selected?: Selected;
  /** Its plane, if that was found first. */
  plane?: Plane;
}

/** A box that has a plane, with its items. */
export interface InnerRegion {
  /** Its number among the level's boxes. */
  index: number;
  branch: Branch;
  split: BoxSplit;
  box: CellBox;
  from: Cut;
  to: Cut;
  /** The layers between which the sample expects the plane. */
  bracket: [number, number] | undefined;
  /** The planes above it whose upper side it is on, and which part the items of one cell. */
  tiedPlanes: Plane[];
}

/**
 * Says where a plane is to go: it stays, divides the load by the shares of its two sides, or gives its lower side the
 * `wanted` load, and if whole items allow, one from `least` to `most`.
 * @param present where it is now; a plane that was never placed counts as being after all the items
 */
export type Aim = (
  region: InnerRegion,
  present: Cut,
) => 'stay' | 'by shares' | { least: number; wanted: number; most: number };

export type Moving = Exclude<ReturnType<Aim>, 'stay'>;

export const loadBetween = (from: Cut, to: Cut): number => Number(to.prefix - from.prefix);

export const countIn = ({ from, to }: InnerRegion): number => to.curveIndex - from.curveIndex;
const AFTER_ALL: Pivot = { key: 2n ** 63n, item: 0 };
export const afterAll = ({ to }: InnerRegion): FoundCut => ({
  curveIndex: to.curveIndex,
  prefix: to.prefix,
  pivot: AFTER_ALL,
});

/** How many of a cell's items lie in regions before this one, if any of them lie in it. */
export function tiedBefore({ tiedPlanes }: InnerRegion, cell: number[]): number {
  return tiedPlanes.reduce((most, plane) => (isSameCell(plane.cell, cell) ? Math.max(most, plane.ordinal) : most), 0);
}

/** What `find` gives for the regions that it gives anything for. */
export function* collected<T>(
  regions: InnerRegion[],
  find: (region: InnerRegion, at: number) => T | undefined,
): Task<T[]> {
  return (yield* mapped(regions, find)).filter((found) => found !== undefined);
}

/** Each of its steps asks about all the regions at once. */
export class CutFinder {
  /** The loads to balance by: items that all weigh nothing count as 1 each. */
  readonly weighed: LoadSummary;

  constructor(
    protected readonly items: BoxedItems,
    protected readonly dimensions: Dimensions,
    protected readonly shares: BranchShares,
    protected readonly ties: Ties,
  ) {
    const each = BigInt(items.count > 0);
    this.weighed = items.total > 0n ? items : { total: BigInt(items.count), lightest: each, heaviest: each };
  }

  /** Where the planes are now. Those of a fresh tree have no places yet, and count as being after all the items. */
  present(regions: InnerRegion[]): Task<FoundCut[]> {
    return mapped(regions, afterAll);
  }

  /** Whether a plane stays if its cut does. It cannot if it parts a tie that is to be whole. */
  canKeep({ split: { plane } }: InnerRegion): boolean {
    return plane !== undefined && !(this.ties === 'together' && plane.ordinal > 0);
  }

  /** The cuts nearest to where `aim` wants the planes. One that needs a new plane has its item, if its region has any. */
  *choose(regions: InnerRegion[], present: FoundCut[], aim: Aim): Task<FoundCut[]> {
    const { shares, weighed } = this;
    const aims = yield* mapped(regions, (region, at) => aim(region, present[at]));
    const selections = yield* collected(regions, (region, at) => {
      const aimed = aims[at];
      return aimed === 'stay' || region.to.prefix === region.from.prefix ? undefined : this.selectionFor(region, aimed);
    });
    const covering = yield* this.select(selections);

    let next = 0;
    const cuts = yield* mapped(regions, (region, at) => {
      const { from, to, split } = region;
      const aimed = aims[at];
      const atIndex = (curveIndex: number): FoundCut | number =>
        curveIndex === present[at].curveIndex && this.canKeep(region) ? present[at] : curveIndex;
      if (aimed === 'stay') return atIndex(present[at].curveIndex);
      if (to.prefix === from.prefix) {
        // Items that weigh nothing are divided by count.
        const curveIndex = from.curveIndex + Math.round(countIn(region) * shares.fractionBelow(split));
        return atIndex(withNoPartEmpty(weighed, region, { curveIndex, prefix: from.prefix }, shares));
      }
      const cut = this.better(region, aimed, ...this.edgesOf(region, covering[next++]));
      const curveIndex = withNoPartEmpty(weighed, region, cut, shares);
      return curveIndex === cut.curveIndex ? cut : atIndex(curveIndex);
    });
    return yield* this.complete(regions, cuts);
  }

  /** Asks for the item at a plane's aim, in a region that has some load. */
  protected selectionFor(region: InnerRegion, aimed: Moving): Selection {
    const load = region.to.prefix - region.from.prefix;
    const wanted = aimed === 'by shares' ? Number(load) * this.shares.fractionBelow(region.split) : aimed.wanted;
    const goal = wanted < load ? BigInt(Math.max(0, Math.floor(wanted))) : load - 1n;
    return this.selectionIn(region, this.items.total > 0n ? 'load' : 'count', goal);
  }

  /** Of the cuts on the two sides of an aim, the one that meets it, or else the more even. */
  protected better(region: InnerRegion, aimed: Moving, before: FoundCut, after: FoundCut): FoundCut {
    const { from } = region;
    const fits = (cut: Cut): boolean =>
      aimed !== 'by shares' && aimed.least <= loadBetween(from, cut) && loadBetween(from, cut) <= aimed.most;
    const busier = (cut: Cut): number => busierSide(region, cut, this.shares);
    return !fits(before) && (fits(after) || busier(after) < busier(before)) ? after : before;
  }

  /** Finds the cuts of which only the curve index is known. One within a tie that is to be whole goes to its nearer end. */
  protected *complete(regions: InnerRegion[], cuts: (FoundCut | number)[]): Task<FoundCut[]> {
    const selections = yield* collected(regions, (region, at) => {
      const cut = cuts[at];
      if (typeof cut !== 'number' || countIn(region) === 0) return undefined;
      return this.selectionIn(region, 'count', BigInt(Math.min(cut - region.from.curveIndex, countIn(region) - 1)));
    });
    const beside = yield* this.select(selections);
    let next = 0;
    return yield* mapped(cuts, (cut, at) => {
      if (typeof cut !== 'number') return cut;
      if (countIn(regions[at]) === 0) return afterAll(regions[at]);
      const [before, after] = this.edgesOf(regions[at], beside[next++]);
      return cut - before.curveIndex <= after.curveIndex - cut ? before : after;
    });
  }

  protected selectionIn(region: InnerRegion, by: keyof Tally, goal: bigint): Selection {
    const { index, box, split, from, to, bracket } = region;
    const whole = { count: countIn(region), load: to.prefix - from.prefix };
    return { box: index, by, goal, whole, layers: [box.low[split.axis], box.high[split.axis]], bracket };
  }

  protected select(selections: Selection[]): Task<Selected[]> {
    return this.items.select(selections, this.ties === 'split');
  }

  /** The cuts before and after an item, or its whole tie. */
  private edgesOf(region: InnerRegion, selected: Selected): [FoundCut, FoundCut] {
    const { key, item } = selected;
    return [
      this.cutAfter(region, item.before, { key, item: item.firstItem }, selected),
      this.cutAfter(region, item.through, { key, item: item.lastItem + 1 }, selected),
    ];
  }

  protected cutAfter({ from }: InnerRegion, { count, load }: Tally, pivot: Pivot, selected?: Selected): FoundCut {
    const prefix = from.prefix + (this.items.total > 0n ? load : BigInt(count));
    return { curveIndex: from.curveIndex + count, prefix, pivot, selected };
  }
}

/** The load for each unit of share on a cut's busier side. */
function busierSide({ from, to, split }: InnerRegion, cut: Cut, shares: BranchShares): number {
  return Math.max(
    loadBetween(from, cut) / shares.of(split.lower.parts),
    loadBetween(cut, to) / shares.of(split.upper.parts),
  );
}

/** The curve index nearest to a cut at which no part goes without an item while another has two. */
function withNoPartEmpty(sizes: LoadSummary, region: InnerRegion, cut: Cut, shares: BranchShares): number {
  const { from, to, split } = region;
  const fillsLower = from.curveIndex + split.lower.parts.length;
  const fillsUpper = to.curveIndex - split.upper.parts.length;
  const nearest = clamp(cut.curveIndex, Math.min(fillsLower, fillsUpper), Math.max(fillsLower, fillsUpper));
  if (nearest === cut.curveIndex) return nearest;
  // A small part stays empty if an item might make it the busiest. Shares are relative to the largest.
  const heaviest = Number(sizes.heaviest);
  const receivers = nearest > cut.curveIndex ? split.lower : split.upper;
  const worst = Math.min(heaviest, loadBetween(from, to)) / shares.least(receivers.parts);
  const accepted = Math.max(heaviest, busierSide(region, cut, shares), Number(sizes.total) / shares.total);
  return worst <= accepted ? nearest : cut.curveIndex;
}
