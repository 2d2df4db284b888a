// A *layout* says who owns which curve indices: it is `Ranges` in which no range is empty, and neighbours have different
// owners. The steps of rebalancing hand their results on in this form.

import type { Ranges } from '../../../core/ranges.js';
import { filled, indicesWhere, isPauseDue, type Task, wait } from '../../../core/task.js';
import type { CurveView, FoundKeys, ItemView } from '../../../core/view.js';
import { wordsOf } from '../../../core/words.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import type { KeyRanges } from '../../../space/plan.js';
import { prefixesAt } from '../../view/look-ups.js';

/** What rebalancing makes of a layout. */
export interface Improved {
  layout: Ranges;
  /** Whether a larger budget would have lowered the imbalance further. */
  isCapped: boolean;
}

/** Drops the empty ranges and joins neighbours that have one owner. Only each range's start is read. */
export function* toLayout(
  { bounds, prefixes, owners }: { bounds: ArrayLike<number>; prefixes: ArrayLike<bigint>; owners: ArrayLike<number> },
  view: CurveView,
): Task<Ranges> {
  const kept: number[] = [];
  for (let range = 0; range < owners.length && bounds[range] < view.count; range++) {
    if (isPauseDue(range)) yield;
    while (kept.length > 0 && bounds[kept[kept.length - 1]] >= bounds[range]) kept.pop();
    if (kept.length === 0 || owners[kept[kept.length - 1]] !== owners[range]) kept.push(range);
  }
  const layout = {
    bounds: new Float64Array(kept.length + 1).fill(view.count),
    prefixes: new BigUint64Array(kept.length + 1).fill(view.total),
    owners: new Int32Array(kept.length),
  };
  for (let at = 0; at < kept.length; at++) {
    if (isPauseDue(at)) yield;
    layout.bounds[at] = bounds[kept[at]];
    layout.prefixes[at] = prefixes[kept[at]];
    layout.owners[at] = owners[kept[at]];
  }
  return layout;
}

export type RangeStarts = Omit<KeyRanges, 'owners'>;

/** The curve index at which each of a plan's ranges starts among the items, and what was found of its key. */
export interface PlacedRanges extends FoundKeys {
  starts: Float64Array;
}

export function* placeRanges(view: ItemView, { keys, ordinals }: RangeStarts): Task<PlacedRanges> {
  const found = yield* wait(view.findKeys(keys));
  const starts = yield* filled(new Float64Array(keys.length), (range) =>
    Math.min(found.runStarts[range] + ordinals[range], found.runEnds[range]),
  );
  return { ...found, starts };
}

/** As `layoutAt`. Only a range that starts after some of its key's items needs a look-up. */
export function* layoutOfPlaced(view: CurveView, placed: PlacedRanges, owners: ArrayLike<number>): Task<Ranges> {
  const { starts, runStarts } = placed;
  const inRuns = yield* indicesWhere(starts.length, (range) => starts[range] > runStarts[range]);
  const found = yield* prefixesAt(
    view,
    inRuns.map((range) => starts[range]),
  );
  const prefixes = placed.prefixes.slice();
  for (const [at, range] of inRuns.entries()) prefixes[range] = found[at];
  return yield* toLayout({ bounds: starts, prefixes, owners }, view);
}

/** The layout whose ranges start at these curve indices. */
export function* layoutAt(view: CurveView, bounds: ArrayLike<number>, owners: ArrayLike<number>): Task<Ranges> {
  return yield* toLayout({ bounds, prefixes: yield* prefixesAt(view, bounds), owners }, view);
}

/** Visits, in curve order, each overlap of a range of `a` with one of `b`: its two owners, its load and where it ends. */
export function* forEachOverlap(
  a: Ranges,
  b: Ranges,
  visit: (inA: number, inB: number, load: bigint, end: number) => void,
): Task<void> {
  let done = 0n;
  for (let [i, j, step] = [0, 0, 0]; i < a.owners.length; step++) {
    if (isPauseDue(step)) yield;
    const end = Math.min(a.bounds[i + 1], b.bounds[j + 1]);
    const prefix = end === b.bounds[j + 1] ? b.prefixes[j + 1] : a.prefixes[i + 1];
    visit(a.owners[i], b.owners[j], prefix - done, end);
    done = prefix;
    if (end === a.bounds[i + 1]) i++;
    if (end === b.bounds[j + 1]) j++;
  }
}

/** The load that `maxMoved` caps: all that changes owner, unless its part has departed. */
export function* movedLoad(from: Ranges, to: Ranges): Task<number> {
  let moved = 0n;
  yield* forEachOverlap(from, to, (before, after, load) => {
    if (before !== after && before !== DEPARTED) moved += load;
  });
  return Number(moved);
}

export function loadsOf({ prefixes, owners }: Ranges, partCount: number): Float64Array {
  // The sums of each word are exact, so a load is rounded once.
  const words = wordsOf(prefixes);
  const [loads, highs] = [new Float64Array(partCount), new Float64Array(partCount)];
  for (let range = 0; range < owners.length; range++) {
    if (owners[range] === DEPARTED) continue;
    loads[owners[range]] += words[2 * range + 2] - words[2 * range];
    highs[owners[range]] += words[2 * range + 3] - words[2 * range + 1];
  }
  for (let part = 0; part < partCount; part++) loads[part] += highs[part] * 2 ** 32;
  return loads;
}
