// New ranges where a part must draw on many donors: it takes them where they touch each other, as far as it can.
import type { Task } from '../../../core/task.js';
import type { Piece } from './draft.js';
import { findLumps } from './lumps.js';
import type { Stretch } from './neighbours.js';
import { type Offers, type Site, sitesOf } from './offers.js';
import type { Problem } from './problem.js';

/** What a new range at this site would cover. */
function stretchAt(offers: Offers, site: Site): Stretch & { site: Site } {
  const { piece, side } = site;
  const [left, right, cut] = side === 'after' ? [piece, piece.after, piece.to] : [piece.before, piece, piece.from];
  return { from: cut - offers.offerOf(left), to: cut + offers.offerOf(right), site };
}

/** Fills the takers one after another, from the heaviest lump down. */
export function* gather(problem: Problem, offers: Offers, offering: Piece[], takers: number[]): Task<void> {
  const { piecesOf, layout } = offers.draft;
  // A boundary between two donors is listed once.
  const sites = sitesOf(offering).filter(({ piece, side }) => side === 'after' || offers.offerOf(piece.before) === 0);
  const stretches: (Stretch & { site?: Site })[] = [
    ...takers.flatMap((part) => piecesOf[part]),
    ...sites.map((site) => stretchAt(offers, site)),
  ].sort((a, b) => a.from - b.from);
  yield;
  const lumps = (yield* findLumps(problem, layout, stretches)).map((indices) => {
    const members = indices.map((index) => stretches[index]);
    return { members, load: members.reduce((sum, { from, to }) => sum + to - from, 0) };
  });
  const ordered = lumps
    .sort((a, b) => b.load - a.load)
    .flatMap(({ members }) => members.flatMap(({ site }) => site ?? []));
  let turn = 0;
  yield* offers.openRanges(ordered, () => {
    while (turn < takers.length && offers.roomOf(takers[turn]) <= 0) turn++;
    return takers[turn];
  });
}
