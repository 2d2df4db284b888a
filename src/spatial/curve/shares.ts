// The parts' shares, exactly and as doubles. Doubles settle nearly every comparison, and exact arithmetic the rest.

import { bitLength, decompose, floorScaled } from '../../core/exact.js';
import { filled, isPauseDue, mapped, type Task } from '../../core/task.js';
import type { PlanPart } from '../../core/types.js';

/** A load for each unit of whole share. */
export interface Ratio {
  load: bigint;
  share: bigint;
}

export const isLess = (a: Ratio, b: Ratio): boolean =>
  a.share === b.share ? a.load < b.load : a.load * b.share < b.load * a.share;

/** Far more than the relative error of a few operations on doubles. */
export const ROUNDING = 2 ** -48;
/** The product of a few numbers of this many bits is still a finite double. */
const PRECISE_BITS = 300;

/** Past so many sizes, to look for a part's share among all the others would cost more than it spares. */
const MOST_SHARED_SIZES = 1024;
const PARTS_A_SUM = 256;

export interface ExactShares {
  /** The least whole numbers in exactly the same proportion. Clusters have few sizes, so parts share them. */
  sizes: bigint[];
  /** For each part in curve order, an index into `sizes`. */
  sizeOfPart: Uint32Array;
  total: bigint;
  /** With several sizes, the sum of the whole shares before each multiple of PARTS_A_SUM parts. */
  sums: bigint[];
  /** Each size over the total. */
  fractions: Float64Array;
  /** For each part, and one more, the sum of the fractions from it on. */
  fractionFrom: Float64Array;
  /** False if the shares differ so vastly that the fractions are only good for guesses. */
  arePrecise: boolean;
}

function gcd(a: bigint, b: bigint): bigint {
  while (b !== 0n) [a, b] = [b, a % b];
  return a;
}

function* wholeSizes(shares: number[]): Task<bigint[]> {
  if (shares.length === 1) return [1n];
  const { exponent } = decompose(shares.reduce((least, share) => Math.min(least, share)));
  let divisor = 0n;
  const scaled = yield* mapped(shares, (share) => {
    const size = floorScaled(share, exponent);
    if (divisor !== 1n) divisor = gcd(size, divisor);
    return size;
  });
  return divisor === 1n ? scaled : yield* mapped(scaled, (size) => size / divisor);
}

/** @param order the parts' indices along the curve */
export function* sharesOf(parts: readonly PlanPart[], order: Int32Array): Task<ExactShares> {
  const { length } = order;
  const distinct: number[] = [];
  const sizeOfShare = new Map<number, number>();
  const sizeOfPart = new Uint32Array(length);
  for (let part = 0, size = 0; part < length; part++) {
    if (isPauseDue(part)) yield;
    const { share } = parts[order[part]];
    if (share !== distinct[size]) {
      size = sizeOfShare.get(share) ?? distinct.push(share) - 1;
      if (size < MOST_SHARED_SIZES) sizeOfShare.set(share, size);
    }
    sizeOfPart[part] = size;
  }
  const sizes = yield* wholeSizes(distinct);
  const sums: bigint[] = [];
  let total = sizes.length === 1 ? BigInt(length) : 0n;
  for (let part = 0; sizes.length > 1 && part < length; part++) {
    if (isPauseDue(part)) yield;
    if (part % PARTS_A_SUM === 0) sums.push(total);
    total += sizes[sizeOfPart[part]];
  }
  sums.push(total);

  const dropped = BigInt(Math.max(0, bitLength(total) - PRECISE_BITS));
  const kept = Number(total >> dropped);
  const fractions = yield* filled(new Float64Array(sizes.length), (size) => Number(sizes[size] >> dropped) / kept);
  const fractionFrom = new Float64Array(length + 1);
  for (let part = length - 1; part >= 0; part--) {
    fractionFrom[part] = fractionFrom[part + 1] + fractions[sizeOfPart[part]];
  }
  return { sizes, sizeOfPart, total, sums, fractions, fractionFrom, arePrecise: dropped === 0n };
}

/** The sum of the whole shares of parts [first, end). */
export function shareBetween(shares: ExactShares, first: number, end: number): bigint {
  const { sizes, sizeOfPart, sums } = shares;
  if (sizes.length === 1) return BigInt(end - first);
  const [low, high] = [Math.ceil(first / PARTS_A_SUM), Math.floor(end / PARTS_A_SUM)];
  if (low < high) {
    return (
      shareBetween(shares, first, low * PARTS_A_SUM) +
      sums[high] -
      sums[low] +
      shareBetween(shares, high * PARTS_A_SUM, end)
    );
  }
  let sum = 0n;
  for (let part = first; part < end; part++) sum += sizes[sizeOfPart[part]];
  return sum;
}

/** What all parts together may take at a bottleneck, as a double. */
export function capacityAt({ total }: ExactShares, { load, share }: Ratio): number {
  return Math.min(Number(((load * total) << 64n) / share) / 2 ** 64, Number.MAX_VALUE);
}

/** The most load that a part of each size may take at a bottleneck. */
export function capsAt({ sizes }: ExactShares, { load, share }: Ratio): Task<bigint[]> {
  return mapped(sizes, (size) => (load * size) / share);
}
