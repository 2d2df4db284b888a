import { type CurvecutError, expected } from './errors.js';
import { inSlices, runSync, type Task } from './task.js';

/** The first of some items whose value is not a whole number from `least` and under `limit`; `end` if none. */
function firstOutside(values: ArrayLike<number>, least: number, limit: number, first: number, end: number): number {
  let item = first;
  while (item < end && Number.isInteger(values[item]) && values[item] >= least && values[item] < limit) item++;
  return item;
}

/** @param allowNew whether to accept -1, which marks a new item. A string accepts it too, and says what it means. */
export function* checkOwnersTask(
  name: string,
  owners: ArrayLike<number>,
  count: number,
  partCount: number,
  allowNew: boolean | string = false,
): Task<void> {
  if (!Array.isArray(owners) && !ArrayBuffer.isView(owners)) {
    throw expected('INVALID_OWNERS', name, 'an Int32Array or an array of part indices', owners);
  }
  if (owners.length !== count) {
    throw expected('INVALID_OWNERS', `${name}.length`, `the number of items (${count})`, owners.length);
  }
  const least = allowNew ? -1 : 0;
  yield* inSlices(count, (first, end) => {
    const item = firstOutside(owners, least, partCount, first, end);
    if (item < end) throw badOwner(name, item, owners[item], partCount, allowNew);
  });
}

export const checkOwners = (...given: Parameters<typeof checkOwnersTask>): void => runSync(checkOwnersTask(...given));

export function badOwner(
  name: string,
  item: number,
  owner: unknown,
  partCount: number,
  allowNew: boolean | string = false,
): CurvecutError {
  const meaning = allowNew === true ? 'for a new item' : allowNew;
  const expectation = `a part index from 0 to ${partCount - 1}${meaning ? `, or -1 ${meaning}` : ''}`;
  return expected('INVALID_OWNERS', `${name}[${item}]`, expectation, owner);
}
