// The two exact questions that strategies ask about loads, in batches.

import { assert } from '../../core/errors.js';
import { isPauseDue, type Task } from '../../core/task.js';
import type { CoveringItem, CurveView } from '../../core/view.js';

/** Looks up single points, in as few fetches as the view's budget allows. `read` says whether it found its point. */
function* lookUp(
  view: CurveView,
  kind: 'loads' | 'curveIndices',
  points: ArrayLike<number>,
  read: (at: number) => boolean,
): Task<void> {
  function* readFrom(at: number): Task<number> {
    for (; at < points.length && read(at); at++) if (isPauseDue(at)) yield;
    return at;
  }
  for (let at = yield* readFrom(0); at < points.length; ) {
    const end = Math.min(points.length, at + Math.ceil(view.fetchBudget / 2));
    yield view.fetchPrefixes({
      loads: [],
      curveIndices: [],
      [kind]: toIntervals(points, at, end, kind === 'curveIndices'),
    });
    at = yield* readFrom(at);
    assert(at >= end, 'a view knows what it has fetched');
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
  yield* lookUp(view, 'curveIndices', curveIndices, (at) => {
    const prefix = view.prefixAt(curveIndices[at]);
    if (prefix !== undefined) prefixes[at] = prefix;
    return prefix !== undefined;
  });
  return prefixes;
}

/** @param offsets whole numbers; one that rounding took up to the total load gives the last item that has any */
export function* itemsCovering(view: CurveView, offsets: ArrayLike<number>): Task<CoveringItem[]> {
  const items: CoveringItem[] = [];
  yield* lookUp(view, 'loads', offsets, (at) => {
    const offset = offsets[at];
    const item = view.itemCovering(offset < view.total ? BigInt(offset) : view.total - 1n);
    if (item) items.push(item);
    return item !== undefined;
  });
  return items;
}
