/** Flat closed intervals [from, to, ...] in rising order, with those that overlap joined and empty ones dropped. */
export function mergeIntervals(intervals: ArrayLike<number>): number[] {
  const merged: number[] = [];
  for (let at = 0; at < intervals.length; at += 2) {
    const from = intervals[at];
    const to = intervals[at + 1];
    const last = merged.length - 1;
    if (from > to) continue;
    if (last < 0 || from > merged[last]) merged.push(from, to);
    else if (from >= merged[last - 1]) merged[last] = Math.max(merged[last], to);
    else return mergeIntervals(byStart(intervals));
  }
  return merged;
}

function byStart(intervals: ArrayLike<number>): number[] {
  return Array.from({ length: intervals.length / 2 }, (_, pair) => 2 * pair)
    .sort((a, b) => intervals[a] - intervals[b])
    .flatMap((at) => [intervals[at], intervals[at + 1]]);
}

/** Every whole number in some flat intervals [start, end, ...], each without its end. */
export function spellOut(intervals: number[]): Float64Array {
  const all = new Float64Array(intervals.reduce((size, edge, at) => (at % 2 ? size + edge : size - edge), 0));
  for (let at = 0, size = 0; at < intervals.length; at += 2) {
    for (let value = intervals[at]; value < intervals[at + 1]; value++) all[size++] = value;
  }
  return all;
}
