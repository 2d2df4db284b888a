// Places a tree's planes among the items, a level at a time. For all the boxes of a level at once:
//
// 1. Sort each box's items along the axis of its plane. One view holds every box, one after another.
// 2. Find where each plane is now, ask where it is to go, and take the nearest edge of an item: its *cut*.
// 3. Turn each cut into a plane, midway between the items on its two sides.
// 4. Divide each box, and where a side has no axis yet, choose one on the sample.
//
// So a level costs one pass over the items and a few batches of look-ups, on any backend or group. A box's items are always
// the curve indices between its two cuts, and are just those that the planes above it send there.

import { assert } from '../../core/errors.js';
import type { Ranges } from '../../core/ranges.js';
import { lastAtMost } from '../../core/search.js';
import { type Task, wait } from '../../core/task.js';
import type { Frame, PlanPart, Ties } from '../../core/types.js';
import type { CheckedItems, CurveView, LoadedItems } from '../../core/view.js';
import { BoxKeys } from '../../space/box-keys.js';
import type { CellBox } from '../../space/box-tree.js';
import {
  cellsAround,
  isInGrid,
  isSameCell,
  type Plane,
  planeBefore,
  planeBetween,
  sidesOfPlane,
} from '../../space/planes.js';
import { loadScaleOf } from '../view/arrange.js';
import { countWeightless, shortcutEqualLoads } from '../view/equal-loads.js';
import { itemsCovering, prefixesAt, tiesAt } from '../view/look-ups.js';
import { tiedView } from '../view/ties.js';
import { chooseSplit } from './choose.js';
import { drawSample } from './draw.js';
import { type BoxSample, type SampledItems, withSample } from './sample.js';
import { BranchShares } from './shares.js';
import { type BoxSplit, type Branch, isDivided } from './tree.js';

/** A place between two items of the view. */
interface Cut {
  curveIndex: number;
  prefix: bigint;
}

/** A branch with its box and its items. */
interface Region {
  branch: Branch;
  /** Undefined in a leaf. */
  split: BoxSplit | undefined;
  /** Receives the branch with its planes placed. */
  placed: Branch;
  box: CellBox;
  from: Cut;
  to: Cut;
  sample: BoxSample | undefined;
  /** The planes above it whose upper side it is on, and which part the items of one cell. */
  tiedPlanes: Plane[];
  /** How the view's keys number its cells. */
  keys: BoxKeys;
}

type InnerRegion = Region & { split: BoxSplit };

/**
 * Says where a plane is to go: it stays, divides the load by the shares of its two sides, or gives its lower side the
 * `wanted` load, and if whole items allow, one from `least` to `most`.
 * @param present where it is now; a plane that was never placed counts as being after all the items
 */
export type Aim = (
  region: InnerRegion,
  present: Cut,
) => 'stay' | 'by shares' | { least: number; wanted: number; most: number };

/** A tree with every plane placed. */
export interface PlacedTree {
  root: Branch;
  /** The items, leaf by leaf. It ends when the next tree is placed. */
  view: CurveView;
  /** One range a leaf. Its prefixes, and each part's load, count items that all weigh nothing as 1 each. */
  leaves: Ranges;
  loads: Float64Array;
  /** For each cell whose items are parted: the ordinals of those after the first part's. */
  partedCells: Map<string, { first: number; end: number }>;
}

export const loadBetween = (from: Cut, to: Cut): number => Number(to.prefix - from.prefix);

const clamp = (value: number, low: number, high: number): number => Math.max(low, Math.min(value, high));

/** Places trees of some parts among the same items, one tree after another. */
export class PlanePlacer {
  readonly loadScale: number | null;
  /** It holds every item's cell. */
  readonly box: CellBox;
  readonly shares: BranchShares;
  /** Under `ties: 'together'`, the load of the heaviest tie, once a tree has been placed. */
  heaviestTie: bigint | undefined;
  private drawn: SampledItems | undefined;
  private latestView: CurveView | undefined;

  constructor(
    readonly loaded: LoadedItems,
    items: CheckedItems,
    readonly frame: Frame,
    readonly parts: PlanPart[],
    readonly ties: Ties,
  ) {
    const boxes = [loaded.survey.extent, items.positions && items.bounds].flatMap((box) => box ?? []);
    this.loadScale = loadScaleOf(items, loaded.survey);
    this.box = cellsAround(frame, boxes);
    this.shares = new BranchShares(parts);
  }

  *sample(): Task<SampledItems> {
    this.drawn ??= yield* drawSample(this.loaded, this.frame, this.parts.length);
    return this.drawn;
  }

  /** By default, planes that have a place keep it, and new ones divide by shares. */
  *place(root: Branch, aim: Aim = ({ split }) => (split.plane ? 'stay' : 'by shares')): Task<PlacedTree> {
    if (isDivided(root)) return yield* this.placeLevels(root, aim, undefined);
    return yield* withSample(yield* this.sample(), (sample) => this.placeLevels(root, aim, sample));
  }

  private *placeLevels(root: Branch, aim: Aim, sample: BoxSample | undefined): Task<PlacedTree> {
    const { box, ties } = this;
    const start = { curveIndex: 0, prefix: 0n };
    const top = this.regionOf(root, box, sample, start, start, [], new BoxKeys(box, 0, 0n));
    let regions = [top];
    let view = shortcutEqualLoads(yield* wait(this.loaded.arrange(this.frame, this.loadScale, renumber(regions))));
    top.to = { curveIndex: view.count, prefix: countWeightless(view).total };
    if (ties === 'together') this.heaviestTie ??= (yield* tiedView(countWeightless(view), root.parts.length)).heaviest;
    const partedCells: PlacedTree['partedCells'] = new Map();

    for (let inner = regions.filter(isInner); inner.length > 0; inner = regions.filter(isInner)) {
      // 1. Sort, unless every box is cut along the axis that it was last sorted on.
      if (inner.some(({ split, keys }) => split.axis !== keys.axis)) {
        const starts = Float64Array.from(regions.map(({ from }) => from.curveIndex));
        view = shortcutEqualLoads(yield* wait(view.rekey(starts, renumber(regions))));
      }
      yield;
      // 2. Cut.
      const weighed = countWeightless(view);
      const present = yield* findPresentCuts(weighed, inner, ties);
      const cuts = yield* chooseCuts(weighed, inner, present, aim, this);
      yield;
      // 3. Find the planes. One whose cut has not moved stays, unless it parts a tie that is to be whole.
      const kept = inner.map(({ split: { plane } }, at) =>
        cuts[at].curveIndex === present[at].curveIndex && !(ties === 'together' && plane?.ordinal) ? plane : undefined,
      );
      const planes = yield* planesAt(view, inner, cuts, kept, partedCells, this);
      // 4. Divide.
      const next: Region[] = [];
      let at = 0;
      for (const region of regions) {
        yield;
        next.push(...(isInner(region) ? this.divide(region, cuts[at], planes[at++]) : [region]));
      }
      regions = next;
    }

    const cuts = [start, ...regions.map(({ to }) => to)];
    const leaves = {
      bounds: Float64Array.from(cuts.map(({ curveIndex }) => curveIndex)),
      prefixes: BigUint64Array.from(cuts.map(({ prefix }) => prefix)),
      owners: Int32Array.from(root.parts),
    };
    const loads = new Float64Array(regions.length);
    for (const { branch, from, to } of regions) loads[branch.parts[0]] = loadBetween(from, to);
    this.latestView = view;
    return { root: top.placed, view, leaves, loads, partedCells };
  }

  /** The same tree with a view that has not ended. It is placed again if this has placed another since. */
  *revisit(placed: PlacedTree): Task<PlacedTree> {
    return placed.view === (this.latestView ?? placed.view) ? placed : yield* this.place(placed.root);
  }

  private regionOf(
    branch: Branch,
    box: CellBox,
    sample: BoxSample | undefined,
    from: Cut,
    to: Cut,
    tiedPlanes: Plane[],
    keys: BoxKeys,
  ): Region {
    const isUndivided = !branch.split && branch.parts.length > 1;
    const split = isUndivided ? chooseSplit(branch, box, sample as BoxSample, this.shares).split : branch.split;
    return { branch, split, placed: { parts: branch.parts }, box, from, to, sample, tiedPlanes, keys };
  }

  private divide(region: InnerRegion, cut: Cut, plane: Plane): Region[] {
    const { split, from, to, tiedPlanes, keys } = region;
    assert(from.curveIndex <= cut.curveIndex && cut.curveIndex <= to.curveIndex, "a cut lies among its box's items");
    const boxes = sidesOfPlane(plane, region.box);
    const samples = region.branch.parts.length > 2 ? region.sample?.part(plane) : undefined;
    const tiedAbove = plane.ordinal > 0 ? [...tiedPlanes, plane] : tiedPlanes;
    const lower = this.regionOf(split.lower, boxes[0], samples?.[0], from, cut, tiedPlanes, keys);
    const upper = this.regionOf(split.upper, boxes[1], samples?.[1], cut, to, tiedAbove, keys);
    region.placed.split = { axis: plane.axis, plane, lower: lower.placed, upper: upper.placed };
    return [lower, upper];
  }
}

const isInner = (region: Region): region is InnerRegion => region.split !== undefined;

/** Numbers the regions' cells anew, each along the axis that it will be cut across. */
function renumber(regions: Region[]): BigUint64Array {
  const formulas = new BigUint64Array(4 * regions.length);
  let first = 0n;
  regions.forEach((region, index) => {
    region.keys = new BoxKeys(region.box, region.split?.axis ?? region.keys.axis, first);
    region.keys.writeFormula(formulas, index);
    first = region.keys.end;
  });
  return formulas;
}

/** How many of a cell's items lie in regions before this one, if any of them lie in it. */
function tiedBefore({ tiedPlanes }: Region, cell: number[]): number {
  return tiedPlanes.reduce((most, plane) => (isSameCell(plane.cell, cell) ? Math.max(most, plane.ordinal) : most), 0);
}

/** Completes, in one batch, the cuts of which only the curve index is known. */
function* withPrefixes(view: CurveView, cuts: (Cut | number)[]): Task<Cut[]> {
  const unknown = cuts.filter((cut) => typeof cut === 'number');
  const prefixes = yield* prefixesAt(view, unknown);
  let next = 0;
  return cuts.map((cut) => (typeof cut === 'number' ? { curveIndex: cut, prefix: prefixes[next++] } : cut));
}

/** Where the planes that were placed before fall among the present items. */
function* findPresentCuts(view: CurveView, regions: InnerRegion[], ties: Ties): Task<Cut[]> {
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

/** The cuts nearest to where `aim` wants the planes. */
function* chooseCuts(
  view: CurveView,
  regions: InnerRegion[],
  present: Cut[],
  aim: Aim,
  { shares, ties }: PlanePlacer,
): Task<Cut[]> {
  const aims = regions.map((region, index) => aim(region, present[index]));
  yield;
  const offsets = regions.flatMap(({ from, to, split }, index) => {
    const [aimed, load] = [aims[index], loadBetween(from, to)];
    if (aimed === 'stay' || load === 0) return [];
    const wanted = aimed === 'by shares' ? load * shares.fractionBelow(split) : aimed.wanted;
    return Number(from.prefix) + clamp(Math.floor(wanted), 0, load - 1);
  });
  const covering = yield* itemsCovering(view, offsets);
  const items = covering.map(({ curveIndex }) => curveIndex);
  const edges =
    ties === 'together'
      ? yield* edgesOfTies(view, items)
      : covering.map(({ curveIndex, start, end }) => edgesAt(curveIndex, curveIndex + 1, start, end));

  let next = 0;
  const cuts = regions.map((region, index) => {
    const { from, to, split } = region;
    const aimed = aims[index];
    if (aimed === 'stay') return present[index];
    if (to.prefix === from.prefix) {
      // Items that weigh nothing are divided by count.
      const curveIndex = from.curveIndex + Math.round((to.curveIndex - from.curveIndex) * shares.fractionBelow(split));
      return withNoPartEmpty(view, region, { curveIndex, prefix: from.prefix }, shares);
    }
    const [before, after] = edges[next++];
    const fits = (cut: Cut): boolean =>
      aimed !== 'by shares' && aimed.least <= loadBetween(from, cut) && loadBetween(from, cut) <= aimed.most;
    const isAfter =
      !fits(before) && (fits(after) || busierSide(region, after, shares) < busierSide(region, before, shares));
    // Only rounding of a vast prefix can lead to an item of another region.
    const outside = before.curveIndex < from.curveIndex ? from : after.curveIndex > to.curveIndex ? to : undefined;
    const cut = outside ?? (isAfter ? after : before);
    const curveIndex = withNoPartEmpty(view, region, cut, shares);
    return curveIndex === cut.curveIndex ? cut : curveIndex;
  });
  yield;
  return yield* withPrefixes(view, ties === 'together' ? yield* outsideTies(view, cuts) : cuts);
}

/** The load for each unit of share on a cut's busier side. */
function busierSide({ from, to, split }: InnerRegion, cut: Cut, shares: BranchShares): number {
  return Math.max(
    loadBetween(from, cut) / shares.of(split.lower.parts),
    loadBetween(cut, to) / shares.of(split.upper.parts),
  );
}

/** The curve index nearest to a cut at which no part goes without an item while another has two. */
function withNoPartEmpty(view: CurveView, region: InnerRegion, cut: Cut, shares: BranchShares): number {
  const { from, to, split } = region;
  const fillsLower = from.curveIndex + split.lower.parts.length;
  const fillsUpper = to.curveIndex - split.upper.parts.length;
  const nearest = clamp(cut.curveIndex, Math.min(fillsLower, fillsUpper), Math.max(fillsLower, fillsUpper));
  if (nearest === cut.curveIndex) return nearest;
  // A small part stays empty if an item might make it the busiest. Shares are relative to the largest.
  const heaviest = Number(view.heaviest);
  const receivers = nearest > cut.curveIndex ? split.lower : split.upper;
  const worst = Math.min(heaviest, loadBetween(from, to)) / shares.least(receivers.parts);
  const accepted = Math.max(heaviest, busierSide(region, cut, shares), Number(view.total) / shares.total);
  return worst <= accepted ? nearest : cut.curveIndex;
}

const edgesAt = (start: number, end: number, from: bigint, to: bigint): [Cut, Cut] => [
  { curveIndex: start, prefix: from },
  { curveIndex: end, prefix: to },
];

/** The cuts before and after the ties of some items. */
function* edgesOfTies(view: CurveView, items: number[]): Task<[Cut, Cut][]> {
  const ties = items.length > 0 ? yield* tiesAt(view, Float64Array.from(items).sort()) : [];
  const starts = ties.map(({ start }) => start);
  return items.map((item) => {
    const { start, end, from, to } = ties[lastAtMost(starts, item)];
    return edgesAt(start, end, from, to);
  });
}

/** Moves each cut that was placed by counting items to the nearer end of its tie. */
function* outsideTies(view: CurveView, cuts: (Cut | number)[]): Task<(Cut | number)[]> {
  const isInside = (cut: Cut | number): cut is number => typeof cut === 'number' && cut < view.count;
  const edges = yield* edgesOfTies(view, cuts.filter(isInside));
  let next = 0;
  return cuts.map((cut) => {
    if (!isInside(cut)) return cut;
    const [before, after] = edges[next++];
    return cut - before.curveIndex <= after.curveIndex - cut ? before : after;
  });
}

/** The planes at the cuts, apart from those that are `kept`. It adds the cells that they part to `partedCells`. */
function* planesAt(
  view: CurveView,
  regions: InnerRegion[],
  cuts: Cut[],
  kept: (Plane | undefined)[],
  partedCells: PlacedTree['partedCells'],
  { shares, frame }: PlanePlacer,
): Task<Plane[]> {
  const isAsked = (index: number, item: number): boolean =>
    kept[index]?.ordinal !== 0 && regions[index].from.curveIndex <= item && item < regions[index].to.curveIndex;
  const beside = cuts.map(({ curveIndex }) => [curveIndex - 1, curveIndex]);
  const asked = beside.flatMap((items, index) => items.filter((item) => isAsked(index, item)));
  const runs = asked.length > 0 ? yield* wait(view.keysAt(Float64Array.from(asked))) : undefined;
  let next = 0;
  return regions.map((region, index) => {
    // The cell of the item on each side, and the ordinals there of the cut and of the end of the region's items.
    const [below, above] = beside[index].map((item) => {
      if (!runs || !isAsked(index, item)) return undefined;
      const at = next++;
      const cell = region.keys.cellOf(runs.keys[at]);
      // Regions that share a view's keys can share a run, of which this region has only some items.
      const firstOfCell = Math.max(runs.runStarts[at], region.from.curveIndex) - tiedBefore(region, cell);
      const end = Math.min(runs.runEnds[at], region.to.curveIndex) - firstOfCell;
      return { cell, ordinal: cuts[index].curveIndex - firstOfCell, end };
    });
    if (below && above && isSameCell(below.cell, above.cell)) {
      const { first, end } = partedCells.get(below.cell.join()) ?? { first: Infinity, end: 0 };
      partedCells.set(below.cell.join(), { first: Math.min(first, below.ordinal), end: Math.max(end, below.end) });
    }
    if (kept[index]) return kept[index];

    const { box, split } = region;
    const { axis } = split;
    const [low, end] = [box.low[axis], box.high[axis] + 1];
    if (!below && !above) {
      const layer = low + Math.round((end - low) * shares.fractionBelow(split));
      return planeBefore(axis, isInGrid(frame.dimensions, layer) ? layer : layer - 1);
    }
    // A side with no items still gets the space up to the box's face.
    const [from, to] = [below?.cell ?? box.low.with(axis, low - 1), above?.cell ?? box.low.with(axis, end)];
    const between = planeBetween(axis, from, to);
    const partsCell = isSameCell(from, to) || !isInGrid(frame.dimensions, between.cell[axis]);
    return below && partsCell ? { axis, cell: below.cell, ordinal: below.ordinal } : between;
  });
}
