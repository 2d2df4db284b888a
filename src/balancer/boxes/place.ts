// Where among its box's items each plane of a level falls.
import type { CurveView } from '../../core/backend.js';
import { lastAtMost } from '../../core/search.js';
import { type Task, wait } from '../../core/task.js';
import type { Plane } from '../../space/planes.js';
import { itemsCovering, prefixesAt } from '../look-ups.js';
import type { Region } from './descend.js';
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
 * @param present where it is now, if it has been placed before
 */
export type Aim = (region: Division, present: Cut | undefined) => 'stay' | 'by shares' | Window;

export const loadBetween = (from: Cut, to: Cut): number => Number(to.prefix - from.prefix);

const clamp = (value: number, low: number, high: number): number => Math.max(low, Math.min(value, high));

/** Completes, in one batch, the cuts of which only the curve index is known. */
function* withPrefixes(view: CurveView, cuts: (Cut | number | undefined)[]): Task<(Cut | undefined)[]> {
  const prefixes = yield* prefixesAt(
    view,
    cuts.filter((cut) => typeof cut === 'number'),
  );
  let next = 0;
  return cuts.map((cut) => (typeof cut === 'number' ? { curveIndex: cut, prefix: prefixes[next++] } : cut));
}

/** Where the planes that were placed before fall among the present items. */
function* findPresentCuts(view: CurveView, regions: Division[]): Task<(Cut | undefined)[]> {
  const sought = regions.map(({ split, keys }) => split.plane && keys.keyFrom(split.plane.cell));
  // Regions that share their keys may seek them out of order, where a plane now lies outside its box.
  const keys = BigUint64Array.from(sought.flatMap((found) => found?.key ?? [])).sort();
  if (keys.length === 0) return [];
  const { runStarts, runEnds, prefixes } = yield* wait(view.findKeys(keys));
  const cuts = regions.map((region, index) => {
    const { from, to, split } = region;
    const found = sought[index];
    if (!split.plane || !found) return undefined;
    const at = lastAtMost(keys, found.key);
    const inRun = found.isExact ? Math.max(0, split.plane.ordinal - tiedBefore(region, split.plane.cell)) : 0;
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

  /** Before or after the item that covers the wanted load. */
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

/** @param regions in the view's order, each sorted along its plane's axis */
export function* placeCuts(view: CurveView, regions: Division[], shares: Shares, aim: Aim): Task<Cut[]> {
  const placer = new Placer(view, shares);
  const present = yield* findPresentCuts(view, regions);
  const aims = regions.map((region, index) => aim(region, present[index]));
  const fractionOf = ({ split, branch }: Division): number => shares.of(split.lower.parts) / shares.of(branch.parts);
  const hasLoad = ({ from, to }: Division): boolean => to.prefix > from.prefix;
  const offsets = regions.flatMap((region, index) => {
    const aimed = aims[index];
    if (aimed === 'stay' || !hasLoad(region)) return [];
    const load = loadBetween(region.from, region.to);
    const wanted = aimed === 'by shares' ? load * fractionOf(region) : aimed.wanted;
    return Number(region.from.prefix) + clamp(Math.floor(wanted), 0, load - 1);
  });
  const items = yield* itemsCovering(view, offsets);
  let next = 0;
  const cuts = regions.map((region, index) => {
    const { from, to, split } = region;
    const aimed = aims[index];
    if (aimed === 'stay') return { ...(present[index] as Cut), kept: split.plane };
    if (!hasLoad(region)) {
      const curveIndex = from.curveIndex + Math.round((to.curveIndex - from.curveIndex) * fractionOf(region));
      return placer.sparingItems(region, { curveIndex, prefix: from.prefix });
    }
    const { curveIndex, start, end } = items[next++];
    const [before, after] = [
      { curveIndex, prefix: start },
      { curveIndex: curveIndex + 1, prefix: end },
    ];
    return placer.sparingItems(
      region,
      placer.betterEdge(region, before, after, aimed === 'by shares' ? undefined : aimed),
    );
  });
  return (yield* withPrefixes(view, cuts)).map((cut, index) => {
    const { curveIndex, prefix } = cut as Cut;
    const stays = curveIndex === present[index]?.curveIndex;
    return { curveIndex, prefix, kept: stays ? regions[index].split.plane : undefined };
  });
}
