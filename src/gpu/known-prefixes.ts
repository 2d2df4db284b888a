// The prefixes that the host knows: at the start of every bucket, and within the buckets whose loads were read back.
// A bucket's loads are summed only when a look-up first lands in it.

import { CurvecutError } from '../core/errors.js';
import { bitLength } from '../core/exact.js';
import type { CoveringItem } from '../core/view.js';
import { firstOver, wordsOf } from '../core/words.js';
import type { Arrangement, ListedLoads } from './call.js';
import type { Listing } from './listing.js';

interface ReadList extends ListedLoads {
  shifts: Int32Array;
  endWords: Uint32Array;
}

export class KnownPrefixes {
  /** 0 if all loads are equal, so that there is nothing to read back. */
  protected readonly piecesALoad: number;
  protected readonly prefixWords: Uint32Array;
  private readonly lightestWords: Uint32Array;
  private readonly lists: ReadList[] = [];
  /** By bucket: 0 until it is read, and then its list's index plus 1. */
  private readonly listOf: Uint32Array;
  private readonly isSummed: Uint8Array;

  constructor(protected readonly buckets: Arrangement) {
    this.piecesALoad = Math.ceil(bitLength(buckets.heaviest - buckets.lightest) / 16);
    this.prefixWords = wordsOf(buckets.prefixes);
    this.lightestWords = wordsOf(BigUint64Array.of(buckets.lightest));
    this.listOf = new Uint32Array(buckets.starts.length - 1);
    this.isSummed = new Uint8Array(this.listOf.length);
  }

  protected isRead(bucket: number): boolean {
    return this.listOf[bucket] !== 0;
  }

  protected keepLoads({ isListed, shifts }: Listing, { pieces, ends }: ListedLoads): void {
    const { listOf } = this;
    const number = this.lists.push({ pieces, shifts, ends, endWords: wordsOf(ends) });
    for (let bucket = 0; bucket < listOf.length; bucket++) {
      if (isListed[bucket] === 1 && listOf[bucket] === 0) listOf[bucket] = number;
    }
  }

  /** The last bucket that starts at or before the curve index. */
  protected bucketAt(curveIndex: number): number {
    const { starts } = this.buckets;
    let bucket = 0;
    for (let size = starts.length - 1; size > 1; ) {
      const half = size >>> 1;
      if (starts[bucket + half] <= curveIndex) bucket += half;
      size -= half;
    }
    return bucket;
  }

  itemCovering(offset: bigint): CoveringItem | undefined {
    const { starts, prefixes } = this.buckets;
    const bucket = firstOver(this.prefixWords, offset, 1, this.listOf.length) - 1;
    if (!this.isRead(bucket)) return undefined;
    const { ends, endWords, shifts } = this.summed(bucket);
    const firstSlot = starts[bucket] + shifts[bucket];
    const slot = firstOver(endWords, offset, firstSlot, starts[bucket + 1] + shifts[bucket]);
    return {
      curveIndex: slot - shifts[bucket],
      start: slot > firstSlot ? ends[slot - 1] : prefixes[bucket],
      end: ends[slot],
    };
  }

  prefixAt(curveIndex: number): bigint | undefined {
    const { starts, prefixes, total } = this.buckets;
    if (curveIndex === starts[starts.length - 1]) return total;
    const bucket = this.bucketAt(curveIndex);
    if (curveIndex === starts[bucket]) return prefixes[bucket];
    if (!this.isRead(bucket)) return undefined;
    const { ends, shifts } = this.summed(bucket);
    return ends[curveIndex - 1 + shifts[bucket]];
  }

  private summed(bucket: number): ReadList {
    const list = this.lists[this.listOf[bucket] - 1];
    if (this.isSummed[bucket] === 0) this.sum(bucket, list);
    return list;
  }

  private sum(bucket: number, { pieces, shifts, endWords }: ReadList): void {
    const { piecesALoad, prefixWords, lightestWords } = this;
    const { starts } = this.buckets;
    const end = starts[bucket + 1] + shifts[bucket];
    const [lightestLow, lightestHigh] = [lightestWords[0], lightestWords[1] | 0];
    // The low word is summed in two halves, so that every step stays in 32-bit integers.
    let lowest = prefixWords[2 * bucket] & 0xffff;
    let second = prefixWords[2 * bucket] >>> 16;
    let high = prefixWords[2 * bucket + 1] | 0;
    for (let slot = starts[bucket] + shifts[bucket], at = slot * piecesALoad; slot < end; slot++, at += piecesALoad) {
      lowest += (lightestLow & 0xffff) + (piecesALoad > 0 ? pieces[at] : 0);
      second += (lightestLow >>> 16) + (piecesALoad > 1 ? pieces[at + 1] : 0) + (lowest >> 16);
      const upperPieces = (piecesALoad > 2 ? pieces[at + 2] : 0) | (piecesALoad > 3 ? pieces[at + 3] << 16 : 0);
      high = (high + lightestHigh + upperPieces + (second >> 16)) | 0;
      lowest &= 0xffff;
      second &= 0xffff;
      endWords[2 * slot] = lowest | (second << 16);
      endWords[2 * slot + 1] = high;
    }
    // The device summed the same loads earlier. A search on sums that disagree might never end.
    if ((lowest | (second << 16)) >>> 0 !== prefixWords[2 * bucket + 2] || high >>> 0 !== prefixWords[2 * bucket + 3]) {
      throw new CurvecutError('INVALID_ITEMS', 'the items changed while they were being balanced');
    }
    this.isSummed[bucket] = 1;
  }
}
