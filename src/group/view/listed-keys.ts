// The end of a selection in a group. The last few items of a span can take several tallies to tell apart, each a round.
// Instead every rank lists the keys that it has there, which takes it several questions but the group only one round.
import type { Search } from '../../backend/select.js';
import type { BoxedItems, Outlines } from '../../core/boxed-items.js';

/** A span with more items is tallied again. Each key that a rank lists costs it two questions. */
export const MOST_LISTED = 16;

export interface Listing {
  outlines: Outlines;
  /** Three numbers for each key of each rank: 2^32 times the index of its span plus its count, the key, and its load. */
  keys: BigUint64Array;
}

const complement = (key: bigint): bigint => BigInt.asUintN(64, ~key);

/** Outlines all the spans, and lists the keys of those with a few items. */
export async function listKeys(local: BoxedItems, searches: Search[]): Promise<Listing> {
  const outlines = (await local.outline(searches)).slice();
  const keys: bigint[] = [];
  let rest = searches.flatMap(({ box, before, through }, span) => {
    const count = through.count - before.count;
    const [low, high] = [complement(outlines[4 * span + 1]), outlines[4 * span + 2] - 1n];
    return count > 1 && count <= MOST_LISTED && low <= high ? { span, box, low, high } : [];
  });
  for (let listed = 0; listed < MOST_LISTED && rest.length > 0; listed++) {
    const rulers = rest.map(({ box, low }) => ({ box, first: low, shift: 0 }));
    const tallies = await local.tally(rulers, 2);
    rest.forEach(({ span, low }, at) => {
      const [count, load] = [tallies[4 * at + 2] - tallies[4 * at], tallies[4 * at + 3] - tallies[4 * at + 1]];
      keys.push((BigInt(span) << 32n) + count, low, load);
    });
    rest = rest.flatMap((span) => (span.low < span.high ? { ...span, low: span.low + 1n } : []));
    const next = rest.length > 0 ? await local.outline(rest) : [];
    rest = rest
      .map((span, at) => ({ ...span, low: complement(next[4 * at + 1]) }))
      .filter(({ low, high }) => low <= high);
  }
  return { outlines, keys: BigUint64Array.from(keys) };
}

export const greatestOf = (left: Outlines, right: Outlines): Outlines =>
  left.map((value, at) => (right[at] > value ? right[at] : value));

export function mergeListings(left: Listing, right: Listing): Listing {
  const keys = new BigUint64Array(left.keys.length + right.keys.length);
  keys.set(left.keys);
  keys.set(right.keys, left.keys.length);
  return { keys, outlines: greatestOf(left.outlines, right.outlines) };
}

/** Narrows each search whose keys are listed to one key, and gives the outlines of the spans that result. */
export function narrowByListing(searches: Search[], { outlines, keys }: Listing): Outlines {
  const bySpan = new Map<number, Map<bigint, { count: number; load: bigint }>>();
  for (let at = 0; at < keys.length; at += 3) {
    const span = Number(keys[at] >> 32n);
    const byKey = bySpan.get(span) ?? new Map();
    const { count, load } = byKey.get(keys[at + 1]) ?? { count: 0, load: 0n };
    byKey.set(keys[at + 1], { count: count + Number(BigInt.asUintN(32, keys[at])), load: load + keys[at + 2] });
    bySpan.set(span, byKey);
  }
  const narrowed = outlines.slice();
  for (const [span, byKey] of bySpan) {
    const search = searches[span];
    const rising = [...byKey].sort(([a], [b]) => (a < b ? -1 : 1));
    for (const [at, [key, { count, load }]] of rising.entries()) {
      search.through = { count: search.before.count + count, load: search.before.load + load };
      if (search.through[search.by] > search.goal) {
        narrowed.set([complement(key), key + 1n], 4 * span + 1);
        if (at + 1 < rising.length) narrowed[4 * span + 3] = complement(rising[at + 1][0]);
        break;
      }
      search.before = search.through;
      narrowed[4 * span] = key + 1n;
    }
  }
  return narrowed;
}
