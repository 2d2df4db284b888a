// Finds cuts in a tree that has planes already. They tell where the items are, which saves questions: in a group, rounds.
import type { BoxedItems, Prospect, Selection, Tally } from '../../../core/boxed-items.js';
import { each, mapped, type Task, wait } from '../../../core/task.js';
import type { Dimensions, Ties } from '../../../core/types.js';
import { keyOfCell } from '../../../space/box-keys.js';
import type { CellBox } from '../../../space/box-tree.js';
import type { Plane } from '../../../space/planes.js';
import {
  type Aim,
  afterAll,
  CutFinder,
  collected,
  countIn,
  type FoundCut,
  type InnerRegion,
  tiedBefore,
} from '../cuts.js';
import type { PlacedTree } from '../place.js';
import type { BranchShares } from '../shares.js';
import { type Branch, foldTree, PARTS_BETWEEN_PAUSES } from '../tree.js';

/** What is known of a tree before it is placed. */
export interface Foresight {
  /** Undefined if every plane that has a place stays. */
  aim: Aim | undefined;
  /** The items below a branch's plane, for as long as the planes above it stay. */
  known: Map<Branch, Tally>;
  /** Where nearly all the items are, however far a few of them stretch the boxes. */
  bulk: CellBox;
}

/** @param last a tree that was placed among the same items, in the same frame */
export function* foresee(root: Branch, aim: Aim | undefined, last: PlacedTree | undefined): Task<Foresight> {
  return { aim, known: last ? yield* knownBelow(root, last) : new Map(), bulk: yield* bulkOf(root) };
}

/** Three times the range of the planes, on each axis that has two. */
function* bulkOf(root: Branch): Task<CellBox> {
  const [low, high] = [Infinity, -Infinity].map((none) => [none, none, none]);
  yield* foldTree<void>(
    root,
    () => {},
    (_lower, _upper, { axis, plane }) => {
      if (!plane) return;
      low[axis] = Math.min(low[axis], plane.cell[axis]);
      high[axis] = Math.max(high[axis], plane.cell[axis]);
    },
  );
  return {
    low: low.map((least, axis) => (least < high[axis] ? 2 * least - high[axis] : -Infinity)),
    high: high.map((most, axis) => (low[axis] < most ? 2 * most - low[axis] : Infinity)),
  };
}

/** The items below each plane of a tree whose box, as well as itself, is the same as in one that was placed. */
function* knownBelow(root: Branch, { root: placed, leaves }: PlacedTree): Task<Map<Branch, Tally>> {
  const known = new Map<Branch, Tally>();
  const pending: [Branch, Branch, number][] = [[root, placed, 0]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [branch, { split: before }, first] = next;
    const { split } = branch;
    // Where a plane within a tie falls depends on what is done with ties.
    if (!split || !before || split.plane !== before.plane || split.plane?.ordinal !== 0) continue;
    const middle = first + before.lower.parts.length;
    const count = leaves.bounds[middle] - leaves.bounds[first];
    known.set(branch, { count, load: leaves.prefixes[middle] - leaves.prefixes[first] });
    pending.push([split.lower, before.lower, first], [split.upper, before.upper, middle]);
    if (known.size % PARTS_BETWEEN_PAUSES === 0) yield;
  }
  return known;
}

export class PresentCutFinder extends CutFinder {
  constructor(
    items: BoxedItems,
    dimensions: Dimensions,
    shares: BranchShares,
    ties: Ties,
    private readonly foresight: Foresight,
  ) {
    super(items, dimensions, shares, ties);
  }

  /** Where the planes that were placed before fall among the present items. The others are after them all. */
  override *present(regions: InnerRegion[]): Task<FoundCut[]> {
    const { items, dimensions, ties } = this;
    const { known, aim } = this.foresight;
    const rulers = yield* collected(regions, (region) => {
      const { axis, plane } = region.split;
      if (!plane || countIn(region) === 0 || known.has(region.branch)) return undefined;
      return { box: region.index, first: keyOfCell(plane.cell, axis, dimensions), shift: 0 };
    });
    const isHinted = items.isSharded && aim && rulers.length > 0;
    const prospects = isHinted ? yield* collected(regions, (region) => this.prospectIn(region, aim)) : [];
    // The two marks are before and after the plane's cell.
    const tallies = rulers.length > 0 ? yield* wait(items.tally(rulers, 2, prospects)) : [];
    let next = 0;
    const cuts = yield* mapped(regions, (region) => {
      const { axis, plane } = region.split;
      const below = countIn(region) > 0 && known.get(region.branch);
      if (plane && below)
        return this.cutAfter(region, below, { key: keyOfCell(plane.cell, axis, dimensions), item: 0 });
      if (rulers[next]?.box !== region.index) return afterAll(region);
      const key = rulers[next].first;
      const [before, after] = [0, 1].map((mark) => {
        const tally = { count: Number(tallies[4 * next + 2 * mark]), load: tallies[4 * next + 2 * mark + 1] };
        return this.cutAfter(region, tally, { key: key + BigInt(mark), item: 0 });
      });
      next++;
      const { cell, ordinal } = plane as Plane;
      // A tie that is to be whole goes where its first item is.
      const tiedBelow = ties === 'together' && ordinal > 0 ? Infinity : ordinal - tiedBefore(region, cell);
      if (tiedBelow <= 0) return before;
      return before.curveIndex + tiedBelow < after.curveIndex ? before.curveIndex + tiedBelow : after;
    });
    return yield* this.complete(regions, cuts);
  }

  override *choose(regions: InnerRegion[], present: FoundCut[], aim: Aim): Task<FoundCut[]> {
    const cuts = yield* super.choose(regions, present, aim);
    const { known } = this.foresight;
    // The boxes under a plane that moves have other items.
    yield* each(regions, ({ branch, split }, at) => {
      if (known.has(branch) && cuts[at].curveIndex === present[at].curveIndex) return;
      known.delete(split.lower);
      known.delete(split.upper);
    });
    return cuts;
  }

  protected override selectionIn(region: InnerRegion, by: keyof Tally, goal: bigint): Selection {
    const selection = super.selectionIn(region, by, goal);
    if (!this.items.isSharded) return selection;
    const { box, split } = region;
    const { bulk } = this.foresight;
    const low = box.low.map((cell, axis) => (bulk.low[axis] < box.high[axis] ? Math.max(cell, bulk.low[axis]) : cell));
    const high = box.high.map((cell, axis) =>
      bulk.high[axis] > box.low[axis] ? Math.min(cell, bulk.high[axis]) : cell,
    );
    const [first, last] = [low, high].map((cell) => keyOfCell(cell.with(split.axis, 0), split.axis, this.dimensions));
    return { ...selection, bracket: selection.bracket ?? [low[split.axis], high[split.axis]], inLayer: [first, last] };
  }

  /** If the plane may move, as it would if it were after all the items. */
  private prospectIn(region: InnerRegion, aim: Aim): Prospect | undefined {
    if (countIn(region) === 0 || aim(region, region.to) === 'stay') return undefined;
    const prospect = this.selectionIn(region, 'count', 0n);
    const { axis, plane } = region.split;
    if (!plane || !prospect.bracket) return prospect;
    // It seldom goes further than the nearer face is.
    const layer = plane.cell[axis];
    const reach = Math.min(layer - prospect.bracket[0], prospect.bracket[1] - layer);
    return reach > 0 ? { ...prospect, bracket: [layer - reach, layer + reach] } : prospect;
  }
}
