// How loads become the 64-bit integers that every backend sums.

import { CurvecutError } from './errors.js';
import { bitLength, decompose, powerOfTwoFactors } from './exact.js';

/** The integer loads of all items. The least and the greatest are 0 with no items. */
export interface LoadSummary {
  readonly total: bigint;
  readonly lightest: bigint;
  readonly heaviest: bigint;
}

/**
 * Null if the loads are used as they are; otherwise the greatest s for which the sum of round(load * 2^s) is sure to
 * stay within 2^63, judged from the count and the largest load's binary exponent alone so that shards agree.
 * @param exactOnly the loads came in a BigUint64Array, whose low bits must not be rounded away
 */
export function chooseLoadScale(
  { count, largestLoad, wholeTotal }: { count: number; largestLoad: number; wholeTotal: bigint | null },
  exactOnly: boolean,
  name = 'loads',
): number | null {
  if (wholeTotal !== null) return null;
  if (exactOnly) {
    throw new CurvecutError(
      'INVALID_LOAD',
      `${name} in a BigUint64Array must total under 2^64; scale them down, or pass a Float64Array to have them rounded`,
    );
  }
  const { significand, exponent } = decompose(largestLoad);
  return 63 - bitLength(BigInt(count - 1)) - (bitLength(significand) + exponent);
}

/** Turns sums of integer loads back into the caller's units. */
export function toCallerUnits(sums: Float64Array, loadScale: number | null): Float64Array {
  if (loadScale === null) return sums;
  const [first, second] = powerOfTwoFactors(-loadScale);
  const scaled = new Float64Array(sums.length);
  for (let at = 0; at < sums.length; at++) scaled[at] = sums[at] * first * second;
  return scaled;
}

/** The integer for a scaled load over 0. Adding 2^52 rounds half to even, as the backends do. */
export const roundLoad = (scaled: number): number =>
  Math.max(1, scaled < 2 ** 52 ? scaled + 2 ** 52 - 2 ** 52 : scaled);
