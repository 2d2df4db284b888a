// Spends extra moves to have fewer ranges. An *island* is any piece of a part but its largest.
import { sorted, type Task } from '../../../core/task.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import type { Goals } from '../../rebalancing/goals.js';
import { FEW_RANGES, MANY_RANGES, MOST_RELAYS, type RepairEffort } from '../../rebalancing/tuning.js';
import { byGroup, type Draft, type Piece, sizeOf } from './draft.js';
import { INWARD, OUTWARD, relay } from './relay.js';

const bySize = (a: Piece, b: Piece): number => sizeOf(a) - sizeOf(b);

/**
 * Relays all of a piece to parts with room, and then relays spare load to its owner until that has `least` again. If
 * that fails, or takes the draft's moved load over `mostMoved`, nothing changes.
 */
function dissolve(draft: Draft, goals: Goals, piece: Piece, least: number, mostMoved: number): void {
  const { loads, piecesOf } = draft;
  const { owner } = piece;
  // Load that comes round to another of the owner's pieces needs no room.
  const roomOf = (part: number): number => (part === owner ? Infinity : goals.ceilings[part] - loads[part]);
  const spareOf = (part: number): number => loads[part] - goals.floors[part] - goals.grain;
  draft.attempt(() => {
    for (let relays = 0; sizeOf(piece) > 0 || loads[owner] < least; relays++) {
      if (relays === MOST_RELAYS) return false;
      const isFound =
        sizeOf(piece) > 0
          ? relay(draft, [piece], OUTWARD, Infinity, roomOf)
          : relay(draft, piecesOf[owner], INWARD, least - loads[owner], spareOf);
      if (!isFound || draft.moved > mostMoved) return false;
    }
    return true;
  });
}

/**
 * Dissolves islands, the smallest first, since they cost the fewest moves and have the most surface for their load.
 * The more ranges there are, the more it may move.
 * @param needed the load that had to move anyway
 */
export function* repair(
  draft: Draft,
  goals: Goals,
  { least, rise, newRange, smallPlan = 0 }: RepairEffort,
  needed: number,
): Task<void> {
  const atFirst = draft.layout.owners.length;
  const ranges = atFirst + newRange * (draft.pieces().length - atFirst);
  const surplus = Math.max(0, Math.min(ranges / goals.partCount, MANY_RANGES) - FEW_RANGES);
  const price = least.price + surplus * rise.price;
  if (price === 0 || ranges <= smallPlan) return;
  const mostMoved = Math.min(draft.budget, draft.moved + (least.allowance + surplus * rise.allowance) * needed);
  yield;
  const islands = draft.piecesOf.flatMap((pieces) => (pieces.length > 1 ? pieces.toSorted(bySize).slice(0, -1) : []));
  for (const island of yield* sorted(islands.reverse(), bySize)) {
    const { owner } = island;
    if (sizeOf(island) === 0 || draft.piecesOf[owner].length < 2) continue;
    const leastLeft = Math.min(draft.loads[owner], goals.floors[owner] + goals.grain);
    dissolve(draft, goals, island, leastLeft, Math.min(mostMoved, draft.moved + price * goals.targets[owner]));
    yield;
  }
}

/** The most scattered parts each give up their small pieces, and take a range of a departed part in their place. */
export function* adopt(draft: Draft, goals: Goals, { adoption }: RepairEffort, mostMoved: number): Task<void> {
  if (adoption === 0) return;
  const { loads, piecesOf } = draft;
  const orphans = byGroup(
    draft
      .pieces()
      .filter((piece) => piece.owner === DEPARTED)
      .sort(bySize),
  );
  const scattered = [...piecesOf.keys()].filter((part) => piecesOf[part].length > 1);
  for (const part of scattered.sort((a, b) => piecesOf[b].length - piecesOf[a].length)) {
    const orphan = orphans.get(piecesOf[part][0]?.group)?.pop();
    if (!orphan || sizeOf(orphan) === 0) continue;
    const load = loads[part];
    const leastKept = Math.min(load, goals.floors[part]) - sizeOf(orphan);
    for (const piece of piecesOf[part].toSorted(bySize)) {
      if (loads[part] - sizeOf(piece) < leastKept) break;
      dissolve(draft, goals, piece, 0, Math.min(mostMoved, draft.moved + adoption * sizeOf(piece)));
      yield;
    }
    if (loads[part] === load) continue;
    if (orphan.before?.owner !== part) draft.open(orphan, 'before', part);
    draft.hand(orphan, 'before', Math.min(sizeOf(orphan), Math.max(load, goals.ceilings[part]) - loads[part]));
    draft.tidy(orphan);
  }
}
