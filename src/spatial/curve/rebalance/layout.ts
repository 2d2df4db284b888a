// A *layout* says who owns which curve indices. It is the form in which the steps hand their results on.
import type { CurveView } from '../../../core/backend.js';
import type { Ranges } from '../../../core/ranges.js';
import { type Task, wait } from '../../../core/task.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import type { KeyRanges } from '../../../space/plan.js';
import { prefixesAt } from '../../view/look-ups.js';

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
