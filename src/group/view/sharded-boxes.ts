// The boxes of all ranks' items, as if their shards were joined in rank order. Every question is one round.

import { selectByTallies } from '../../backend/select.js';
import type { BoxedItems } from '../../core/boxed-items.js';
import { type Session, sumChunks } from '../messaging/session.js';
import { addPacked, packSums, unpackSums } from './packed-sums.js';
import { mergeTotals } from './totals.js';

/** A mark takes up to 9 bytes or so. Twice as many would save few rounds. */
const MARK_BUDGET = 2048;
const MARKS_A_BOX = 32;

const greatestOf = (left: BigUint64Array, right: BigUint64Array): BigUint64Array =>
  left.map((value, at) => (right[at] > value ? right[at] : value));

/** @param firstItem the index of this rank's first item among those of all ranks */
export async function shardedBoxes(session: Session, local: BoxedItems, firstItem: number): Promise<BoxedItems> {
  const { count, total, lightest, heaviest } = local;
  const all = await session.step('the totals', { count, total, lightest, heaviest }, mergeTotals);
  let boxCount = 1;
  const boxes: BoxedItems = {
    ...all,
    layerBits: local.layerBits,
    select(selections, splitsTies) {
      const markBudget = Math.max(MARK_BUDGET, Math.min(MARKS_A_BOX * boxCount, all.count / 8));
      return selectByTallies({ ...boxes, markBudget }, selections, splitsTies);
    },
    divide(pivots, axes) {
      boxCount = axes.length;
      return local.divide(
        pivots.map((pivot) => pivot && { ...pivot, item: Math.max(0, Math.min(pivot.item - firstItem, count)) }),
        axes,
      );
    },
    async tally(rulers, marks) {
      const shifted = rulers.map((ruler) =>
        ruler.tie === undefined ? ruler : { ...ruler, first: ruler.first - BigInt(firstItem) },
      );
      const own = (await local.tally(shifted, marks)).slice();
      const sum = async (terms: BigUint64Array, stride: number): Promise<BigUint64Array> => {
        const chunks = Array.from(sumChunks.split(terms), (chunk) => packSums(chunk, stride));
        const sums = await session.stepInChunks(`the tallies of ${rulers.length} boxes`, chunks, addPacked);
        return sumChunks.join(sums.map((chunk) => unpackSums(chunk, stride)));
      };
      if (all.lightest !== all.heaviest) return sum(own, 2);
      // Equal loads need not travel.
      const counts = await sum(
        own.filter((_, at) => at % 2 === 0),
        1,
      );
      return own.map((_, at) => (at % 2 === 0 ? counts[at >> 1] : counts[at >> 1] * all.heaviest));
    },
    outline: async (spans) =>
      session.step(`the outlines of ${spans.length} boxes`, (await local.outline(spans)).slice(), greatestOf),
    assign: (values) => local.assign(values),
  };
  return boxes;
}
