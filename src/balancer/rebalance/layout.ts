// Who owns which curve indices, and the few exact questions that rebalancing asks a view.
import type { CoveringItem, CurveView } from '../../core/backend.js';
import type { Ranges } from '../../core/ranges.js';
import { type Task, wait } from '../../core/task.js';
import type { KeyRanges } from '../../space/plan.js';
import { PrefixIndex } from '../prefix-index.js';

/** The owner of what a part that left still holds. */
export const DEPARTED = -1;

/** Where an owner's stretch of the curve begins. */
export interface Start {
  curveIndex: number;
  prefix: bigint;
  owner: number;
}

/** The one form that every step works on: no range is empty, and neighbours have different owners. */
export function toLayout(starts: Iterable<Start>, view: CurveView): Ranges {
  const kept: Start[] = [];
  for (const start of starts) {
    if (start.curveIndex >= view.count) break;
    while (kept.length > 0 && kept[kept.length - 1].curveIndex >= start.curveIndex) kept.pop();
    if (kept.at(-1)?.owner !== start.owner) kept.push(start);
  }
  const layout = {
    bounds: new Float64Array(kept.length + 1),
    prefixes: new BigUint64Array(kept.length + 1),
    owners: new Int32Array(kept.length),
  };
  kept.forEach(({ curveIndex, prefix, owner }, range) => {
    layout.bounds[range] = curveIndex;
    layout.prefixes[range] = prefix;
    layout.owners[range] = owner;
  });
  layout.bounds[kept.length] = view.count;
  layout.prefixes[kept.length] = view.total;
  return layout;
}

/** Looks up single points, in as few outlines as the view's budget allows. `read` says whether it found its point. */
function* lookUp(
  view: CurveView,
  kind: 'loads' | 'curveIndices',
  points: ArrayLike<number>,
  read: (index: PrefixIndex, at: number) => boolean,
): Task<void> {
  const index = new PrefixIndex(view);
  const readFrom = (at: number): number => {
    while (at < points.length && read(index, at)) at++;
    return at;
  };
  for (let at = readFrom(0); at < points.length; ) {
    const end = Math.min(points.length, at + Math.ceil(view.outlineBudget / 2));
    yield* index.fetch({ loads: [], curveIndices: [], [kind]: toIntervals(points, at, end, kind === 'curveIndices') });
    at = readFrom(at);
    if (at < end) throw new Error(`an outline lacks ${points[at]}, one of the ${kind} that it was asked for`);
  }
}

/** A closed interval for each point, or if they are `joined`, for each run of consecutive ones. */
function toIntervals(points: ArrayLike<number>, first: number, end: number, joined: boolean): Float64Array {
  const intervals = new Float64Array(2 * (end - first));
  let size = 0;
  for (let at = first; at < end; at++) {
    if (joined && at > first && points[at] === points[at - 1] + 1) size--;
    else intervals[size++] = points[at];
    intervals[size++] = points[at];
  }
  return intervals.subarray(0, size);
}

export function* prefixesAt(view: CurveView, curveIndices: ArrayLike<number>): Task<BigUint64Array> {
  const prefixes = new BigUint64Array(curveIndices.length);
  yield* lookUp(view, 'curveIndices', curveIndices, (index, at) => {
    const prefix = index.prefixAt(curveIndices[at]);
    if (prefix !== undefined) prefixes[at] = prefix;
    return prefix !== undefined;
  });
  return prefixes;
}

/** @param offsets whole numbers; one that rounding took up to the total load gives the last item that has any */
export function* itemsCovering(view: CurveView, offsets: ArrayLike<number>): Task<CoveringItem[]> {
  const items: CoveringItem[] = [];
  yield* lookUp(view, 'loads', offsets, (index, at) => {
    const offset = offsets[at];
    const item = index.itemCovering(offset < view.total ? BigInt(offset) : view.total - 1n);
    if (item) items.push(item);
    return item !== undefined;
  });
  return items;
}

export type RangeStarts = Omit<KeyRanges, 'owners'>;

/** The curve index at which each of a plan's ranges starts among the view's items. */
export function* placeRanges(view: CurveView, { keys, ordinals }: RangeStarts): Task<Float64Array> {
  const { runStarts, runEnds } = yield* wait(view.findKeys(keys));
  return runStarts.map((start, range) => Math.min(start + ordinals[range], runEnds[range]));
}

/** The layout whose ranges start at these curve indices. */
export function* layoutAt(view: CurveView, curveIndices: ArrayLike<number>, owners: ArrayLike<number>): Task<Ranges> {
  const prefixes = yield* prefixesAt(view, curveIndices);
  return toLayout(
    Array.from(prefixes, (prefix, range) => ({ curveIndex: curveIndices[range], prefix, owner: owners[range] })),
    view,
  );
}

/** Calls `visit` with each stretch on which two layouts of the same items both keep one owner. */
export function forEachOverlap(a: Ranges, b: Ranges, visit: (inA: number, inB: number, load: bigint) => void): void {
  let done = 0n;
  for (let [i, j] = [0, 0]; i < a.owners.length; ) {
    const order = a.bounds[i + 1] - b.bounds[j + 1];
    const end = order < 0 ? a.prefixes[i + 1] : b.prefixes[j + 1];
    visit(a.owners[i], b.owners[j], end - done);
    done = end;
    if (order <= 0) i++;
    if (order >= 0) j++;
  }
}

/** The load that `maxMoved` caps: all that changes owner, unless its part has departed. */
export function movedLoad(from: Ranges, to: Ranges): number {
  let moved = 0n;
  forEachOverlap(from, to, (before, after, load) => {
    if (before !== after && before !== DEPARTED) moved += load;
  });
  return Number(moved);
}

export function loadsOf({ prefixes, owners }: Ranges, partCount: number): Float64Array {
  const loads = new BigUint64Array(partCount);
  owners.forEach((owner, range) => {
    if (owner !== DEPARTED) loads[owner] += prefixes[range + 1] - prefixes[range];
  });
  return new Float64Array(partCount).map((_, part) => Number(loads[part]));
}
