// The host's side of the search for the cuts. It knows where each bucket starts, and has the device sort the buckets
// that a question reaches into. Only their loads' sums are read back; keys are looked up on the device.

import type { HostOrDevice } from '../core/columns.js';
import { itemsChanged } from '../core/errors.js';
import { mergeIntervals } from '../core/intervals.js';
import { firstWhere, lastAtMost } from '../core/search.js';
import type { CurveView, FoundKeys, KeyRuns, PrefixRequest } from '../core/view.js';
import { wordsOf } from '../core/words.js';
import type { Arrangement, Call, SlotCuts } from './call.js';
import { emptyRuns, type FoundItems } from './known-items.js';
import { KnownPrefixes } from './known-prefixes.js';
import { KnownTies } from './known-ties.js';
import { FOUND_ITEM } from './layouts.js';
import { flagSpans, Listing, type Spans } from './listing.js';
import { PackedIntegers } from './packed-integers.js';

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
    if (this.equalLoad !== undefined) return;
    const { starts, prefixes } = this.buckets;
    // The first question is about no slots at all, which finds the first item of the curve.
    const bucketOf = new Uint32Array(offsets.length + 1).fill(this.bucketAt(0), 0, 1);
    for (let at = 0; at < offsets.length; at++) bucketOf[at + 1] = this.bucketCovering(offsets[at]);
    const spans = this.bucketsOfRuns(bucketOf);
    for (let at = 0; at < bucketOf.length; at++) {
      const next = Math.min(bucketOf[at] + 1, this.lastBucket);
      spans.push(bucketOf[at], bucketOf[at], next, next);
    }
    const listing = this.listingOf(spans);

    const wanted = new BigUint64Array(2 * bucketOf.length);
    const words = wordsOf(wanted);
    for (let at = 1; at < bucketOf.length; at++) {
      const bucket = bucketOf[at];
      wanted[2 * at] = offsets[at - 1] - prefixes[bucket];
      words[4 * at + 2] = starts[bucket] + listing.shifts[bucket];
      words[4 * at + 3] = starts[bucket + 1] + listing.shifts[bucket];
    }
    this.items.keep(this.decodeItems(await this.call.findItems(listing, words), bucketOf, listing));
  }

  async keysAt(curveIndices: Float64Array): Promise<KeyRuns> {
    const known = this.items.keysAt(curveIndices);
    if (known) return known;
    const bucketOf = this.bucketsAt(curveIndices);
    const cuts = this.cutsAt(curveIndices, bucketOf, this.bucketsOfRuns(bucketOf));
    const { keys, runSlots } = await this.call.keysAt(cuts);
    const runs = { ...emptyRuns(keys.length), keys };
    for (let at = 0; at < keys.length; at++) {
      this.placeRun(runs, at, bucketOf[at], runSlots[2 * at], runSlots[2 * at + 1], cuts.listing);
    }
    return runs;
  }

  async findKeys(keys: BigUint64Array): Promise<FoundKeys> {
    // A run of equal keys may fill many buckets, but only the two at its ends need sorting.
    const spans: Spans = [];
    for (const key of keys) {
      const [first, last] = [this.bucketOfRunStart(key), this.bucketOfRunEnd(key)];
      spans.push(first, first, last, last);
    }
    const listing = this.listingOf(spans);
    const { runSlots, sums } = await this.call.findKeys(listing, keys, this.widthOfSums(listing));
    this.keepSums(listing, sums);
    const [runStarts, runEnds] = [new Float64Array(keys.length), new Float64Array(keys.length)];
    const prefixes = new BigUint64Array(keys.length);
    for (let at = 0; at < keys.length; at++) {
      runStarts[at] = runSlots[2 * at] - listing.shifts[spans[4 * at]];
      runEnds[at] = runSlots[2 * at + 1] - listing.shifts[spans[4 * at + 2]];
      prefixes[at] = this.prefixAt(runStarts[at]) as bigint;
    }
    this.found = { keys: keys.slice(), runStarts: runStarts.slice() };
    return { runStarts, runEnds, prefixes };
  }

  assign(starts: Float64Array, owners: Int32Array): Promise<HostOrDevice<Int32Array>> {
    const cuts = starts.subarray(1);
    return this.call.assign(this.keysOfCuts(cuts) ?? this.cutsAt(cuts), owners);
  }

  order(firstBy?: HostOrDevice<Int32Array>): Promise<HostOrDevice<Uint32Array>> {
    return this.call.order(this.listingOf([0, this.lastBucket]), firstBy);
  }

  /** The buckets that a request touches. */
  private bucketsOf({ loads, curveIndices }: PrefixRequest): Spans {
    return mapSpans(loads, (from, to, buckets) =>
      buckets.push(this.bucketEnding('at or after', from), this.bucketEnding('after', to)),
    ).concat(mapSpans(curveIndices, (first, last, buckets) => buckets.push(this.bucketAt(first), this.bucketAt(last))));
  }

  /** The buckets in which the run of items with this key starts and ends, even if it is empty. */
  private bucketOfRunStart(key: bigint): number {
    return key === 0n ? 0 : this.bucketOfRunEnd(key - 1n);
  }

  private bucketOfRunEnd(key: bigint): number {
    this.bucketOfLastKey = this.splitters.firstOver(key, 0, this.lastBucket, this.bucketOfLastKey);
    return this.bucketOfLastKey;
  }

  private listingOf(buckets: Spans): Listing {
    return new Listing(this.buckets.starts, flagSpans(buckets, this.lastBucket + 1));
  }

  /** Of rising curve indices, leaving out those at the end of the curve. */
  private bucketsAt(curveIndices: Float64Array): Uint32Array {
    const bucketOf = new Uint32Array(firstWhere(0, curveIndices.length, (at) => curveIndices[at] >= this.count));
    for (let at = 0; at < bucketOf.length; at++) bucketOf[at] = this.bucketAt(curveIndices[at]);
    return bucketOf;
  }

  /** Where the runs of some buckets' items start and end. A run can leave a bucket only if it has a splitter's key. */
  private bucketsOfRuns(bucketOf: Uint32Array): Spans {
    const { splitters } = this.buckets;
    const words = wordsOf(splitters);
    // Low words that differ spare nearly every search.
    const mayRepeat = (splitter: number): boolean => words[2 * splitter] === words[2 * splitter + 2];
    const spans: Spans = [];
    for (let at = 0; at < bucketOf.length; at++) {
      const bucket = bucketOf[at];
      if (at > 0 && bucket === bucketOf[at - 1]) continue;
      this.bucketOfLastKey = bucket - 1;
      let before = Math.max(bucket - 1, 0);
      let after = Math.min(bucket + 1, this.lastBucket);
      if (before > 0 && mayRepeat(before - 1)) before = this.bucketOfRunStart(splitters[before]);
      if (after < this.lastBucket && mayRepeat(bucket)) after = this.bucketOfRunEnd(splitters[bucket]);
      spans.push(before, before, after, after);
    }
    return spans;
  }

  /** For each cut, a key that only the items from it on reach, if such keys are known. The cuts then need no list. */
  private keysOfCuts(cuts: Float64Array): BigUint64Array | undefined {
    const { keys, runStarts } = this.found;
    if (keys.length === 0 || cuts.length === 0) return undefined;
    const isFound = (cut: number): boolean => runStarts[lastAtMost(runStarts, cut)] === cut;
    const others = cuts.filter((cut) => !isFound(cut));
    if (others.includes(this.count)) return undefined;
    const runs = others.length > 0 ? this.items.keysAt(others) : emptyRuns(0);
    if (!runs?.runStarts.every((start, at) => start === others[at])) return undefined;
    let other = 0;
    return new BigUint64Array(cuts.length).map((_, at) =>
      cuts[at] === others[other] ? runs.keys[other++] : keys[lastAtMost(runStarts, cuts[at])],
    );
  }

  /** @param others more buckets to list */
  private cutsAt(curveIndices: Float64Array, bucketOf = this.bucketsAt(curveIndices), others: Spans = []): SlotCuts {
    for (let cut = 0; cut < bucketOf.length; cut++) others.push(bucketOf[cut], bucketOf[cut]);
    const { listed } = this.call;
    const listing = listed?.holds(others) ? listed : this.listingOf(others);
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

  private decodeItems(bytes: ArrayBuffer, bucketOf: Uint32Array, listing: Listing): FoundItems {
    const { length } = bucketOf;
    const { prefixes } = this.buckets;
    const [words, wide] = [new Uint32Array(bytes), new BigUint64Array(bytes)];
    const { start, end, bucketLoad, key, run, slot } = FOUND_ITEM.at;
    const found = {
      curveIndices: new Float64Array(length),
      starts: new BigUint64Array(length),
      ends: new BigUint64Array(length),
      runs: emptyRuns(2 * length),
    };
    for (let item = 0, at = 0; item < length; item++, at += FOUND_ITEM.bytes / 4) {
      const bucket = bucketOf[item];
      const prefix = prefixes[bucket];
      if (item > 0 && wide[(at + bucketLoad) / 2] !== prefixes[bucket + 1] - prefix) throw itemsChanged();
      found.curveIndices[item] = words[at + slot] - listing.shifts[bucket];
      found.starts[item] = prefix + wide[(at + start) / 2];
      found.ends[item] = prefix + wide[(at + end) / 2];
      for (let next = 0; next < 2; next++) {
        found.runs.keys[2 * item + next] = wide[(at + key) / 2 + next];
        const runAt = at + run + 2 * next;
        this.placeRun(found.runs, 2 * item + next, bucket, words[runAt], words[runAt + 1], listing);
      }
    }
    return found;
  }
}
