// Which buckets the device sorts, and where their items then lie in its list. The host knows every bucket's size, so it
// works the slots out before the list exists, and needs no wait between sorting the list and using it.

/** Closed intervals as flat [from, to, ...], since there may be millions. */
export type Spans = number[];

export class Listing {
  /** A bit for each bucket; null if all are listed. */
  readonly marks: Uint32Array | null;
  readonly length: number;
  /** The listed buckets, in rising order, and by bucket what to add to a curve index to get its slot. */
  readonly buckets: number[] = [];
  readonly shifts: Int32Array;

  /**
   * @param starts the curve index at the start of each bucket, and at the end
   * @param isWanted for each bucket, 1 or 0. If they hold most of the items, all are listed, which needs no compaction.
   */
  constructor(starts: Uint32Array, isWanted: Uint8Array) {
    const count = starts[isWanted.length];
    const marks = new Uint32Array((isWanted.length >> 5) + 1);
    this.shifts = new Int32Array(isWanted.length);
    let slot = 0;
    for (let bucket = isWanted.indexOf(1); bucket >= 0; bucket = isWanted.indexOf(1, bucket + 1)) {
      marks[bucket >> 5] |= 1 << (bucket & 31);
      this.buckets.push(bucket);
      this.shifts[bucket] = slot - starts[bucket];
      slot += starts[bucket + 1] - starts[bucket];
    }
    const isWhole = slot > count / 2;
    this.marks = isWhole ? null : marks;
    this.length = isWhole ? count : slot;
    if (isWhole) {
      this.buckets = Array.from(isWanted.keys());
      this.shifts.fill(0);
    }
  }

  covers(other: Listing): boolean {
    const { marks } = this;
    return marks === null || (other.marks?.every((word, index) => (word & ~marks[index]) === 0) ?? false);
  }
}

/** For each bucket, 1 if a span holds it. */
export function flagSpans(spans: Spans, bucketCount: number): Uint8Array {
  const flags = new Uint8Array(bucketCount);
  for (let at = 0; at < spans.length; at += 2) flags.fill(1, Math.max(spans[at], 0), spans[at + 1] + 1);
  return flags;
}
