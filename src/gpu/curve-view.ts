// The host's side of the search for the cuts. It knows where each bucket starts, and has the device sort a bucket the
// first time that a question reaches into it.
import type { CurveView, FoundKeys, KeyRuns, Outline, OutlineRequest } from '../core/backend.js';
import { mergeIntervals } from '../core/intervals.js';
import { firstWhere, lastAtMost } from '../core/search.js';
import type { Arrangement, Call, Cuts, SortedList } from './call.js';
import { NEVER } from './stages.js';

/** Closed intervals as flat [from, to, ...], since there may be millions. */
type Spans = number[];

/** Merges the spans, then replaces each by what `change` adds to the result. */
function mapSpans(spans: ArrayLike<number>, change: (from: number, to: number, result: Spans) => void): Spans {
  const merged = mergeIntervals(spans);
  const result: Spans = [];
  for (let at = 0; at < merged.length; at += 2) change(merged[at], merged[at + 1], result);
  return result;
}

export class GpuCurveView implements CurveView {
  readonly count: number;
  readonly total: bigint;
  readonly lightest: bigint;
  readonly heaviest: bigint;
  readonly lastLoad: bigint;
  readonly outlineBudget = Number.POSITIVE_INFINITY;
  private readonly lastBucket: number;
  /** For each bucket that is sorted: its list, and what to add to a curve index to get its slot there. */
  private readonly lists: SortedList[];
  private readonly shifts: Int32Array;

  constructor(
    private readonly call: Call,
    private readonly buckets: Arrangement,
  ) {
    this.count = call.job.count;
    ({ total: this.total, lightest: this.lightest, heaviest: this.heaviest, lastLoad: this.lastLoad } = buckets);
    this.lastBucket = buckets.splitters.length;
    this.lists = new Array(this.lastBucket + 1);
    this.shifts = new Int32Array(this.lastBucket + 1);
  }

  async outline(request: OutlineRequest): Promise<Outline> {
    const { starts, prefixes } = this.buckets;
    const curveIndices = mapSpans(request.curveIndices, (from, to, inside) =>
      inside.push(Math.max(Math.ceil(from), 0), Math.min(Math.floor(to), this.count)),
    );
    const firstBucketTo = (load: number): number =>
      firstWhere(0, this.lastBucket, (bucket) => Number(prefixes[bucket + 1]) >= load);
    const lastBucketFrom = (load: number): number =>
      firstWhere(0, this.lastBucket, (bucket) => Number(prefixes[bucket + 1]) > load);
    // The keys at the cuts and at the start are asked for next. A cut may lie at the very end of its bucket, and one
    // more bucket costs less than another round trip.
    const byLoad = mapSpans(request.loads, (from, to, buckets) =>
      buckets.push(firstBucketTo(from), lastBucketFrom(to) + 1),
    );
    await this.sortBuckets(byLoad.concat(this.bucketsAround([0, 0].concat(curveIndices))));

    const loadCurveIndices = mapSpans(request.loads, (from, to, spans) => {
      const end = starts[lastBucketFrom(to) + 1];
      const first = firstWhere(starts[firstBucketTo(from)], end, (item) => Number(this.read('ends', item)) >= from);
      spans.push(
        first,
        firstWhere(first, end, (item) => Number(this.prefixAt(item)) > to),
      );
    });
    // Spans that merely adjoin stay apart, as they must: the item between them may not be sorted.
    return this.outlineOf(mergeIntervals([0, 0].concat(curveIndices, loadCurveIndices, [this.count, this.count])));
  }

  async keysAt(curveIndices: Float64Array): Promise<KeyRuns> {
    await this.sortAround(curveIndices);
    const keys = this.keysOf(curveIndices);
    const { runStarts, runEnds } = await this.findKeys(keys);
    return { keys, runStarts, runEnds };
  }

  async findKeys(keys: BigUint64Array): Promise<FoundKeys> {
    const { splitters, starts } = this.buckets;
    // A run of equal keys may fill many buckets, but only the two at its ends need sorting.
    const bucketOf = (key: bigint): number => firstWhere(0, this.lastBucket, (index) => splitters[index] >= key);
    const buckets: Spans = [];
    for (const key of keys) {
      const [first, last] = [bucketOf(key), bucketOf(key + 1n)];
      buckets.push(first, first, last, last);
    }
    await this.sortBuckets(buckets);
    const firstAtLeast = (key: bigint, bucket: number): number => {
      const [list, shift] = [this.lists[bucket], this.shifts[bucket]];
      return firstWhere(starts[bucket], starts[bucket + 1], (curveIndex) => list.keys[curveIndex + shift] >= key);
    };
    const runStarts = new Float64Array(keys.length).map((_, index) => firstAtLeast(keys[index], buckets[4 * index]));
    return {
      runStarts,
      runEnds: runStarts.map((_, index) => firstAtLeast(keys[index] + 1n, buckets[4 * index + 2])),
      prefixes: keys.map((_, index) => this.prefixAt(runStarts[index])),
    };
  }

  async assign(starts: Float64Array, owners: Int32Array): Promise<Int32Array> {
    return this.call.assign(await this.cutsAt(starts.subarray(1)), owners);
  }

  async rekey(starts: Float64Array, formulas: BigUint64Array): Promise<CurveView> {
    return new GpuCurveView(this.call, await this.call.rekey(await this.cutsAt(starts.subarray(1)), formulas));
  }

  async order(): Promise<Uint32Array> {
    const list = this.lists[this.lastBucket];
    return list?.items.length === this.count ? list.items.slice() : this.call.order();
  }

  private async cutsAt(curveIndices: Float64Array): Promise<Cuts> {
    await this.sortAround(curveIndices.filter((curveIndex) => curveIndex < this.count));
    const items = new Uint32Array(curveIndices).map((at) => (at < this.count ? this.read('items', at) : NEVER.item));
    return { keys: this.keysOf(curveIndices), items };
  }

  private bucketAt(curveIndex: number): number {
    return lastAtMost(this.buckets.starts, curveIndex, 0, this.lastBucket);
  }

  private read<Column extends keyof SortedList>(column: Column, curveIndex: number): SortedList[Column][number] {
    const bucket = this.bucketAt(curveIndex);
    return this.lists[bucket][column][curveIndex + this.shifts[bucket]];
  }

  private keysOf(curveIndices: Float64Array): BigUint64Array {
    return new BigUint64Array(curveIndices.length).map((_, index) =>
      curveIndices[index] < this.count ? this.read('keys', curveIndices[index]) : NEVER.key,
    );
  }

  private prefixAt(curveIndex: number): bigint {
    const bucket = lastAtMost(this.buckets.starts, curveIndex);
    return curveIndex === this.buckets.starts[bucket]
      ? this.buckets.prefixes[bucket]
      : this.read('ends', curveIndex - 1);
  }

  private outlineOf(spans: Spans): Outline {
    const length = spans.reduce((sum, edge, at) => (at % 2 === 0 ? sum - edge : sum + edge + 1), 0);
    const outline = { curveIndices: new Float64Array(length), prefixes: new BigUint64Array(length) };
    let filled = 0;
    for (let at = 0; at < spans.length; at += 2) {
      const [first, last] = [spans[at], spans[at + 1]];
      for (let curveIndex = first; curveIndex <= last; curveIndex++)
        outline.curveIndices[filled + curveIndex - first] = curveIndex;
      outline.prefixes[filled++] = this.prefixAt(first);
      for (let curveIndex = first; curveIndex < last; ) {
        const bucket = this.bucketAt(curveIndex);
        const end = Math.min(last, this.buckets.starts[bucket + 1]);
        const shift = this.shifts[bucket];
        outline.prefixes.set(this.lists[bucket].ends.subarray(curveIndex + shift, end + shift), filled);
        filled += end - curveIndex;
        curveIndex = end;
      }
    }
    return outline;
  }

  /** With the item before each span, which gives its first prefix and tells if a run of equal keys starts there. */
  private bucketsAround(spans: Spans): Spans {
    return mapSpans(spans, (first, last, buckets) => buckets.push(this.bucketAt(first - 1), this.bucketAt(last)));
  }

  private sortAround(curveIndices: Float64Array): Promise<void> {
    const spans: Spans = [];
    for (const curveIndex of curveIndices) spans.push(curveIndex, curveIndex);
    return this.sortBuckets(this.bucketsAround(spans));
  }

  private async sortBuckets(spans: Spans): Promise<void> {
    const { starts } = this.buckets;
    const sizeOf = (bucket: number): number => starts[bucket + 1] - starts[bucket];
    const isAsked = new Uint8Array(this.lastBucket + 1);
    for (let at = 0; at < spans.length; at += 2) isAsked.fill(1, spans[at], spans[at + 1] + 1);
    let wanted: number[] = [];
    for (let bucket = isAsked.indexOf(1); bucket >= 0; bucket = isAsked.indexOf(1, bucket + 1)) {
      if (!this.lists[bucket] && sizeOf(bucket) > 0) wanted.push(bucket);
    }
    const length = wanted.reduce((sum, bucket) => sum + sizeOf(bucket), 0);
    if (length === 0) return;
    let list: SortedList;
    if (length > this.count / 2) {
      wanted = [...this.shifts.keys()];
      list = await this.call.sort(null, this.count);
    } else {
      const marks = new Uint32Array((this.lastBucket >> 5) + 1);
      for (const bucket of wanted) marks[bucket >> 5] |= 1 << (bucket & 31);
      list = await this.call.sort(marks, length);
    }
    let slot = 0;
    for (const bucket of wanted) {
      this.lists[bucket] = list;
      this.shifts[bucket] = slot - starts[bucket];
      slot += sizeOf(bucket);
    }
  }
}
