// The least possible load / share of the busiest part, over all contiguous cuts: exact bisection with a greedy probe,
// after Pinar and Aykanat, "Fast optimal load balancing algorithms for 1D partitioning", JPDC 64 (2004).
//
// 1. Start from a lower bound: the greater of the mean and the heaviest item.
// 2. Probe a bottleneck: fill each part in turn up to its cap. If all items fit, that lowers the upper bound, and if not
//    it raises the lower one.
// 3. Probe further above the lower bound until one fits, and then midway, until the bounds meet. Where the room that a
//    probe left unused points to a nearer optimum, probe just past that instead.
//
// The optimum always lies between the bounds, and each probe moves one onto a value that some cut really has, so the
// search ends without any tolerance. Those bounds hold whatever caps the probe used. So with many sizes of part, where
// exact caps would cost more than the walk, caps come from doubles until the bounds are too close for doubles to part.
import { temporary } from '../../core/slab.js';
import type { Task } from '../../core/task.js';
import { fromDouble, toDouble } from '../../core/words.js';
import type { Chain, Walk } from './chain.js';
import { capacityAt, capsAt, type ExactShares, isLess, type Ratio, ROUNDING, shareBetween } from './shares.js';

/** Up to so many sizes, exact caps cost next to nothing. */
const FEW_SIZES = 16;
/** More than the relative error of a sum of all parts' fractions. */
const SUM_ROUNDING = 2 ** -30;
/** A probe that ends before this fraction of the shares says too little about the rest. */
const TELLING_FRACTION = 1 / 4;

const lesser = (a: Ratio, b: Ratio): Ratio => (isLess(b, a) ? b : a);
const greater = (a: Ratio, b: Ratio): Ratio => (isLess(a, b) ? b : a);
const plus = (a: Ratio, b: Ratio): Ratio => ({ load: a.load * b.share + b.load * a.share, share: a.share * b.share });

/** The greatest load / share of those offered or, with `sign` -1, the least. */
class Extreme {
  ratio: Ratio | undefined;
  /** The size of the part that gave the ratio. Offers for that size compare by load alone. */
  private size = -1;
  /** An offer under this, as a signed double, is sure to lose. */
  private bar = -Infinity;

  constructor(
    private readonly shares: ExactShares,
    private readonly sign: 1 | -1,
  ) {}

  offer(load: bigint, size: number, roughLoad?: number): void {
    const { shares, sign, ratio } = this;
    if (size === this.size && ratio && (sign > 0 ? load <= ratio.load : load >= ratio.load)) return;
    const rounded = (roughLoad ?? toDouble(load)) / shares.fractions[size];
    if (sign * rounded < this.bar) return;
    const offered = { load, share: shares.sizes[size] };
    if (ratio && !(sign > 0 ? isLess(ratio, offered) : isLess(offered, ratio))) return;
    this.ratio = offered;
    this.size = size;
    if (shares.arePrecise) this.bar = sign * rounded - rounded * ROUNDING;
  }
}

/** Fills each part in turn, until all items are placed or the rest cannot fit. */
class Probe implements Walk {
  readonly capacity: number;
  readonly direction = 1;
  part = 0;
  fits = false;
  /** For each part, the prefixes before and after the first item that it refused. */
  readonly stops: BigUint64Array;
  private readonly mostTaken: Extreme;
  private readonly leastRefused: Extreme;
  private placed = 0n;
  /** The load of the next item that has any; 0 at first. */
  private nextLoad = 0n;
  /** That, and the load still to place, as doubles. Parts too small for the next item need nothing else. */
  private roughNext = 0;
  private roughRest: number;

  /** @param earlierStops those of the probes at the two bounds. As these close in, most parts stop where one of them did. */
  constructor(
    private readonly chain: Chain,
    bottleneck: Ratio,
    private readonly exactCaps: bigint[] | undefined,
    private readonly earlierStops: BigUint64Array[],
  ) {
    const { shares } = chain;
    this.roughRest = toDouble(chain.total);
    this.capacity = capacityAt(shares, bottleneck);
    this.stops = temporary(BigUint64Array, 2 * chain.partCount);
    this.mostTaken = new Extreme(shares, 1);
    this.leastRefused = new Extreme(shares, -1);
  }

  fill(): number {
    return 1;
  }

  step(): boolean {
    const { chain, placed, capacity } = this;
    const { sizeOfPart, fractions, fractionFrom, arePrecise } = chain.shares;
    if (this.part === chain.partCount) return false;
    if (arePrecise && this.roughRest > capacity * fractionFrom[this.part] * (1 + SUM_ROUNDING)) return false;
    const size = sizeOfPart[this.part];
    // Never under the exact cap, so that a probe that fails has failed at its bottleneck too.
    const roughCap = capacity * fractions[size] * (1 + ROUNDING);
    if (arePrecise && roughCap < this.roughNext) {
      this.leastRefused.offer(this.nextLoad, size, this.roughNext);
      this.part++;
      return true;
    }

    const rest = chain.total - placed;
    const cap = this.exactCaps?.[size] ?? (roughCap < 2 ** 64 ? fromDouble(roughCap) : rest);
    if (cap >= rest) {
      this.mostTaken.offer(rest, size);
      this.fits = true;
      return false;
    }
    const { start, end } = this.itemCovering(placed + cap);
    this.stops[2 * this.part] = start;
    this.stops[2 * this.part + 1] = end;
    this.mostTaken.offer(start - placed, size);
    this.leastRefused.offer(end - placed, size);
    this.placed = start;
    this.nextLoad = end - start;
    this.roughNext = toDouble(this.nextLoad);
    this.roughRest = toDouble(chain.total - start);
    this.part++;
    return true;
  }

  private itemCovering(offset: bigint): { start: bigint; end: bigint } {
    for (const stops of this.earlierStops) {
      const start = stops[2 * this.part];
      const end = stops[2 * this.part + 1];
      if (start <= offset && offset < end) return { start, end };
    }
    return this.chain.itemCovering(offset);
  }

  /**
   * The bottleneck at which all items would just fit, if parts went on leaving as much room unused.
   * @param margin capacity by which to overshoot that, so that the next probe is likely to end the other way
   */
  estimate(margin: number): Ratio | undefined {
    const { shares, total } = this.chain;
    const passed = 1 - shares.fractionFrom[this.part];
    const capacity = Number(total) + this.capacity - Number(this.placed) / passed + (this.fits ? -margin : margin);
    const isTelling = passed >= TELLING_FRACTION && Number.isFinite(capacity);
    return isTelling ? { load: BigInt(Math.round(capacity)), share: shares.total } : undefined;
  }

  /** If all fitted, the bottleneck reached. If not, a greater one than was tried, below which nothing can fit. */
  bound(): Ratio {
    if (this.fits) return this.mostTaken.ratio as Ratio;
    // Either a part so far takes one more item, or the later parts grow enough to hold what is left.
    const { shares, total, partCount } = this.chain;
    const refused = this.leastRefused.ratio;
    if (this.part === partCount) return refused as Ratio;
    const grown = { load: total - this.placed, share: shares.total - shareBetween(shares, 0, this.part) };
    return refused ? lesser(refused, grown) : grown;
  }
}

/** The chain's total is positive. */
export function* leastBottleneck(chain: Chain): Task<Ratio> {
  const { view, shares } = chain;
  const { sizes } = shares;
  const parts = BigInt(chain.partCount);
  const count = BigInt(view.count);
  const heaviest = { load: view.heaviest, share: sizes.reduce((a, b) => (b > a ? b : a)) };
  let low = greater({ load: view.total, share: shares.total }, heaviest);
  let high: Ratio | undefined;
  // The optimum is usually within two mean items of the lower bound, and probes near it need the least sorting, so
  // the stride grows only after that.
  const stride = { load: view.total * parts, share: count * shares.total };
  let misses = 0;
  // About the error of an estimate. It grows with each use, so that poor estimates cost few probes.
  let margin = (Number(view.total) / view.count) * Math.sqrt(chain.partCount);
  let isExact = sizes.length <= FEW_SIZES || !shares.arePrecise;
  const stopsAtBounds: BigUint64Array[] = [0, 1].map(() => temporary(BigUint64Array, 2 * chain.partCount));
  // A part is likely to fall short of its cap by half of a typical item.
  const likely = { load: view.total + (parts * BigInt(Math.round(chain.typicalLoad ?? 0))) / 2n, share: shares.total };
  for (let candidate = greater(low, likely); high === undefined || isLess(low, high); ) {
    const probe = new Probe(chain, candidate, isExact ? yield* capsAt(shares, candidate) : undefined, stopsAtBounds);
    yield* chain.follow(probe);
    stopsAtBounds[Number(probe.fits)] = probe.stops;
    const bound = probe.bound();
    if (!probe.fits) low = bound;
    else if (high === undefined || isLess(bound, high)) high = bound;
    else isExact = true;

    candidate = plus(low, high ?? stride);
    if (high) candidate.share *= 2n;
    else if (++misses > 1) stride.load *= 2n;
    // An estimate is taken only if it lies between that candidate and the bound that this probe moved.
    const estimate = probe.estimate(margin);
    const [from, to] = high && probe.fits ? [candidate, high] : [low, candidate];
    if (estimate && isLess(from, estimate) && isLess(estimate, to)) {
      candidate = estimate;
      margin *= 2;
    }
  }
  return high;
}
