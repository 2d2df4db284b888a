// Counts and loads by bucket, and their exclusive prefix sums.
import { baseKey, bucketCount, descend, rootShift, splitLevels } from './buckets';
import { bucketIds, count, keys, loads, PREFIXES, STARTS, STATES } from './layout';

function countWith(levels: u32, weighted: bool): void {
  const base = baseKey;
  const shift = u64(rootShift);
  const toLoad = loads - keys;
  for (let at = keys, end = at + (count << 3), id = bucketIds; at < end; at += 8, id += 2) {
    const key = load<u64>(at) - base;
    let bucket = u32(key >> shift);
    if (levels > 0) bucket = descend(bucket, key, 0);
    if (levels > 1) bucket = descend(bucket, key, 1);
    if (levels > 2) bucket = descend(bucket, key, 2);
    store<u16>(id, bucket);
    store<u32>(bucket << 2, load<u32>(bucket << 2, STARTS) + 1, STARTS);
    if (weighted) store<u64>(bucket << 3, load<u64>(bucket << 3, PREFIXES) + load<u64>(at + toLoad), PREFIXES);
  }
}

export function countBuckets(): void {
  memory.fill(STARTS, 0, (bucketCount + 1) << 2);
  memory.fill(PREFIXES, 0, (bucketCount + 1) << 3);
  memory.fill(STATES, 0, bucketCount + 1);
  countWith(splitLevels, loads !== 0);
}

export function scanBuckets(): void {
  let curveIndex: u32 = 0;
  let prefix: u64 = 0;
  const weighted = loads !== 0;
  for (let bucket: u32 = 0, last = bucketCount; bucket <= last; bucket++) {
    const size = load<u32>(bucket << 2, STARTS);
    const sum = weighted ? load<u64>(bucket << 3, PREFIXES) : u64(size);
    store<u32>(bucket << 2, curveIndex, STARTS);
    store<u64>(bucket << 3, prefix, PREFIXES);
    curveIndex += size;
    prefix += sum;
  }
}

/** The bucket that holds a curve index under `count`, or `bucketCount` for `count` itself. */
export function bucketOfCurveIndex(curveIndex: u32): u32 {
  let bucket: u32 = 0;
  for (let size = bucketCount + 1; size > 1; ) {
    const half = size >> 1;
    bucket += half & -u32(load<u32>((bucket + half) << 2, STARTS) <= curveIndex);
    size -= half;
  }
  return bucket;
}
