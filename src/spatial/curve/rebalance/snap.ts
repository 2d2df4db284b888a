// Moves a draft's new cuts to the edges of items, with one batch of look-ups.
import type { CoveringItem, CurveView } from '../../../core/backend.js';
import type { Ranges } from '../../../core/ranges.js';
import { lastAtMost } from '../../../core/search.js';
import type { Task } from '../../../core/task.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import type { Goals } from '../../rebalancing/goals.js';
import { HEAVY_ITEM } from '../../rebalancing/tuning.js';
import { itemsCovering } from '../../view/look-ups.js';
import { type Draft, NEW_CUT, type Piece } from './draft.js';
import { type Start, toLayout } from './layout.js';

/**
 * Who gets an item that the draft divides among these pieces. It stays with its holder if that keeps any of it, or if
 * the item is heavy. Otherwise it goes to the piece with most of it.
 */
function ownerOfDivided(item: CoveringItem, sharers: Piece[], { layout }: Draft, goals: Goals): number {
  const [from, to] = [Number(item.start), Number(item.end)];
  const held = (piece: Piece): number => Math.min(piece.to, to) - Math.max(piece.from, from);
  const { owner } = sharers.reduce((best, piece) => (held(piece) > held(best) ? piece : best));
  const holder = layout.owners[lastAtMost(layout.bounds, item.curveIndex)];
  const isHeavy = sharers.length > 1 && to - from > HEAVY_ITEM * goals.targets[owner];
  const stays = holder !== DEPARTED && (isHeavy || sharers.some((piece) => piece.owner === holder));
  return stays ? holder : owner;
}

/** Only items that the draft moves whole change owner, so the result never moves more load than the draft does. */
export function* snap(view: CurveView, draft: Draft, goals: Goals): Task<Ranges> {
  const { bounds, prefixes } = draft.layout;
  // Whatever departed parts still hold weighs nothing, and goes to a neighbour.
  const pieces = draft.pieces().filter((piece) => piece.owner !== DEPARTED);
  const startsAtNewCut = (piece: Piece | undefined): boolean => piece?.range === NEW_CUT && piece.from < goals.total;
  const items = yield* itemsCovering(
    view,
    pieces.filter(startsAtNewCut).map((piece) => piece.from),
  );
  yield;
  const starts: Start[] = [{ curveIndex: 0, prefix: 0n, owner: pieces[0].owner }];
  for (let at = 0, cut = 0; at < pieces.length; ) {
    if (!startsAtNewCut(pieces[at])) {
      const { range, owner } = pieces[at++];
      if (range !== NEW_CUT) starts.push({ curveIndex: bounds[range], prefix: prefixes[range], owner });
      continue;
    }
    const item = items[cut];
    const sharers = at > 0 && pieces[at].from > Number(item.start) ? [pieces[at - 1]] : [];
    for (; startsAtNewCut(pieces[at]) && items[cut].curveIndex === item.curveIndex; cut++) sharers.push(pieces[at++]);
    starts.push(
      { curveIndex: item.curveIndex, prefix: item.start, owner: ownerOfDivided(item, sharers, draft, goals) },
      { curveIndex: item.curveIndex + 1, prefix: item.end, owner: pieces[at - 1].owner },
    );
  }
  yield;
  return toLayout(starts, view);
}
