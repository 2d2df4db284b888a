// Matches the new parts with the previous ones by id, and says which of them are to be filled.

import { relativeShares, sumOf } from '../core/parts.js';
import { columnOf, each, filled, filtered, mapped, type Task } from '../core/task.js';
import type { PlanPart } from '../core/types.js';

/** Stands for a previous part that is not among the new ones, as its successor or as the owner of what it held. */
export const DEPARTED = -1;

export enum Growth {
  /** The part's target is no larger than it was. */
  None,
  /** Its target grew only because others left. It is filled from what others give up anyway. */
  Inherited,
  /** It is new, or its share was raised. It is filled even from parts that are within the tolerance. */
  Requested,
}

export interface MatchedParts {
  /** For each previous part, its index among the new ones, or DEPARTED. */
  successors: Int32Array;
  /** For each new part. */
  growth: Uint8Array;
}

/** Shares that were all scaled by one factor differ by no more than this once they are rounded. */
const SAME_SHARE = 1 + 2 ** -30;

/** Each part's fraction of these parts' shares. */
function* fractionsOf(parts: PlanPart[]): Task<Float64Array> {
  const shares = relativeShares(parts);
  const sum = sumOf(shares);
  return yield* filled(shares, (part) => shares[part] / sum);
}

export function* matchParts(previous: PlanPart[], parts: PlanPart[]): Task<MatchedParts> {
  if (parts === previous)
    return { successors: yield* columnOf(parts.length, (part) => part), growth: new Uint8Array(parts.length) };
  const indexOfId = new Map<string, number>();
  yield* each(parts, ({ id }, index) => indexOfId.set(id, index));
  const successors = Int32Array.from(yield* mapped(previous, ({ id }) => indexOfId.get(id) ?? DEPARTED));
  const [had, has] = [yield* fractionsOf(previous), yield* fractionsOf(parts)];
  const hadOfStayers = yield* fractionsOf(yield* filtered(previous, (_, index) => successors[index] !== DEPARTED));
  const growth = new Uint8Array(parts.length).fill(Growth.Requested);
  let stayers = 0;
  yield* each(successors, (successor, index) => {
    if (successor === DEPARTED) return;
    const [was, is] = [previous[index], parts[successor]];
    const hasGrown = has[successor] > had[index] * SAME_SHARE;
    const hadAmongStayers = hadOfStayers[stayers++];
    const isRaised = is.share > was.share || has[successor] > hadAmongStayers * SAME_SHARE;
    growth[successor] = hasGrown ? (isRaised ? Growth.Requested : Growth.Inherited) : Growth.None;
  });
  return { successors, growth };
}
