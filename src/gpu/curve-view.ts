// The host's side of the search for the cuts. It knows where each bucket starts, and has the device sort the buckets
// that a question reaches into. Only their loads are read back; keys are looked up on the device.

import type { HostOrDevice } from '../core/columns.js';
import { mergeIntervals } from '../core/intervals.js';
import { firstWhere } from '../core/search.js';
import type { CurveView, FoundKeys, KeyRuns, PrefixRequest } from '../core/view.js';
import { doubleAt, firstOver, wordsOf } from '../core/words.js';
import type { Arrangement, Call, SlotCuts } from './call.js';
import { KnownPrefixes } from './known-prefixes.js';
import { KnownTies } from './known-ties.js';
import { flagSpans, Listing, type Spans } from './listing.js';

const PAST_THE_LIST = 2 ** 32 - 1;

/** Merges the spans, then replaces each by what `change` adds to the result. */
function mapSpans(spans: ArrayLike<number>, change: (from: number, to: number, result: Spans) => void): Spans {
  const merged = mergeIntervals(spans);
  const result: Spans = [];
  for (let at = 0; at < merged.length; at += 2) change(merged[at], merged[at + 1], result);
  return result;
}

export class GpuCurveView extends KnownPrefixes implements CurveView {
  readonly count: number;
  readonly total: bigint;
  readonly lightest: bigint;
  readonly heaviest: bigint;
  readonly lastLoad: bigint;
  readonly fetchBudget = Number.POSITIVE_INFINITY;
  readonly ties: KnownTies;
  private readonly lastBucket: number;
  private readonly splitterWords: Uint32Array;

  constructor(
    private readonly call: Call,
    buckets: Arrangement,
  ) {
    super(buckets);
    this.count = call.layout.count;
    ({ total: this.total, lightest: this.lightest, heaviest: this.heaviest, lastLoad: this.lastLoad } = buckets);
    this.lastBucket = buckets.splitters.length;
    this.splitterWords = wordsOf(buckets.splitters);
    const readTies = async (listing: Listing): Promise<Uint32Array> => {
      const { bits, loads } = await call.readTies(listing, this.piecesALoad);
      this.keepLoads(listing, loads);
      return bits;
    };
    this.ties = new KnownTies(buckets, this, (request) => this.bucketsOf(request), readTies);
  }

  async fetchPrefixes(request: PrefixRequest): Promise<void> {
    // The keys at the start and at the cuts are asked for next. With a bucket more on each side, this list usually
    // serves for them too.
    const spans = [0, this.bucketAt(0), ...this.bucketsOf(request)].map((bucket, at) => bucket + (at % 2 ? 1 : -1));
    const isWanted = flagSpans(spans, this.lastBucket + 1);
    for (let bucket = 0; bucket < isWanted.length; bucket++) if (this.isRead(bucket)) isWanted[bucket] = 0;
    const listing = new Listing(this.buckets.starts, isWanted);
    if (isWanted.includes(1)) this.keepLoads(listing, await this.call.readLoads(listing, this.piecesALoad));
  }

  async keysAt(curveIndices: Float64Array): Promise<KeyRuns> {
    const { splitters } = this.buckets;
    const spans: Spans = [];
    // A run of equal keys can leave a bucket only if it has the key of a splitter on either side.
    for (let index = 0, last = -1; index < curveIndices.length; index++) {
      const bucket = this.bucketAt(curveIndices[index]);
      if (bucket === last) continue;
      const before = bucket > 0 ? this.bucketOfRunStart(splitters[bucket - 1]) : bucket;
      const after = bucket < this.lastBucket ? this.bucketOfRunEnd(splitters[bucket]) : bucket;
      spans.push(before, before, bucket, bucket, after, after);
      last = bucket;
    }
    const cuts = this.cutsAt(curveIndices, spans);
    const { keys, runSlots } = await this.call.keysAt(cuts);
    return { keys, ...this.runsOf(keys, runSlots, cuts.listing) };
  }

  async findKeys(keys: BigUint64Array): Promise<FoundKeys> {
    // A run of equal keys may fill many buckets, but only the two at its ends need sorting.
    const spans: Spans = [];
    for (const key of keys) {
      const [first, last] = [this.bucketOfRunStart(key), this.bucketOfRunEnd(key)];
      spans.push(first, first, last, last);
    }
    const listing = this.listingOf(spans);
    const { runSlots, loads } = await this.call.findKeys(listing, keys, this.piecesALoad);
    this.keepLoads(listing, loads);
    const runs = this.runsOf(keys, runSlots, listing);
    return { ...runs, prefixes: keys.map((_, index) => this.prefixAt(runs.runStarts[index]) as bigint) };
  }

  assign(starts: Float64Array, owners: Int32Array): Promise<HostOrDevice<Int32Array>> {
    return this.call.assign(this.cutsAt(starts.subarray(1)), owners);
  }

  async rekey(starts: Float64Array, formulas: BigUint64Array): Promise<CurveView> {
    return new GpuCurveView(this.call, await this.call.rekey(this.cutsAt(starts.subarray(1)), formulas));
  }

  order(firstBy?: HostOrDevice<Int32Array>): Promise<HostOrDevice<Uint32Array>> {
    return this.call.order(this.listingOf([0, this.lastBucket]), firstBy);
  }

  /** The buckets that a request touches. */
  private bucketsOf({ loads, curveIndices }: PrefixRequest): Spans {
    return [
      mapSpans(loads, (from, to, buckets) => buckets.push(this.firstBucketTo(from), this.lastBucketFrom(to))),
      mapSpans(curveIndices, (first, last, buckets) => buckets.push(this.bucketAt(first), this.bucketAt(last))),
    ].flat();
  }

  private firstBucketTo(load: number): number {
    return firstWhere(0, this.lastBucket, (bucket) => doubleAt(this.prefixWords, bucket + 1) >= load);
  }

  private lastBucketFrom(load: number): number {
    return firstWhere(0, this.lastBucket, (bucket) => doubleAt(this.prefixWords, bucket + 1) > load);
  }

  /** The buckets in which the run of items with this key starts and ends, even if it is empty. */
  private bucketOfRunStart(key: bigint): number {
    return key === 0n ? 0 : this.bucketOfRunEnd(key - 1n);
  }

  private bucketOfRunEnd(key: bigint): number {
    return firstOver(this.splitterWords, key, 0, this.lastBucket);
  }

  private listingOf(buckets: Spans): Listing {
    return new Listing(this.buckets.starts, flagSpans(buckets, this.lastBucket + 1));
  }

  /** @param buckets others to list than those of the curve indices */
  private cutsAt(curveIndices: Float64Array, buckets: Spans = []): SlotCuts {
    const bucketOf = new Uint32Array(curveIndices.length);
    for (let cut = 0; cut < curveIndices.length && curveIndices[cut] < this.count; cut++) {
      bucketOf[cut] = this.bucketAt(curveIndices[cut]);
      if (cut === 0 || bucketOf[cut] !== bucketOf[cut - 1]) buckets.push(bucketOf[cut], bucketOf[cut]);
    }
    const { listed } = this.call;
    const listing = listed?.holds(buckets) ? listed : this.listingOf(buckets);
    const slots = bucketOf.map((bucket, cut) =>
      curveIndices[cut] < this.count ? curveIndices[cut] + listing.shifts[bucket] : PAST_THE_LIST,
    );
    return { listing, slots };
  }

  private runsOf(keys: BigUint64Array, runSlots: Uint32Array, { shifts }: Listing): Omit<KeyRuns, 'keys'> {
    const [runStarts, runEnds] = [new Float64Array(keys.length), new Float64Array(keys.length)];
    for (let index = 0; index < keys.length; index++) {
      runStarts[index] = runSlots[2 * index] - shifts[this.bucketOfRunStart(keys[index])];
      runEnds[index] = runSlots[2 * index + 1] - shifts[this.bucketOfRunEnd(keys[index])];
    }
    return { runStarts, runEnds };
  }
}
