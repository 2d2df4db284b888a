import type { CurveView } from '../../core/backend.js';
import type { Ranges } from '../../core/ranges.js';
import type { Task } from '../../core/task.js';
import { prefixesAt } from '../look-ups.js';

/** Ranges without their prefixes. */
export type Division = Omit<Ranges, 'prefixes'>;

/**
 * The division in which no range is empty, and neighbours have different owners.
 * @param starts non-decreasing, the first 0
 */
export function divisionAt(starts: ArrayLike<number>, owners: ArrayLike<number>, count: number): Division {
  const kept: number[] = [];
  for (let range = 0; range < owners.length; range++) {
    const isEmpty = starts[range] === (range + 1 < owners.length ? starts[range + 1] : count);
    if (!isEmpty && (kept.length === 0 || owners[kept[kept.length - 1]] !== owners[range])) kept.push(range);
  }
  return {
    bounds: Float64Array.from([...kept.map((range) => starts[range]), count]),
    owners: Int32Array.from(kept.map((range) => owners[range])),
  };
}

export function* withPrefixes(view: CurveView, { bounds, owners }: Division): Task<Ranges> {
  return { bounds, owners, prefixes: yield* prefixesAt(view, bounds) };
}
