import { CurvecutError, expected } from './errors.js';
import type { Box, Dimensions, Interval, PeriodicBox } from './types.js';

/** Half the largest double, so that no sum of a period and a rounding overflows. */
const MAX_PERIOD = 2 ** 1023;

export const canBePeriodic = ({ min, max }: Interval): boolean => max > min && max - min <= MAX_PERIOD;

/** The periodic box that `periodic` makes of checked bounds; undefined if it is left out. */
export function checkPeriodic(
  periodic: unknown,
  bounds: Box | undefined,
  dimensions: Dimensions,
): PeriodicBox | undefined {
  if (periodic === undefined) return undefined;
  const axes: unknown[] = Array.isArray(periodic) ? [...periodic] : new Array(dimensions).fill(periodic);
  if (axes.length !== dimensions || axes.some((isPeriodic) => typeof isPeriodic !== 'boolean')) {
    throw expected('INVALID_ITEMS', 'periodic', `true, false or an array of ${dimensions} of them`, periodic);
  }
  return axes.map((isPeriodic, axis) => {
    if (!isPeriodic) return null;
    if (!bounds) throw new CurvecutError('INVALID_ITEMS', 'periodic needs bounds, which are then the periodic box');
    // Adding 0 turns -0 into 0, which is what JSON would make of it.
    const interval = { min: bounds.min[axis] + 0, max: bounds.max[axis] + 0 };
    if (canBePeriodic(interval)) return interval;
    const expectation = `over bounds.min[${axis}] (${interval.min}) on a periodic axis, by at most 2^1023`;
    throw expected('INVALID_ITEMS', `bounds.max[${axis}]`, expectation, interval.max);
  });
}
