// Single look-ups of the items that share a key. They all lie in one bucket.
import { itemAt, keyOf, startOf } from './layout';
import { firstAbove } from './look-up';
import { weigh } from './prefixes';
import { bucketOfCurveIndex } from './scan';

/** The curve index at which an item's tie starts or ends, or -1 if it is not at hand. */
export function findTieEdge(curveIndex: u32, isEnd: bool): i32 {
  const bucket = bucketOfCurveIndex(curveIndex);
  if (!weigh(bucket, 0)) return -1;
  const key = keyOf(itemAt(curveIndex));
  if (isEnd) return firstAbove(curveIndex + 1, startOf(bucket + 1), key, false);
  return firstAbove(startOf(bucket), curveIndex, key, true);
}
