// The boxes of all ranks' items, as if their shards were joined in rank order. Every question is one round.

import { type HeadStart, planHeadStart, type Search, selectByTallies } from '../../backend/select.js';
import type { BoxedItems, Ruler } from '../../core/boxed-items.js';
import type { LoadedItems } from '../../core/view.js';
import { type Session, sumChunks } from '../messaging/session.js';
import { greatestOf, listKeys, MOST_LISTED, mergeListings, narrowByListing } from './listed-keys.js';
import { addPacked, packSums, unpackSums } from './packed-sums.js';
import { mergeTotals, type Totals } from './totals.js';

/** A mark takes up to 9 bytes or so. Twice as many would save few rounds. */
const MARK_BUDGET = 2048;
const MARKS_A_BOX = 32;

/**
 * Opens boxes, any number of times, on the same items.
 * @param firstItem the index of this rank's first item among those of all ranks
 */
export function shardedBoxes(session: Session, shard: LoadedItems, firstItem: number): LoadedItems['openBoxes'] {
  const totalsByScale = new Map<number | null, Totals>();
  return async (frame, loadScale, axis) => {
    const local = await shard.openBoxes(frame, loadScale, axis);
    const { count, total, lightest, heaviest } = local;
    const all =
      totalsByScale.get(loadScale) ??
      (await session.step('the totals', { count, total, lightest, heaviest }, mergeTotals));
    totalsByScale.set(loadScale, all);
    return joinBoxes(session, local, all, firstItem);
  };
}

function joinBoxes(session: Session, local: BoxedItems, all: Totals, firstItem: number): BoxedItems {
  const { count, layerBits } = local;
  let boxCount = 1;
  let headStart: HeadStart | undefined;
  const markBudget = (): number => Math.max(MARK_BUDGET, Math.min(MARKS_A_BOX * boxCount, all.count / 8));

  async function tallyOwn(rulers: Ruler[], marks: number): Promise<BigUint64Array> {
    const shifted = rulers.map((ruler) =>
      ruler.tie === undefined ? ruler : { ...ruler, first: ruler.first - BigInt(firstItem) },
    );
    return (await local.tally(shifted, marks)).slice();
  }

  async function sumTallies(boxes: number, own: BigUint64Array): Promise<BigUint64Array> {
    const sum = async (terms: BigUint64Array, stride: number): Promise<BigUint64Array> => {
      const chunks = Array.from(sumChunks.split(terms), (chunk) => packSums(chunk, stride));
      const sums = await session.stepInChunks(`the tallies of ${boxes} boxes`, chunks, addPacked);
      return sumChunks.join(sums.map((chunk) => unpackSums(chunk, stride)));
    };
    if (all.lightest !== all.heaviest) return sum(own, 2);
    // Equal loads need not travel.
    const counts = await sum(
      own.filter((_, at) => at % 2 === 0),
      1,
    );
    return own.map((_, at) => (at % 2 === 0 ? counts[at >> 1] : counts[at >> 1] * all.heaviest));
  }

  const boxes: BoxedItems = {
    ...all,
    layerBits,
    isSharded: true,
    select(selections, splitsTies) {
      const listing = {
        mostItems: MOST_LISTED,
        async narrow(searches: Search[]) {
          const own = await listKeys(local, searches);
          return narrowByListing(
            searches,
            await session.step(`the keys of ${searches.length} boxes`, own, mergeListings),
          );
        },
      };
      return selectByTallies({ ...boxes, markBudget: markBudget(), headStart, listing }, selections, splitsTies);
    },
    divide(pivots, axes) {
      boxCount = axes.length;
      headStart = undefined;
      return local.divide(
        pivots.map((pivot) => pivot && { ...pivot, item: Math.max(0, Math.min(pivot.item - firstItem, count)) }),
        axes,
      );
    },
    async tally(rulers, marks, prospects = []) {
      const own = await tallyOwn(rulers, marks);
      if (prospects.length === 0) return sumTallies(rulers.length, own);
      const ahead = planHeadStart(prospects, layerBits, markBudget());
      const sums = await sumTallies(rulers.length, sumChunks.join([own, await tallyOwn(ahead.rulers, ahead.marks)]));
      headStart = { ...ahead, tallies: sums.subarray(own.length) };
      return sums.subarray(0, own.length);
    },
    outline: async (spans) =>
      session.step(`the outlines of ${spans.length} boxes`, (await local.outline(spans)).slice(), greatestOf),
    assign: (values) => local.assign(values),
  };
  return boxes;
}
