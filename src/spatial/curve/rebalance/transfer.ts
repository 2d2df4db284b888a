// Matches what parts can give with what others can take, and moves that load once: across a boundary that they share
// if they have one, and otherwise as a new range.
import { isPauseDue, sorted, type Task } from '../../../core/task.js';
import { byGroup, type Draft, type Piece, sizeOf } from './draft.js';
import { gather } from './gather.js';
import { lend } from './lend.js';
import { estimateKeys, type KeyEstimates } from './lumps.js';
import { type Tile, tilesOf } from './neighbours.js';
import { Offers, sitesOf } from './offers.js';
import type { Groups, Problem } from './problem.js';

/** Small ranges shrink first and large ones grow first, which keeps most of each part in one. */
function* acrossBoundaries(offers: Offers, offering: Piece[]): Task<void> {
  yield;
  const sites = sitesOf(offering).map(({ piece, side }) => ({
    piece,
    side,
    order: sizeOf(piece) / (sizeOf(piece[side] ?? piece) + 1),
  }));
  for (const [turn, { piece, side }] of (yield* sorted(sites, (a, b) => a.order - b.order)).entries()) {
    if (isPauseDue(turn)) yield;
    offers.pass(piece, side);
  }
}

/**
 * @param give how much each part can give, and `take` how much it can take; both are used up in place
 * @param within if given, no load crosses between these groups
 */
export function* transfer(
  problem: Problem,
  draft: Draft,
  give: Float64Array,
  take: Float64Array,
  within: Groups | undefined,
): Task<void> {
  if (!take.some((room) => room > 0)) return;
  yield;
  const allOffers = new Offers(draft, give, take);
  const allOffering = (): Piece[] => draft.pieces().filter((piece) => allOffers.offerOf(piece) > 0);
  /** The sets of parts that deal with each other. */
  const markets = (): { offers: Offers; offering: Piece[]; parts: number[] }[] =>
    within
      ? Array.from(byGroup(allOffering()), ([group, offering]) => ({
          offers: new Offers(draft, give, take, group),
          offering,
          parts: within.members[group] ?? [],
        }))
      : [{ offers: allOffers, offering: allOffering(), parts: [...take.keys()] }];

  for (const { offers, offering } of markets()) yield* acrossBoundaries(offers, offering);
  // Both take look-ups, so the markets share them.
  let estimates: KeyEstimates | undefined;
  let tiles: Map<Piece, Tile[]> | undefined;
  for (const { offers, offering, parts } of markets()) {
    yield;
    const takers = parts.filter((part) => take[part] > 0);
    if (offering.length === 0 || takers.length === 0) continue;
    if (takers.length === 1 || takers.every((part) => draft.piecesOf[part].length === 0)) {
      estimates ??= yield* estimateKeys(problem, draft.layout);
      yield* gather(offers, offering, takers, estimates);
    } else {
      tiles ??= yield* tilesOf(problem, draft.layout, allOffering());
      yield* lend(offers, offering, takers, tiles);
    }
  }
}
