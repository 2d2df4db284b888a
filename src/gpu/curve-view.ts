// The host's side of the search for the cuts. It knows where each bucket starts, and has the device sort the buckets
// that a question reaches into. Only their loads' sums are read back; keys are looked up on the device.

import type { HostOrDevice } from '../core/columns.js';
import { itemsChanged } from '../core/errors.js';
import { mergeIntervals } from '../core/intervals.js';
import { firstWhere } from '../core/search.js';
import type { FoundKeys, ItemView, KeyRuns, PrefixRequest } from '../core/view.js';
import { wordsOf } from '../core/words.js';
import type { Arrangement, Call, KeyCuts, SlotCuts } from './call.js';
import { FEW_ITEMS } from './find-items.js';
import { emptyRuns } from './known-items.js';
import { KnownPrefixes } from './known-prefixes.js';
import { KnownTies } from './known-ties.js';
import { FOUND_ITEM } from './layouts.js';
import { flagSpans, Listing, type Spans } from './listing.js';
import { PackedIntegers } from './packed-integers.js';
import { NEVER } from './stages.js';

const PAST_THE_LIST = 2 ** 32 - 1;

export class GpuCurveView extends KnownPrefixes implements ItemView {
  readonly count: number;
  readonly total: bigint;
  readonly lightest: bigint;
  readonly heaviest: bigint;
  readonly lastLoad: bigint;
  readonly fetchBudget = Number.POSITIVE_INFINITY;
  readonly ties: KnownTies;
  private readonly lastBucket: number;
  private readonly splitters: PackedIntegers;
  /** Questions rise, so the search for a key starts where the last one ended. */
  private bucketOfLastKey = 0;
  /** The keys that `findKeys` was last asked for, and where their runs start. */
  private found = { keys: new BigUint64Array(), runStarts: new Float64Array() };

  constructor(
    private readonly call: Call,
    buckets: Arrangement,
  ) {
    super(buckets);
    this.count = call.layout.count;
    ({ total: this.total, lightest: this.lightest, heaviest: this.heaviest, lastLoad: this.lastLoad } = buckets);
    this.lastBucket = buckets.splitters.length;
    this.splitters = new PackedIntegers(buckets.splitters.buffer, 8);
    const readTies = async (listing: Listing): Promise<Uint32Array> => {
      const { bits, sums } = await call.readTies(listing, this.widthOfSums(listing));
      this.keepSums(listing, sums);
      return bits;
    };
    this.ties = new KnownTies(buckets, this, (request) => this.bucketsOf(request), readTies);
    if (buckets.found) this.keepFound(buckets.found);
  }

  async fetchPrefixes(request: PrefixRequest): Promise<void> {
    if (this.equalLoad !== undefined) return;
    // The keys at the start and at the cuts are asked for next. With a bucket more on each side, this list usually
    // serves for them too.
    const spans = [0, this.bucketAt(0)].concat(this.bucketsOf(request));
    const isWanted = flagSpans(spans, this.lastBucket + 1, 1);
    if (!this.dropRead(isWanted)) return;
    const listing = new Listing(this.buckets.starts, isWanted);
    this.keepSums(listing, await this.call.readSums(listing, this.widthOfSums(listing)));
  }

  async fetchItems(offsets: BigUint64Array): Promise<void> {
    if (this.equalLoad !== undefined || this.items.covers(offsets)) return;
    // All the sums then take fewer bytes, and they are sure to fit in a buffer.
    if (offsets.length > FEW_ITEMS && (offsets.length + 2) * FOUND_ITEM.bytes > 8 * this.count)
      return this.fetchPrefixes({ loads: [], curveIndices: [0, this.count] });
    this.keepFound(await this.call.findItems(offsets));
  }

  private keepFound(found: ArrayBuffer): void {
    const lastAt = found.byteLength - FOUND_ITEM.bytes;
    // The device summed the same loads earlier.
    if (new BigUint64Array(found, lastAt + 4 * FOUND_ITEM.at.end, 1)[0] !== this.total) throw itemsChanged();
    this.items.keep(found, lastAt / FOUND_ITEM.bytes);
  }

  async keysAt(curveIndices: Float64Array, rangeOwners?: Int32Array): Promise<KeyRuns> {
    const known = this.items.keysAt(curveIndices);
    if (known) return known;
    const bucketOf = this.bucketsAt(curveIndices);
    const cuts = this.cutsAt(curveIndices, bucketOf, this.bucketsOfRuns(bucketOf));
    const { keys, runSlots, owners } = await this.call.keysAt(cuts, rangeOwners);
    const runs = { ...emptyRuns(keys.length), keys, owners };
    for (let at = 0; at < keys.length; at++) {
      this.placeRun(runs, at, bucketOf[at], runSlots[2 * at], runSlots[2 * at + 1], cuts.listing);
    }
    return runs;
  }

  async findKeys(keys: BigUint64Array): Promise<FoundKeys> {
    // A run of equal keys may fill many buckets, but only the two at its ends need sorting.
    const ends: number[] = [];
    for (let at = 0; at < keys.length; at++) ends.push(this.bucketOfRunStart(keys[at]), this.bucketOfRunEnd(keys[at]));
    const listing = this.listingOf(ends);
    const { runSlots, sums } = await this.call.findKeys(listing, keys, this.widthOfSums(listing));
    this.keepSums(listing, sums);
    const [runStarts, runEnds] = [new Float64Array(keys.length), new Float64Array(keys.length)];
    const prefixes = new BigUint64Array(keys.length);
    for (let at = 0; at < keys.length; at++) {
      runStarts[at] = runSlots[2 * at] - listing.shifts[ends[2 * at]];
      runEnds[at] = runSlots[2 * at + 1] - listing.shifts[ends[2 * at + 1]];
      prefixes[at] = this.prefixIn(ends[2 * at], runStarts[at]) as bigint;
    }
    this.found = { keys: keys.slice(), runStarts: runStarts.slice() };
    return { runStarts, runEnds, prefixes };
  }

  assign(starts: Float64Array, owners: Int32Array): Promise<HostOrDevice<Int32Array>> {
    const cuts = starts.subarray(1);
    return this.call.assign(this.knownCuts(cuts) ?? this.cutsAt(cuts), owners);
  }

  order(firstBy?: HostOrDevice<Int32Array>): Promise<HostOrDevice<Uint32Array>> {
    return this.call.order(new Listing(this.buckets.starts, new Uint8Array(this.lastBucket + 1).fill(1)), firstBy);
  }

  /** The buckets that a request touches. */
  private bucketsOf({ loads, curveIndices }: PrefixRequest): Spans {
    const [byLoad, byIndex] = [mergeIntervals(loads), mergeIntervals(curveIndices)];
    const spans: Spans = [];
    for (let at = 0; at < byLoad.length; at++) spans.push(this.bucketBeside(byLoad[at], at % 2 ? 1 : -1));
    for (let at = 0; at < byIndex.length; at++) spans.push(this.bucketAt(byIndex[at]));
    return spans;
  }

  /** The buckets in which the run of items with this key starts and ends, even if it is empty. */
  private bucketOfRunStart(key: bigint): number {
    return key === 0n ? 0 : this.bucketOfRunEnd(key - 1n);
  }

  private bucketOfRunEnd(key: bigint): number {
    this.bucketOfLastKey = this.splitters.firstOver(key, 0, this.lastBucket, this.bucketOfLastKey);
    return this.bucketOfLastKey;
  }

  private listingOf(buckets: number[]): Listing {
    const isListed = new Uint8Array(this.lastBucket + 1);
    for (let at = 0; at < buckets.length; at++) isListed[buckets[at]] = 1;
    return new Listing(this.buckets.starts, isListed);
  }

  /** Of rising curve indices, leaving out those at the end of the curve. */
  private bucketsAt(curveIndices: Float64Array): Uint32Array {
    const bucketOf = new Uint32Array(firstWhere(0, curveIndices.length, (at) => curveIndices[at] >= this.count));
    for (let at = 0; at < bucketOf.length; at++) bucketOf[at] = this.bucketAt(curveIndices[at]);
    return bucketOf;
  }

  /**
   * Some buckets, the next of each, and those in which the runs of their items and of the next item start and end.
   * A run can leave a bucket only if it has a splitter's key.
   */
  private bucketsOfRuns(bucketOf: Uint32Array): number[] {
    const { splitters } = this.buckets;
    const words = wordsOf(splitters);
    // Low words that differ spare nearly every search.
    const mayRepeat = (splitter: number): boolean => words[2 * splitter] === words[2 * splitter + 2];
    const buckets: number[] = [];
    for (let at = 0; at < bucketOf.length; at++) {
      const bucket = bucketOf[at];
      if (at > 0 && bucket === bucketOf[at - 1]) continue;
      this.bucketOfLastKey = bucket - 1;
      let before = Math.max(bucket - 1, 0);
      const next = Math.min(bucket + 1, this.lastBucket);
      let after = next;
      if (before > 0 && mayRepeat(before - 1)) before = this.bucketOfRunStart(splitters[before]);
      if (after < this.lastBucket && mayRepeat(bucket)) after = this.bucketOfRunEnd(splitters[bucket]);
      buckets.push(before, bucket, next, after);
    }
    return buckets;
  }

  /** Undefined unless an earlier answer showed where each cut lies among the keys. The cuts then need no list. */
  private knownCuts(cuts: Float64Array): KeyCuts | undefined {
    const { keys: foundKeys, runStarts } = this.found;
    const keys = new BigUint64Array(cuts.length);
    const items = new Uint32Array(cuts.length);
    for (let at = 0, found = 0; at < cuts.length; at++) {
      while (found < runStarts.length && runStarts[found] < cuts[at]) found++;
      if (found < runStarts.length && runStarts[found] === cuts[at]) keys[at] = foundKeys[found];
      else if (cuts[at] === this.count) [keys[at], items[at]] = [NEVER.key, NEVER.item];
      else if (!this.items.copyCut(cuts[at], keys, items, at)) return undefined;
    }
    return { keys, items };
  }

  /** @param wanted the buckets to list, which include `bucketOf` */
  private cutsAt(
    curveIndices: Float64Array,
    bucketOf = this.bucketsAt(curveIndices),
    wanted = [...bucketOf],
  ): SlotCuts {
    const { listed } = this.call;
    const listing = listed?.holds(wanted) ? listed : this.listingOf(wanted);
    const slots = new Uint32Array(curveIndices.length).fill(PAST_THE_LIST);
    for (let cut = 0; cut < bucketOf.length; cut++) slots[cut] = curveIndices[cut] + listing.shifts[bucketOf[cut]];
    return { listing, slots };
  }

  /** Turns the slots of the run of an item in or beside a bucket into curve indices. */
  private placeRun(runs: KeyRuns, at: number, bucket: number, from: number, to: number, { shifts }: Listing): void {
    const { starts } = this.buckets;
    const shift = shifts[bucket];
    const isWithin = from - shift > starts[bucket] && to - shift < starts[bucket + 1];
    this.bucketOfLastKey = bucket;
    runs.runStarts[at] = from - (isWithin ? shift : shifts[this.bucketOfRunStart(runs.keys[at])]);
    runs.runEnds[at] = to - (isWithin ? shift : shifts[this.bucketOfRunEnd(runs.keys[at])]);
  }
}
