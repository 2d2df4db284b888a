// Where among its box's items each plane of a level falls.
import type { CurveView } from '../../core/backend.js';
import { lastAtMost } from '../../core/search.js';
import { type Task, wait } from '../../core/task.js';
import type { Ties } from '../../core/types.js';
import type { Plane } from '../../space/planes.js';
import { itemsCovering, prefixesAt } from '../view/look-ups.js';
import { tiesAt } from '../view/ties.js';
import type { Ground, Region } from './descend.js';
import { tiedBefore } from './planes.js';
import type { Shares } from './shares.js';
import type { Split } from './tree.js';

/** A place between two items of the view. */
export interface Cut {
  curveIndex: number;
  prefix: bigint;
  /** The plane that is there already, if it stays. */
  kept?: Plane;
}

/** A region that is to be divided. */
export type Division = Region & { split: Split };

/** The load that a plane's lower side should get, and the range in which it must lie if whole items allow. */
export interface Window {
  least: number;
  wanted: number;
  most: number;
}

/**
 * Says where a plane is to go: it stays, goes into a window, or divides the load by the shares of its two sides.
 * @param present where it is now; a plane that was never placed counts as being after all the items
 */
export type Aim = (region: Division, present: Cut) => 'stay' | 'by shares' | Window;

export const loadBetween = (from: Cut, to: Cut): number => Number(to.prefix - from.prefix);

const clamp = (value: number, low: number, high: number): number => Math.max(low, Math.min(value, high));

/** Completes, in one batch, the cuts of which only the curve index is known. */
function* withPrefixes(view: CurveView, cuts: (Cut | number)[]): Task<Cut[]> {
  const prefixes = yield* prefixesAt(
    view,
    cuts.filter((cut) => typeof cut === 'number'),
  );
  let next = 0;
  return cuts.map((cut) => (typeof cut === 'number' ? { curveIndex: cut, prefix: prefixes[next++] } : cut));
}

/** Where the planes that were placed before fall among the present items. */
function* findPresentCuts(view: CurveView, regions: Division[], ties: Ties): Task<Cut[]> {
  const sought = regions.map(({ split, keys }) => split.plane && keys.keyFrom(split.plane.cell));
  // Regions that share their keys may seek them out of order, where a plane now lies outside its box.
  const keys = BigUint64Array.from(sought.flatMap((found) => found?.key ?? [])).sort();
  if (keys.length === 0) return regions.map(({ to }) => to);
  const { runStarts, runEnds, prefixes } = yield* wait(view.findKeys(keys));
  const cuts = regions.map((region, index) => {
    const { from, to, split } = region;
    const found = sought[index];
    if (!split.plane || !found) return to;
    const at = lastAtMost(keys, found.key);
    const { cell, ordinal } = split.plane;
    // A tie that is to be whole goes where its first item is.
    const tiedBelow = ties === 'together' && ordinal > 0 ? Infinity : Math.max(0, ordinal - tiedBefore(region, cell));
    const inRun = found.isExact ? tiedBelow : 0;
    const inView = Math.min(Math.max(runStarts[at], from.curveIndex) + inRun, runEnds[at]);
    const curveIndex = clamp(inView, from.curveIndex, to.curveIndex);
    return curveIndex === runStarts[at] ? { curveIndex, prefix: prefixes[at] } : curveIndex;
  });
  return yield* withPrefixes(view, cuts);
}

class Placer {
  constructor(
    private readonly view: CurveView,
    private readonly shares: Shares,
  ) {}

  /** The load for each unit of share on the busier side. */
  private busierSide({ from, to, split }: Division, cut: Cut): number {
    const { shares } = this;
    return Math.max(
      loadBetween(from, cut) / shares.of(split.lower.parts),
      loadBetween(cut, to) / shares.of(split.upper.parts),
    );
  }

  /** Before or after the item or tie that covers the wanted load. */
  betterEdge(region: Division, before: Cut, after: Cut, window: Window | undefined): Cut {
    const fits = (cut: Cut): boolean => {
      const load = loadBetween(region.from, cut);
      return window !== undefined && window.least <= load && load <= window.most;
    };
    // Only rounding of a vast prefix can lead to an item of another region.
    if (before.curveIndex < region.from.curveIndex) return region.from;
    if (after.curveIndex > region.to.curveIndex) return region.to;
    if (fits(before) || fits(after)) return fits(before) ? before : after;
    return this.busierSide(region, after) < this.busierSide(region, before) ? after : before;
  }

  /** The cut, or else the nearest curve index at which no part goes without an item while another has two. */
  sparingItems(region: Division, cut: Cut): Cut | number {
    const { from, to, split } = region;
    const fillsLower = from.curveIndex + split.lower.parts.length;
    const fillsUpper = to.curveIndex - split.upper.parts.length;
    const spared = clamp(cut.curveIndex, Math.min(fillsLower, fillsUpper), Math.max(fillsLower, fillsUpper));
    if (spared === cut.curveIndex) return cut;
    // A small part stays empty if an item might make it the busiest. Shares are relative to the largest.
    const heaviest = Number(this.view.heaviest);
    const receivers = spared > cut.curveIndex ? split.lower : split.upper;
    const worst = Math.min(heaviest, loadBetween(from, to)) / this.shares.least(receivers.parts);
    const accepted = Math.max(heaviest, this.busierSide(region, cut), Number(this.view.total) / this.shares.total);
    return worst <= accepted ? spared : cut;
  }
}

/** The cuts before and after the items that cover some loads, or before and after their ties. */
function* edgesAround(view: CurveView, offsets: number[], ties: Ties): Task<[Cut, Cut][]> {
  const items = yield* itemsCovering(view, offsets);
  if (ties === 'together')
    return yield* edgesOfTies(
      view,
      items.map(({ curveIndex }) => curveIndex),
    );
  return items.map(({ curveIndex, start, end }) => [
    { curveIndex, prefix: start },
    { curveIndex: curveIndex + 1, prefix: end },
  ]);
}

function* edgesOfTies(view: CurveView, items: number[]): Task<[Cut, Cut][]> {
  const ties = items.length > 0 ? yield* tiesAt(view, Float64Array.from(items).sort()) : [];
  const starts = ties.map(({ start }) => start);
  return items.map((item) => {
    const { start, end, from, to } = ties[lastAtMost(starts, item)];
    return [
      { curveIndex: start, prefix: from },
      { curveIndex: end, prefix: to },
    ];
  });
}

/** Completes the cuts that were placed by counting items, and moves each to the nearer end of its tie. */
function* outsideTies(view: CurveView, cuts: (Cut | number)[]): Task<Cut[]> {
  const isInside = (cut: Cut | number): cut is number => typeof cut === 'number' && cut < view.count;
  const edges = yield* edgesOfTies(view, cuts.filter(isInside));
  let next = 0;
  return cuts.map((cut) => {
    if (!isInside(cut)) return typeof cut === 'number' ? { curveIndex: cut, prefix: view.total } : cut;
    const [before, after] = edges[next++];
    return cut - before.curveIndex <= after.curveIndex - cut ? before : after;
  });
}

/** @param regions in the view's order, each sorted along its plane's axis */
export function* placeCuts(view: CurveView, regions: Division[], { shares, ties }: Ground, aim: Aim): Task<Cut[]> {
  const placer = new Placer(view, shares);
  const present = yield* findPresentCuts(view, regions, ties);
  const aims = regions.map((region, index) => aim(region, present[index]));
  yield;
  const fractionOf = ({ split, branch }: Division): number => shares.of(split.lower.parts) / shares.of(branch.parts);
  const hasLoad = ({ from, to }: Division): boolean => to.prefix > from.prefix;
  const offsets = regions.flatMap((region, index) => {
    const aimed = aims[index];
    if (aimed === 'stay' || !hasLoad(region)) return [];
    const load = loadBetween(region.from, region.to);
    const wanted = aimed === 'by shares' ? load * fractionOf(region) : aimed.wanted;
    return Number(region.from.prefix) + clamp(Math.floor(wanted), 0, load - 1);
  });
  const edges = yield* edgesAround(view, offsets, ties);
  let next = 0;
  const cuts = regions.map((region, index) => {
    const { from, to } = region;
    const aimed = aims[index];
    if (aimed === 'stay') return present[index];
    // Items that weigh nothing are divided by count.
    if (!hasLoad(region)) {
      const curveIndex = from.curveIndex + Math.round((to.curveIndex - from.curveIndex) * fractionOf(region));
      const spared = placer.sparingItems(region, { curveIndex, prefix: from.prefix });
      return typeof spared === 'number' ? spared : curveIndex;
    }
    const [before, after] = edges[next++];
    const cut = placer.betterEdge(region, before, after, aimed === 'by shares' ? undefined : aimed);
    return placer.sparingItems(region, cut);
  });
  yield;
  const placed = yield* ties === 'together' ? outsideTies(view, cuts) : withPrefixes(view, cuts);
  return placed.map(({ curveIndex, prefix }, index) => {
    const { plane } = regions[index].split;
    const stays = curveIndex === present[index].curveIndex && !(ties === 'together' && plane?.ordinal);
    return { curveIndex, prefix, kept: stays ? plane : undefined };
  });
}
