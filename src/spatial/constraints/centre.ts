// Where a set lies. It does not depend on the order of its members, which changes whenever they migrate.

import { sortValues } from '../../core/rows.js';
import { filled, isPauseDue, type Task } from '../../core/task.js';
import { imageOf, type Period } from '../../space/periodic.js';

/**
 * The mean of some coordinates, which it overwrites. On a periodic axis the set is taken to end at its widest gap, and
 * the mean may lie past the upper face.
 */
export function* meanCoordinate(values: Float64Array, period: Period | null): Task<number> {
  const { length } = values;
  if (period) yield* filled(values, (at) => imageOf(period, values[at]));
  yield* sortValues(values);
  const [least, greatest] = [values[0], values[length - 1]];
  const side = period ? period.max - period.min : 0;
  // `wrapped` counts the members before the widest gap, which lie a period further on.
  let [sum, wrapped, widest] = [0, 0, side - (greatest - least)];
  for (let at = 1; at < length; at++) {
    if (isPauseDue(at)) yield;
    // In halves, since a difference may pass the largest double.
    sum += (values[at] / 2 - least / 2) / length;
    if (period && values[at] - values[at - 1] > widest) [wrapped, widest] = [at, values[at] - values[at - 1]];
  }
  return least + sum + sum + side * (wrapped / length);
}
