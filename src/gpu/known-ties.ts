// The ties that the host knows. The device tells it only which items of a list end a tie, in one bit each.
//
// A tie may run through many buckets. It then has the key of their splitters, which shows in which buckets it starts and
// ends, and those between need no sorting.
import { firstWhere, lastAtMost } from '../core/search.js';
import type { PrefixRequest, Tie, TieLookUps } from '../core/view.js';
import { firstOver, wordsOf } from '../core/words.js';
import type { Arrangement } from './call.js';
import type { KnownPrefixes } from './known-prefixes.js';
import { flagSpans, Listing, type Spans } from './listing.js';

export class KnownTies implements TieLookUps {
  private readonly lastBucket: number;
  private readonly lists: { bits: Uint32Array; shifts: Int32Array }[] = [];
  /** By bucket: 0 until it is read, and then its list's index plus 1. */
  private listOf = new Uint32Array();
  private readonly endsOfBucket = new Map<number, number[]>();

  /**
   * @param bucketsOf those that a request touches
   * @param read gives a list's bits, and makes its prefixes known
   */
  constructor(
    private readonly buckets: Arrangement,
    private readonly prefixes: Pick<KnownPrefixes, 'itemCovering' | 'prefixAt'>,
    private readonly bucketsOf: (request: PrefixRequest) => Spans,
    private readonly read: (listing: Listing) => Promise<Uint32Array>,
  ) {
    this.lastBucket = buckets.splitters.length;
  }

  async fetch(request: PrefixRequest): Promise<void> {
    const { lastBucket } = this;
    if (this.listOf.length === 0) this.listOf = new Uint32Array(lastBucket + 1);
    const spans = this.bucketsOf(request).map((bucket, at) =>
      at % 2 ? this.lastOfTie(bucket) : this.firstOfTie(bucket),
    );
    const isWanted = flagSpans(spans, lastBucket + 1);
    // A bucket's last bit depends on the item after it, so the next bucket is listed too.
    for (let bucket = lastBucket; bucket >= 0; bucket--) {
      if (isWanted[bucket] === 0) continue;
      if (this.listOf[bucket] > 0 || this.isInsideTie(bucket)) isWanted[bucket] = 0;
      else if (bucket < lastBucket) isWanted[bucket + 1] = 1;
    }
    if (!isWanted.includes(1)) return;
    const listing = new Listing(this.buckets.starts, isWanted);
    const number = this.lists.push({ bits: await this.read(listing), shifts: listing.shifts });
    const { isListed } = listing;
    for (let bucket = 0; bucket <= lastBucket; bucket++) {
      if (isListed[bucket] === 1 && (bucket === lastBucket || isListed[bucket + 1] === 1)) this.listOf[bucket] = number;
    }
  }

  covering(offset: bigint): Tie | undefined {
    const { prefixes, starts } = this.buckets;
    const bucket = firstOver(wordsOf(prefixes), offset, 1, this.lastBucket + 1) - 1;
    const item = this.isInsideTie(bucket) ? starts[bucket] : this.prefixes.itemCovering(offset)?.curveIndex;
    return item === undefined ? undefined : this.at(item);
  }

  at(curveIndex: number): Tie | undefined {
    const { starts } = this.buckets;
    const bucket = lastAtMost(starts, curveIndex, 0, this.lastBucket);
    const ends = this.endsIn(bucket);
    if (!ends) return undefined;
    const tie = firstWhere(0, ends.length, (other) => ends[other] > curveIndex);
    const end = ends.at(tie) ?? this.endsIn(this.lastOfTie(bucket))?.[0];
    const start = tie > 0 ? ends[tie - 1] : this.startOfFirstTie(bucket);
    if (start === undefined || end === undefined) return undefined;
    return { start, end, from: this.prefixes.prefixAt(start) as bigint, to: this.prefixes.prefixAt(end) as bigint };
  }

  private startOfFirstTie(bucket: number): number | undefined {
    const ends = bucket > 0 ? this.endsIn(this.firstOfTie(bucket)) : [];
    return ends && (ends.at(-1) ?? 0);
  }

  /** Whether its items, and the one after them, all have one key. */
  private isInsideTie(bucket: number): boolean {
    const { splitters } = this.buckets;
    return bucket > 0 && bucket < this.lastBucket && splitters[bucket - 1] === splitters[bucket];
  }

  /** The bucket of the last item with a lower key than this bucket's first; 0 if there is none. */
  private firstOfTie(bucket: number): number {
    const { splitters } = this.buckets;
    return firstWhere(0, bucket - 1, (other) => splitters[other] >= splitters[bucket - 1]);
  }

  /** The bucket of the last item that has the key of the one after this bucket. */
  private lastOfTie(bucket: number): number {
    const { splitters } = this.buckets;
    return firstWhere(bucket, this.lastBucket, (other) => splitters[other] > splitters[bucket]);
  }

  /** The curve index after each of a bucket's items that ends a tie; undefined if it is not read. */
  private endsIn(bucket: number): number[] | undefined {
    let ends = this.isInsideTie(bucket) ? [] : this.endsOfBucket.get(bucket);
    if (ends || !this.listOf[bucket]) return ends;
    const { bits, shifts } = this.lists[this.listOf[bucket] - 1];
    const { starts } = this.buckets;
    ends = [];
    for (let item = starts[bucket], slot = item + shifts[bucket]; item < starts[bucket + 1]; item++, slot++) {
      if ((bits[slot >>> 5] >>> slot) & 1) ends.push(item + 1);
    }
    this.endsOfBucket.set(bucket, ends);
    return ends;
  }
}
