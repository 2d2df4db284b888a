// The parts' shares, exactly and as doubles. Doubles settle nearly every comparison, and exact arithmetic the rest.
import { bitLength } from '../../core/exact.js';
import { type WholeShares, wholeShares } from '../../core/parts.js';
import type { PlanPart } from '../../core/types.js';

/** A load for each unit of whole share. */
export interface Ratio {
  load: bigint;
  share: bigint;
}

export const isLess = (a: Ratio, b: Ratio): boolean =>
  a.share === b.share ? a.load < b.load : a.load * b.share < b.load * a.share;

/** Far more than the relative error of a few operations on doubles. */
export const ROUNDING = 2 ** -48;
/** The product of a few numbers of this many bits is still a finite double. */
const PRECISE_BITS = 300;

export interface ExactShares extends WholeShares {
  /** Each size over the total. */
  fractions: Float64Array;
  /** For each part, and one more, the sum of the fractions from it on. */
  fractionFrom: Float64Array;
  /** False if the shares differ so vastly that the fractions are only good for guesses. */
  arePrecise: boolean;
}

export function sharesOf(parts: readonly PlanPart[]): ExactShares {
  const whole = wholeShares(parts);
  const { sizes, sizeOfPart } = whole;
  const dropped = BigInt(Math.max(0, bitLength(whole.total) - PRECISE_BITS));
  const total = Number(whole.total >> dropped);
  const fractions = new Float64Array(sizes.length);
  for (let size = 0; size < sizes.length; size++) fractions[size] = Number(sizes[size] >> dropped) / total;
  const fractionFrom = new Float64Array(parts.length + 1);
  for (let part = parts.length - 1; part >= 0; part--) {
    fractionFrom[part] = fractionFrom[part + 1] + fractions[sizeOfPart[part]];
  }
  return { ...whole, fractions, fractionFrom, arePrecise: dropped === 0n };
}

/** The sum of the whole shares of parts [first, end). */
export function shareBetween({ sizes, sizeOfPart }: ExactShares, first: number, end: number): bigint {
  if (sizes.length === 1) return sizes[0] * BigInt(end - first);
  let sum = 0n;
  for (let part = first; part < end; part++) sum += sizes[sizeOfPart[part]];
  return sum;
}

/** What all parts together may take at a bottleneck, as a double. */
export function capacityAt({ total }: ExactShares, { load, share }: Ratio): number {
  return Math.min(Number(((load * total) << 64n) / share) / 2 ** 64, Number.MAX_VALUE);
}

/** The most load that a part of each size may take at a bottleneck. */
export function capsAt({ sizes }: ExactShares, { load, share }: Ratio): bigint[] {
  return sizes.map((size) => (load * size) / share);
}
