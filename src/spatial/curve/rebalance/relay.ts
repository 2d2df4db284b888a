// A relay shifts a chain of existing boundaries by one amount. The parts in the middle keep their loads and no range
// is added, at the price of moving that amount once a hop. It stays within one group.

import { DEPARTED } from '../../../partition/match-parts.js';
import { MOST_HOPS, MOST_SEARCHED } from '../../rebalancing/tuning.js';
import { type Draft, opposite, type Piece, SIDES, type Side, sizeOf } from './draft.js';

/** One boundary's shift: `giver` hands load to the piece on that side of it. */
interface Shift {
  giver: Piece;
  side: Side;
}

/** Which way the load goes at a boundary that the search crosses, from `near` to the piece on that side of it. */
export type Direction = (near: Piece, side: Side) => Shift;
export const OUTWARD: Direction = (near, side) => ({ giver: near, side });
export const INWARD: Direction = (near, side) => ({ giver: near[side] as Piece, side: opposite(side) });

/** The last hop of a chain, which leads back to the others. */
interface Hop extends Shift {
  /** The part that the chain has reached. */
  part: number;
  previous: Hop | undefined;
  length: number;
  /** The most that the chain can carry. */
  amount: number;
}

/**
 * Applies the shortest relay between one of a part's `starts` and a part that can be its far end; of several, the one
 * that carries most. Returns whether there was one.
 * @param mostFor how much a part can take or give as the far end
 */
export function relay(
  draft: Draft,
  starts: Piece[],
  direction: Direction,
  most: number,
  mostFor: (part: number) => number,
): boolean {
  const queue: Hop[] = [];
  const extend = (pieces: Piece[], previous?: Hop): void => {
    for (const near of pieces) {
      if (queue.length > MOST_SEARCHED) return;
      for (const towards of SIDES) {
        const far = near[towards];
        if (!far || far.owner === DEPARTED || far.group !== near.group || starts.includes(far)) continue;
        const { giver, side } = direction(near, towards);
        const amount = Math.min(previous?.amount ?? most, sizeOf(giver));
        if (amount > 0)
          queue.push({ giver, side, part: far.owner, previous, length: (previous?.length ?? 0) + 1, amount });
      }
    }
  };
  extend(starts);
  const reached = new Set([starts[0]?.owner]);
  let [best, amount]: [Hop | undefined, number] = [undefined, 0];
  for (const hop of queue) {
    if (best && hop.length > best.length) break;
    const carried = Math.min(hop.amount, mostFor(hop.part));
    if (carried > amount) [best, amount] = [hop, carried];
    if (!best && hop.length < MOST_HOPS && !reached.has(hop.part)) extend(draft.piecesOf[hop.part], hop);
    reached.add(hop.part);
  }
  for (let hop = best; hop; hop = hop.previous) draft.hand(hop.giver, hop.side, amount);
  for (let hop = best; hop; hop = hop.previous) draft.tidy(hop.giver);
  return best !== undefined;
}
