// The least possible load / share of the busiest part, over all contiguous cuts: exact bisection with a greedy probe,
// after Pinar and Aykanat, "Fast optimal load balancing algorithms for 1D partitioning", JPDC 64 (2004).
// Each probe moves a bound onto a value that some cut really has, so the search ends without any tolerance.
import { isPauseDue, type Task } from '../../core/task.js';
import type { Chain, Walk } from './chain.js';

interface Ratio {
  load: bigint;
  share: bigint;
}

const isLess = (a: Ratio, b: Ratio): boolean => a.load * b.share < b.load * a.share;
const lesser = (a: Ratio, b: Ratio): Ratio => (isLess(b, a) ? b : a);
const greater = (a: Ratio, b: Ratio): Ratio => (isLess(a, b) ? b : a);
const plus = (a: Ratio, b: Ratio): Ratio => ({ load: a.load * b.share + b.load * a.share, share: a.share * b.share });

function capsAt(bottleneck: Ratio, sizes: bigint[]): bigint[] {
  return sizes.map((size) => (bottleneck.load * size) / bottleneck.share);
}

/** Fills each part in turn. If all fits, the bottleneck reached; if not, a greater one below which nothing can fit. */
function* probe(chain: Chain, bottleneck: Ratio): Task<{ fits: boolean; bound: Ratio }> {
  const { index, partCount } = chain;
  const { sizes, sizeOfPart } = chain.shares;
  const caps = capsAt(bottleneck, sizes);
  const walk: Walk = { caps, part: 0, direction: 1, fill: 1 };
  const mostTaken = sizes.map(() => 0n);
  const leastRefused: (bigint | undefined)[] = sizes.map(() => undefined);
  let spare = sizeOfPart.reduce((sum, size) => sum + caps[size], -index.total);
  let done = 0n;

  for (; spare >= 0n; walk.part++) {
    if (isPauseDue(walk.part)) yield;
    const size = sizeOfPart[walk.part];
    const reach = done + caps[size];
    const item =
      reach >= index.total ? undefined : (index.itemCovering(reach) ?? (yield* chain.fetchItemCovering(reach, walk)));
    const taken = (item ? item.start : index.total) - done;
    if (taken > mostTaken[size]) mostTaken[size] = taken;
    if (!item) return { fits: true, bound: mostTaken.map((load, at) => ({ load, share: sizes[at] })).reduce(greater) };
    const refused = item.end - done;
    if (!(refused >= (leastRefused[size] ?? refused + 1n))) leastRefused[size] = refused;
    spare -= reach - item.start;
    done = item.start;
  }

  // Either a part so far takes one more item, or the remaining parts grow enough to hold what is left.
  const bounds = leastRefused.flatMap((load, at) => (load === undefined ? [] : [{ load, share: sizes[at] }]));
  if (walk.part < partCount) {
    const remainingShare = sizeOfPart.subarray(walk.part).reduce((sum, size) => sum + sizes[size], 0n);
    const nextCap = caps.map((cap, at) => ({ load: cap + 1n, share: sizes[at] })).reduce(lesser);
    bounds.push(greater(nextCap, { load: index.total - done, share: remainingShare }));
  }
  return { fits: false, bound: bounds.reduce(lesser) };
}

/** The most load that a part of each size may take in an optimal cut. The total is positive. */
export function* optimalCaps(chain: Chain): Task<bigint[]> {
  const { index, shares } = chain;
  const { sizes } = shares;
  const parts = BigInt(chain.partCount);
  const count = BigInt(index.count);
  // Among equal shares some part takes this many items, and none need take more. The two bounds may meet at once.
  const mostItems = (count + parts - 1n) / parts;
  const [least, most] = [mostItems * index.view.lightest, mostItems * index.view.heaviest];
  if (sizes.length === 1 && least === most) return [most];

  const heaviest = { load: index.view.heaviest, share: sizes.reduce((a, b) => (b > a ? b : a)) };
  let low = greater({ load: index.total, share: shares.total }, heaviest);
  let high: Ratio | undefined;
  // The optimum is usually within two mean items of the lower bound, and probes near it need the least sorting, so
  // the stride grows only after that.
  const stride = { load: index.total * parts, share: count * shares.total };
  let misses = 0;
  for (let candidate = low; high === undefined || isLess(low, high); ) {
    const { fits, bound } = yield* probe(chain, candidate);
    if (fits) high = bound;
    else low = bound;
    candidate = plus(low, high ?? stride);
    if (high) candidate.share *= 2n;
    else if (++misses > 1) stride.load *= 2n;
  }
  return capsAt(high, sizes);
}
