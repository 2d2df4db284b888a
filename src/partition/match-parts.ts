// Matches the new parts with the previous ones by id, and says which of them are to be filled.
import type { PlanPart } from '../core/types.js';

/** Stands for a previous part that is not among the new ones, as its successor or as the owner of what it held. */
export const DEPARTED = -1;

export enum Growth {
  /** The part's target is no larger than it was. */
  None,
  /** Its target grew only because others left. It is filled from what others give up anyway. */
  Inherits,
  /** It is new, or its share was raised. It is filled even from parts that are within the tolerance. */
  Claims,
}

export interface MatchedParts {
  /** For each previous part, its index among the new ones, or DEPARTED. */
  successors: Int32Array;
  /** For each new part. */
  growth: Uint8Array;
}

/** Shares that were all scaled by one factor differ by no more than this once they are rounded. */
const SAME_SHARE = 1 + 2 ** -30;

/** The function that gives a part's fraction of these parts' shares. */
function fractionAmong(parts: PlanPart[]): (part: PlanPart) => number {
  const largest = parts.reduce((most, { share }) => Math.max(most, share), 0);
  const sum = parts.reduce((total, { share }) => total + share / largest, 0);
  return ({ share }) => share / largest / sum;
}

export function matchParts(previous: PlanPart[], parts: PlanPart[]): MatchedParts {
  if (parts === previous) return { successors: Int32Array.from(parts.keys()), growth: new Uint8Array(parts.length) };
  const indexOfId = new Map(parts.map(({ id }, index) => [id, index]));
  const successors = Int32Array.from(previous.map(({ id }) => indexOfId.get(id) ?? DEPARTED));
  const [had, has] = [fractionAmong(previous), fractionAmong(parts)];
  const hadOfStayers = fractionAmong(previous.filter((_, index) => successors[index] !== DEPARTED));
  const growth = new Uint8Array(parts.length).fill(Growth.Claims);
  successors.forEach((successor, index) => {
    if (successor === DEPARTED) return;
    const [was, is] = [previous[index], parts[successor]];
    const hasGrown = has(is) > had(was) * SAME_SHARE;
    const isRaised = is.share > was.share || has(is) > hadOfStayers(was) * SAME_SHARE;
    growth[successor] = hasGrown ? (isRaised ? Growth.Claims : Growth.Inherits) : Growth.None;
  });
  return { successors, growth };
}
