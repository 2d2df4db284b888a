// New ranges where a part must draw on many donors: it takes them where they touch each other, as far as it can.
import { sorted, type Task } from '../../../core/task.js';
import type { Piece } from './draft.js';
import { findLumps, type KeyEstimates } from './lumps.js';
import type { Stretch } from './neighbours.js';
import { type Offers, type Site, sitesOf } from './offers.js';

/** What a new range at this site would cover. */
function stretchAt(offers: Offers, site: Site): Stretch & { site: Site } {
  const { piece, side } = site;
  const [left, right, cut] = side === 'after' ? [piece, piece.after, piece.to] : [piece.before, piece, piece.from];
  return { from: cut - offers.offerOf(left), to: cut + offers.offerOf(right), site };
}

/** Fills the takers one after another, from the heaviest lump down. */
export function* gather(
  offers: Offers,
  offering: Piece[],
  takers: number[],
  estimates: KeyEstimates | undefined,
): Task<void> {
  const { piecesOf } = offers.draft;
  // A boundary between two donors is listed once.
  const sites = sitesOf(offering).filter(({ piece, side }) => side === 'after' || offers.offerOf(piece.before) === 0);
  yield;
  const stretches = yield* sorted<Stretch & { site?: Site }>(
    [...takers.flatMap((part) => piecesOf[part]), ...sites.map((site) => stretchAt(offers, site))],
    (a, b) => a.from - b.from,
  );
  yield;
  const lumps = (yield* findLumps(stretches, estimates)).map((indices) => {
    const members = indices.map((index) => stretches[index]);
    return { members, load: members.reduce((sum, { from, to }) => sum + to - from, 0) };
  });
  const heaviestFirst = yield* sorted(lumps, (a, b) => b.load - a.load);
  const ordered = heaviestFirst.flatMap(({ members }) => members.flatMap(({ site }) => site ?? []));
  yield;
  let turn = 0;
  yield* offers.openRanges(ordered, () => {
    while (turn < takers.length && offers.roomOf(takers[turn]) <= 0) turn++;
    return takers[turn];
  });
}
