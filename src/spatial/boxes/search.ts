// Searches for a tree at the stops that is within a level. Planes that each divide their own box as evenly as they can
// do not make the most even tree, since each misses by up to half a layer, and the misses add up.
//
// It is a depth-first search for a guillotine cut, on a summed-area table of the loads. The table has a row between each
// two *marks*, which are all the stops if there are few enough. It is exact if it has every item and every stop, and
// otherwise an estimate, so the caller measures what it finds.
import { clamp } from '../../core/clamp.js';
import { spreadIndices } from '../../core/sample.js';
import { firstWhere, lastAtMost } from '../../core/search.js';
import { isPauseDue, type Task, wait } from '../../core/task.js';
import type { Frame } from '../../core/types.js';
import type { LoadedItems } from '../../core/view.js';
import { pointCellFinder } from '../../space/cells.js';
import { planeBefore } from '../../space/planes.js';
import { type Way, waysToDivide } from './fit.js';
import type { BranchShares } from './shares.js';
import { type Span, type Stops, sidesAt } from './stops.js';
import { type Branch, join, PARTS_BETWEEN_PAUSES } from './tree.js';
import * as TUNING from './tuning.js';

/** Sums of the same loads in another order differ by less than this share. */
const ROUNDING = 1e-9;

/** An axis's faces, and at most `most` stops between them: all, or else some that lie midway between the items. */
function marksOf(stops: Stops, axis: number, layers: Int32Array, most: number): number[] {
  const [low, high] = [stops.whole.low[axis], stops.whole.high[axis]];
  if (high - low <= most) return Array.from({ length: high - low + 1 }, (_, at) => low + at);
  const distinct = layers.toSorted().filter((layer, at, all) => layer !== all[at - 1]);
  const marks = [low];
  for (let at = 1, count = Math.min(most, distinct.length); at < count; at++) {
    const next = Math.floor((at * distinct.length) / count);
    const stop = Math.ceil((stops.stopOf(axis, distinct[next - 1]) + stops.stopOf(axis, distinct[next])) / 2);
    if (stop > marks[marks.length - 1] && stop < high) marks.push(stop);
  }
  return [...marks, high];
}

/** Here a `Span` is one of indices into the marks. */
export class TreeSearch {
  private constructor(
    private readonly stops: Stops,
    private readonly shares: BranchShares,
    private readonly marks: number[][],
    /** For each corner: the load before it on all axes. */
    private readonly sums: Float64Array,
    private readonly strides: number[],
  ) {}

  /** It needs an item. */
  static *open(loaded: LoadedItems, frame: Frame, stops: Stops, shares: BranchShares): Task<TreeSearch> {
    const { count } = loaded.survey;
    const { positions, loads } = yield* wait(loaded.sample(spreadIndices(count, Math.min(count, TUNING.mostTabled))));
    const [findCell, point] = [pointCellFinder(frame), new Float64Array(3)];
    const marks = [0, 1, 2].map(() => [0, 0]);
    const [strides, corners] = [[0, 0, 0], new Int32Array(loads.length)];
    let size = 1;
    for (const axis of stops.axes) {
      const layers = corners.map((_, item) => {
        point[axis] = positions[item * frame.dimensions + axis];
        return findCell(axis, point);
      });
      marks[axis] = marksOf(stops, axis, layers, TUNING.mostMarks[stops.axes.length - 1]);
      const starts = marks[axis].slice(0, -1).map((stop) => stops.layerOf(axis, stop));
      for (let item = 0; item < layers.length; item++) corners[item] += size * (lastAtMost(starts, layers[item]) + 1);
      strides[axis] = size;
      size *= marks[axis].length;
      yield;
    }
    // Loads are divided by the largest, so that their sums stay finite.
    const largest = loads.reduce((most, load) => Math.max(most, load), 0);
    const sums = new Float64Array(size);
    for (let item = 0; item < loads.length; item++) sums[corners[item]] += largest > 0 ? loads[item] / largest : 1;
    for (const axis of stops.axes) {
      const [stride, run] = [strides[axis], strides[axis] * marks[axis].length];
      for (let at = 0; at < size; at++) if (at % run >= stride) sums[at] += sums[at - stride];
    }
    return new TreeSearch(stops, shares, marks, sums, strides);
  }

  /** A function for the load between a span's faces on the other axes that is before a mark on this one. */
  private loadBefore({ low, high }: Span, axis: number): (mark: number) => number {
    const { sums, strides } = this;
    // An axis that may not be cut has a stride of 0, and nothing to take away.
    const [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
    const [stride, top] = [strides[axis], high[u] * strides[u] + high[v] * strides[v]];
    const [acrossU, acrossV] = [(high[u] - low[u]) * strides[u], (high[v] - low[v]) * strides[v]];
    const inRow = (corner: number): number => sums[corner] - (strides[u] && sums[corner - acrossU]);
    return (mark) => inRow(top + mark * stride) - (strides[v] && inRow(top + mark * stride - acrossV));
  }

  /** A tree of the same parts within the level, if one is found soon. It keeps what it can of this one. */
  *within(root: Branch, level: number): Task<{ root: Branch; level: number } | undefined> {
    type Found = { root: Branch; level: number } | undefined;
    const { stops, shares, marks, sums, strides } = this;
    const perShare = sums[sums.length - 1] / shares.total;
    const loadUpTo = (span: Span, axis: number): ((mark: number) => number) => {
      const before = this.loadBefore(span, axis);
      const start = before(span.low[axis]);
      return (mark) => (before(mark) - start) / perShare;
    };
    const cornerOf = ([x, y, z]: number[]): number => x * strides[0] + y * strides[1] + z * strides[2];
    const known = new Map<string, Found>();
    let triesLeft = TUNING.triesAPart * (root.parts.length + TUNING.triesAPart);

    function* along(way: Way, span: Span, nearest: number | undefined): Task<Found> {
      const { axis } = way;
      const [start, end, below] = [span.low[axis], span.high[axis] + 1, loadUpTo(span, axis)];
      const capOf = ({ parts }: Branch): number => shares.of(parts) * level * (1 + ROUNDING);
      const [least, most] = [below(end - 1) - capOf(way.upper), capOf(way.lower)];
      let first = firstWhere(start, end, (mark) => marks[axis][mark] >= way.least && below(mark) >= least);
      let last = firstWhere(first, end, (mark) => marks[axis][mark] > way.most || below(mark) > most) - 1;
      // A side that cannot be divided would not do better with more load, so the marks are bisected.
      for (let mark = nearest ?? (first + last) >> 1; first <= last; mark = (first + last) >> 1) {
        mark = clamp(mark, first, last);
        const sides = sidesAt(span, axis, mark);
        const lower = yield* divide(way.lower, sides[0]);
        const upper = lower && (yield* divide(way.upper, sides[1]));
        if (lower && upper) {
          const plane = planeBefore(axis, stops.layerOf(axis, marks[axis][mark]));
          return { root: join(axis, plane, lower.root, upper.root), level: Math.max(lower.level, upper.level) };
        }
        if (lower) first = mark + 1;
        else last = mark - 1;
      }
      return undefined;
    }

    function* divide(branch: Branch, span: Span): Task<Found> {
      const { parts, split } = branch;
      const [any] = stops.axes;
      if (parts.length === 1) return { root: branch, level: loadUpTo(span, any)(span.high[any]) / shares.of(parts) };
      const key = `${parts[0]} ${parts.length} ${cornerOf(span.low)} ${cornerOf(span.high)}`;
      if (known.has(key) || (triesLeft < 0 && !split)) return known.get(key);
      const [low, high] = [span.low, span.high].map((corner) => corner.map((mark, axis) => marks[axis][mark]));
      let found: Found;
      if (split?.plane) {
        const { axis, plane } = split;
        const way = { ...split, least: low[axis] + stops.widths[axis], most: high[axis] - stops.widths[axis] };
        found = yield* along(way, span, lastAtMost(marks[axis], stops.nearestStop(axis, plane.cell[axis])));
      }
      // Slabs are the same whichever plane comes first.
      for (const way of waysToDivide(
        stops,
        shares,
        parts,
        { low, high },
        stops.axes.length > 1 ? TUNING.waysAnAxis : 1,
      )) {
        if (found || way.isSliver || triesLeft-- < 0) break;
        if (parts.length > PARTS_BETWEEN_PAUSES || isPauseDue(triesLeft)) yield;
        found = yield* along(way, span, undefined);
      }
      known.set(key, found);
      return found;
    }

    return yield* divide(root, { low: [0, 0, 0], high: marks.map(({ length }) => length - 1) });
  }

  /**
   * The most even tree that is found under a level, by bisection. A search that fails uses all its tries, and often all
   * would fail. So the first is for the least gain, and the others follow only if it succeeds.
   */
  *under(parts: number[], level: number): Task<Branch | undefined> {
    let best: Branch | undefined;
    for (let [low, high] = [1, level]; high > low * (1 + TUNING.searchPrecision); ) {
      const middle = best ? Math.sqrt(low) * Math.sqrt(high) : high / (1 + TUNING.searchPrecision / 2);
      const found = yield* this.within({ parts }, middle);
      if (found) [best, high] = [found.root, Math.min(middle, found.level)];
      else low = middle;
    }
    return best;
  }
}
