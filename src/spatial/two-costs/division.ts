// The two forms in which the searches say who has what: a holder's stretches, and a division of the whole curve.
import type { CurveView } from '../../core/backend.js';
import type { Ranges } from '../../core/ranges.js';
import type { Task } from '../../core/task.js';
import { prefixesAt } from '../view/look-ups.js';

/** The curve indices [from, to). */
export interface Stretch {
  from: number;
  to: number;
}

/** In curve order, with those that adjoin made one. */
export function joined(stretches: readonly Stretch[]): Stretch[] {
  const result: Stretch[] = [];
  for (const stretch of stretches.toSorted((a, b) => a.from - b.from)) {
    const last = result.at(-1);
    if (last?.to === stretch.from) result[result.length - 1] = { from: last.from, to: stretch.to };
    else result.push(stretch);
  }
  return result;
}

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

/** Gives each range that `isGiven` picks to the owner of the range before it, or at the start of the curve, after it. */
export function absorb({ bounds, owners }: Division, isGiven: (range: number) => boolean): Division {
  let heir = owners[owners.findIndex((_, range) => !isGiven(range))];
  const heirs = owners.map((owner, range) => {
    if (!isGiven(range)) heir = owner;
    return heir;
  });
  return divisionAt(bounds, heirs, bounds[owners.length]);
}

export function* withPrefixes(view: CurveView, { bounds, owners }: Division): Task<Ranges> {
  return { bounds, owners, prefixes: yield* prefixesAt(view, bounds) };
}
