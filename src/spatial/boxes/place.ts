// Places a tree's planes among the items, a level at a time. For all the boxes of a level at once:
//
// 1. Find where each plane is now, ask where it is to go, and take the nearest edge of an item: its *cut*.
// 2. Turn each cut into a plane, midway between the items on its two sides.
// 3. Divide each box, and where a side has no axis yet, choose one on the sample.
//
// So a level costs a few passes over the items, on any backend or group. A box's items are always just those that the
// planes above it send there.

import type { BoxedItems } from '../../core/boxed-items.js';
import { assert } from '../../core/errors.js';
import type { LoadSummary } from '../../core/loads.js';
import { emptyCuts, type Ranges } from '../../core/ranges.js';
import { each, filtered, mapped, type Task, wait } from '../../core/task.js';
import type { Frame, PlanPart, PlanPlanes, Ties } from '../../core/types.js';
import type { CheckedItems, LoadedItems } from '../../core/view.js';
import { cellOfKey } from '../../space/box-keys.js';
import type { CellBox } from '../../space/box-tree.js';
import { cellsAround, isInGrid, type Plane, planeBefore, planeBetween, sidesOfPlane } from '../../space/planes.js';
import { arrange, loadScaleOf } from '../view/arrange.js';
import { tiedView } from '../view/ties.js';
import { chooseSplit } from './choose.js';
import { type Aim, type Cut, CutFinder, type FoundCut, type InnerRegion, loadBetween, tiedBefore } from './cuts.js';
import { drawSample } from './draw.js';
import { foundToFit, spanDivider } from './fit.js';
import { type BoxSample, type SampledItems, withSample } from './sample.js';
import { TreeSearch } from './search.js';
import { BranchShares } from './shares.js';
import { StopCutFinder } from './stop-cuts.js';
import { Stops } from './stops.js';
import { type BoxSplit, type Branch, isDivided } from './tree.js';

/** In a level with more regions than this, each has a small part of the sample to price. */
const REGIONS_A_PAUSE = 32;

/** A branch with its box and its items. */
interface Region extends Omit<InnerRegion, 'split'> {
  /** Undefined in a leaf. */
  split: BoxSplit | undefined;
  /** Receives the branch with its planes placed. */
  placed: Branch;
  sample: BoxSample | undefined;
}

/** A tree with every plane placed. */
export interface PlacedTree {
  root: Branch;
  /** The items, with a box for each leaf. They can be assigned until the next tree is placed. */
  boxed: BoxedItems;
  /** These three count items that all weigh nothing as 1 each. There is one range a leaf, and one load a part. */
  weighed: LoadSummary;
  leaves: Ranges;
  loads: Float64Array;
  /** For each cell whose items are parted: the ordinals of those after the first part's. */
  partedCells: Map<string, { first: number; end: number }>;
}

/** Places fresh trees of some parts among the same items, one after another. A `PlaneMover` takes any tree. */
export class PlanePlacer {
  readonly loadScale: number | null;
  /** It holds every item's cell. */
  readonly box: CellBox;
  readonly shares: BranchShares;
  /** Under `planes`. */
  readonly stops: Stops | undefined;
  /** Under `ties: 'together'`, the load of the heaviest tie, once a tree has been placed. */
  heaviestTie: bigint | undefined;
  private drawn: SampledItems | undefined;
  private searcher: TreeSearch | undefined;
  protected latest: BoxedItems | undefined;

  constructor(
    readonly loaded: LoadedItems,
    private readonly items: CheckedItems,
    readonly frame: Frame,
    readonly parts: PlanPart[],
    readonly ties: Ties,
    planes?: PlanPlanes,
  ) {
    const boxes = [loaded.survey.extent, items.positions && items.bounds].flatMap((box) => box ?? []);
    if (planes?.min && planes.max) boxes.push({ min: planes.min, max: planes.max });
    this.loadScale = loadScaleOf(items, loaded.survey);
    this.box = cellsAround(frame, boxes);
    this.shares = new BranchShares(parts);
    this.stops = planes && new Stops(planes, frame, loaded.survey.extent, this.box, parts.length);
  }

  *sample(): Task<SampledItems> {
    this.drawn ??= yield* drawSample(this.loaded, this.frame, this.parts.length);
    return this.drawn;
  }

  *search(stops: Stops): Task<TreeSearch> {
    this.searcher ??= yield* TreeSearch.open(this.loaded, this.frame, stops, this.shares);
    return this.searcher;
  }

  /** By default, planes that have a place keep it, and new ones divide by shares. */
  *place(root: Branch, aim: Aim = ({ split }) => (split.plane ? 'stay' : 'by shares')): Task<PlacedTree> {
    if (this.stops) return yield* this.placeLevels(yield* this.fit(this.stops, root), aim, undefined);
    if (isDivided(root)) return yield* this.placeLevels(root, aim, undefined);
    return yield* withSample(yield* this.sample(), (sample) => this.placeLevels(root, aim, sample));
  }

  /** A tree whose planes fit at the stops. One that is already divided came from the search, and so it does. */
  protected *fit(stops: Stops, root: Branch): Task<Branch> {
    return root.split ? root : foundToFit(yield* spanDivider(stops, this.shares)(root.parts, stops.whole));
  }

  /** For planes that may lie anywhere. */
  protected freeFinder(boxed: BoxedItems): CutFinder {
    return new CutFinder(boxed, this.frame.dimensions, this.shares, this.ties);
  }

  private *placeLevels(root: Branch, aim: Aim, sample: BoxSample | undefined): Task<PlacedTree> {
    const { loaded, frame, ties, shares, stops } = this;
    if (ties === 'together' && this.heaviestTie === undefined) {
      const { weighed } = yield* arrange(loaded, this.items, frame);
      this.heaviestTie = (yield* tiedView(weighed, root.parts.length)).heaviest;
    }
    const start = { curveIndex: 0, prefix: 0n };
    yield;
    const top = this.regionOf(root, this.box, sample, start, start, []);
    const boxed = yield* wait(loaded.openBoxes(frame, this.loadScale, axisOf(top)));
    const finder = stops ? new StopCutFinder(boxed, frame.dimensions, shares, stops) : this.freeFinder(boxed);
    top.to = { curveIndex: boxed.count, prefix: finder.weighed.total };
    const partedCells: PlacedTree['partedCells'] = new Map();

    let regions = [top];
    for (let inner = yield* innerOf(regions); inner.length > 0; inner = yield* innerOf(regions)) {
      // 1. Cut.
      const present = yield* finder.present(inner);
      const cuts = yield* finder.choose(inner, present, aim);
      const next: Region[] = [];
      const pivots: (FoundCut['pivot'] | undefined)[] = [];
      let at = 0;
      for (const region of regions) {
        if (region.index % REGIONS_A_PAUSE === 0 || regions.length < REGIONS_A_PAUSE) yield;
        pivots.push(isInner(region) ? cuts[at].pivot : undefined);
        if (!isInner(region)) {
          next.push(region);
          continue;
        }
        // 2. Find the plane. One whose cut has not moved stays, if it can.
        const beside = this.besideCut(region, cuts[at]);
        if (beside.tie) noteParted(partedCells, beside.tie);
        const isKept = cuts[at].curveIndex === present[at].curveIndex && finder.canKeep(region);
        const plane = cuts[at].plane ?? (isKept ? (region.split.plane as Plane) : this.planeAt(region, beside));
        // 3. Divide.
        this.divide(region, cuts[at++], plane, next);
      }
      regions = next;
      yield* each(regions, (region, index) => {
        region.index = index;
      });
      yield* wait(boxed.divide(pivots, yield* mapped(regions, axisOf)));
    }

    const leaves = { ...emptyCuts(regions.length), owners: new Int32Array(root.parts) };
    const loads = new Float64Array(regions.length);
    yield* each(regions, ({ branch, from, to }, leaf) => {
      leaves.bounds[leaf + 1] = to.curveIndex;
      leaves.prefixes[leaf + 1] = to.prefix;
      loads[branch.parts[0]] = loadBetween(from, to);
    });
    this.latest = boxed;
    return { root: top.placed, boxed, weighed: finder.weighed, leaves, loads, partedCells };
  }

  /** The same tree with items that can be assigned. It is placed again if this has placed another since. */
  *revisit(placed: PlacedTree): Task<PlacedTree> {
    return placed.boxed === (this.latest ?? placed.boxed) ? placed : yield* this.place(placed.root);
  }

  private regionOf(
    branch: Branch,
    box: CellBox,
    sample: BoxSample | undefined,
    from: Cut,
    to: Cut,
    tiedPlanes: Plane[],
  ): Region {
    const isUndivided = !branch.split && branch.parts.length > 1;
    const choice = isUndivided ? chooseSplit(branch, box, sample as BoxSample, this.shares) : undefined;
    const split = choice?.split ?? branch.split;
    const bracket = choice?.bracket;
    return { index: 0, branch, split, bracket, placed: { parts: branch.parts }, box, from, to, sample, tiedPlanes };
  }

  private besideCut(region: InnerRegion, { curveIndex, selected }: FoundCut): Beside {
    if (!selected) return {};
    const cellOf = (key: bigint | undefined): number[] | undefined =>
      key === undefined ? undefined : cellOfKey(key, region.split.axis, this.frame.dimensions);
    const cell = cellOf(selected.key) as number[];
    const { before, through } = selected.tie;
    const inTie = curveIndex - region.from.curveIndex - before.count;
    const size = through.count - before.count;
    if (inTie === 0) return { below: cellOf(selected.previousKey), above: cell };
    const earlier = tiedBefore(region, cell);
    const ordinal = earlier + inTie;
    if (inTie === size) return { below: cell, above: cellOf(selected.nextKey), ordinal };
    return { below: cell, above: cell, ordinal, tie: { cell, first: ordinal, end: earlier + size } };
  }

  private planeAt({ box, split }: InnerRegion, { below, above, ordinal, tie }: Beside): Plane {
    const { axis } = split;
    const { dimensions } = this.frame;
    const low = box.low[axis];
    const end = box.high[axis] + 1;
    if (!below && !above) {
      const layer = low + Math.round((end - low) * this.shares.fractionBelow(split));
      return planeBefore(axis, isInGrid(dimensions, layer) ? layer : layer - 1);
    }
    // A side with no items still gets the space up to the box's face.
    const between = planeBetween(axis, below ?? box.low.with(axis, low - 1), above ?? box.low.with(axis, end));
    const partsCell = tie || !isInGrid(dimensions, between.cell[axis]);
    return below && ordinal && partsCell ? { axis, cell: below, ordinal } : between;
  }

  private divide(region: Region & InnerRegion, { curveIndex, prefix }: Cut, plane: Plane, next: Region[]): void {
    const { split, from, to, tiedPlanes } = region;
    // Regions last until the whole tree is placed, so they keep nothing else of a found cut.
    const cut = { curveIndex, prefix };
    assert(from.curveIndex <= curveIndex && curveIndex <= to.curveIndex, "a cut lies among its box's items");
    const boxes = sidesOfPlane(plane, region.box);
    const samples = region.branch.parts.length > 2 ? region.sample?.part(plane) : undefined;
    const tiedAbove = plane.ordinal > 0 ? [...tiedPlanes, plane] : tiedPlanes;
    const lower = this.regionOf(split.lower, boxes[0], samples?.[0], from, cut, tiedPlanes);
    const upper = this.regionOf(split.upper, boxes[1], samples?.[1], cut, to, tiedAbove);
    region.placed.split = { axis: plane.axis, plane, lower: lower.placed, upper: upper.placed };
    next.push(lower, upper);
  }
}

const isInner = (region: Region): region is Region & InnerRegion => region.split !== undefined;
const innerOf = (regions: Region[]) => filtered(regions, isInner) as Task<(Region & InnerRegion)[]>;
const axisOf = ({ split }: Region): number => split?.axis ?? 0;

/** The cells of the items on a cut's two sides, where it has any. */
interface Beside {
  below?: number[];
  above?: number[];
  /** The cut's ordinal in the cell below. It is known at least where the cut parts that cell, or has no item above. */
  ordinal?: number;
  /** If it parts a cell: the ordinals there of the region's items above it. */
  tie?: { cell: number[]; first: number; end: number };
}

function noteParted(partedCells: PlacedTree['partedCells'], { cell, first, end }: NonNullable<Beside['tie']>): void {
  const known = partedCells.get(cell.join()) ?? { first, end };
  partedCells.set(cell.join(), { first: Math.min(known.first, first), end: Math.max(known.end, end) });
}
