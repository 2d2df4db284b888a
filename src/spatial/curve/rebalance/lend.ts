// New ranges where many parts have room: each goes to one that touches it in space, if such a part has enough.
import { isPauseDue, sorted, type Task } from '../../../core/task.js';
import { CROWDED_WORTH, ENOUGH_RANGES, FAR_TOUCH, NEIGHBOUR_ROOM } from '../../rebalancing/tuning.js';
import type { Piece } from './draft.js';
import type { Tile } from './neighbours.js';
import { type Offers, type Site, sitesOf } from './offers.js';
import { RoomQueue } from './queue.js';

/** @param tiles what lies beside each piece, where that is known */
export function* lend(offers: Offers, offering: Piece[], takers: number[], tiles: Map<Piece, Tile[]>): Task<void> {
  const isCrowded = (part: number): boolean => offers.draft.piecesOf[part].length >= ENOUGH_RANGES;
  const roomForRange = (part: number): number => offers.roomOf(part) * (isCrowded(part) ? CROWDED_WORTH : 1);

  /** The part with enough room that touches most of a new range here, or else the one with most room. */
  function receiverAt({ piece, side }: Site, roomiest: number): { part: number; touch: number } {
    // A new range tends to grow in the calls that follow.
    const reach = 2 * offers.offerOf(piece);
    const enough = Math.min(reach, NEIGHBOUR_ROOM * roomForRange(roomiest));
    const touches = new Map<number, number>();
    let best = { part: roomiest, touch: 0 };
    for (const { from, to, across } of tiles.get(piece) ?? []) {
      if (to <= piece.from || from >= piece.to) continue;
      const distance = side === 'before' ? from - piece.from : piece.to - to;
      for (const part of across) {
        const room = offers.roomOf(part);
        if (room <= 0 || room < enough || isCrowded(part)) continue;
        const touch = (touches.get(part) ?? 0) + (distance < Math.min(reach, room) ? 1 : FAR_TOUCH);
        touches.set(part, touch);
        if (touch > best.touch) best = { part, touch };
      }
    }
    return best;
  }

  const queue = new RoomQueue(takers, roomForRange);
  const rated: (Site & { touch: number; offer: number })[] = [];
  for (const site of sitesOf(offering)) {
    if (isPauseDue(rated.length)) yield;
    const touch = Math.floor(receiverAt(site, queue.roomiest() as number).touch);
    const { piece, side } = site;
    rated.push({ piece, side, touch, offer: offers.offerOf(piece) + offers.offerOf(piece[side]) });
  }
  const bestFirst = yield* sorted(rated, (a, b) => b.touch - a.touch || b.offer - a.offer);
  yield* offers.openRanges(bestFirst, (site) => {
    const roomiest = queue.roomiest();
    return roomiest === undefined ? undefined : receiverAt(site, roomiest).part;
  });
}
