// The boxes of all ranks' items, as if their shards were joined in rank order. Every question is one round.
import type { BoxedItems, LoadSummary } from '../../core/boxed-items.js';
import type { Session } from '../messaging/session.js';

/** A mark takes 16 bytes, or 8 if the loads are equal. Twice as many would save few rounds. */
const MARK_BUDGET = 2048;

type Summary = LoadSummary & { count: number };

function mergeSummaries(left: Summary, right: Summary): Summary {
  if (left.count === 0 || right.count === 0) return left.count === 0 ? right : left;
  return {
    count: left.count + right.count,
    total: left.total + right.total,
    lightest: right.lightest < left.lightest ? right.lightest : left.lightest,
    heaviest: right.heaviest > left.heaviest ? right.heaviest : left.heaviest,
  };
}

const greatestOf = (left: BigUint64Array, right: BigUint64Array): BigUint64Array =>
  left.map((value, at) => (right[at] > value ? right[at] : value));

/** @param firstItem the index of this rank's first item among those of all ranks */
export async function shardedBoxes(session: Session, local: BoxedItems, firstItem: number): Promise<BoxedItems> {
  const { count, total, lightest, heaviest } = local;
  const all = await session.step('the totals', { count, total, lightest, heaviest }, mergeSummaries);
  return {
    ...all,
    markBudget: MARK_BUDGET,
    divide: (pivots, axes) =>
      local.divide(
        pivots.map((pivot) => pivot && { ...pivot, item: Math.max(0, Math.min(pivot.item - firstItem, count)) }),
        axes,
      ),
    async tally(rulers, marks) {
      const shifted = rulers.map((ruler) =>
        ruler.tie === undefined ? ruler : { ...ruler, first: ruler.first - BigInt(firstItem) },
      );
      const own = (await local.tally(shifted, marks)).slice();
      const step = `the tallies of ${rulers.length} boxes`;
      if (all.lightest !== all.heaviest) return session.sum(step, own);
      // Equal loads need not travel.
      const counts = await session.sum(
        step,
        own.filter((_, at) => at % 2 === 0),
      );
      return own.map((_, at) => (at % 2 === 0 ? counts[at >> 1] : counts[at >> 1] * all.heaviest));
    },
    outline: async (spans) =>
      session.step(`the outlines of ${spans.length} boxes`, (await local.outline(spans)).slice(), greatestOf),
    assign: (values) => local.assign(values),
  };
}
