// The orders in which two holders' stretches are joined into a loop, the holder's first and then its partner's. A trade
// changes an arc only at its two ends, so the order decides which items can change hands.
import type { Stretch } from '../division.js';
import type { Holdings } from '../holdings.js';
import { Loop } from '../loop.js';
import type { Limits } from './limits.js';

/** An item is worth a cut of its own if it is more than this share of the holder's excess. */
const HEAVY_SHARE = 1 / 4;

/** Puts the stretches with the most of the first cost for each unit of the second at the front. */
function dearestFirst({ sketch, stretches }: Holdings, holder: number): Stretch[] {
  return stretches[holder]
    .map((stretch) => ({ stretch, loads: sketch.loadsBetween(stretch.from, stretch.to) }))
    .sort((a, b) => b.loads.first * a.loads.second - a.loads.first * b.loads.second)
    .map(({ stretch }) => stretch);
}

/** The curve index of the heaviest item inside the holder's stretches that the partner has room for, if it matters. */
function heavyItemFor(holdings: Holdings, { fills }: Limits, holder: number, partner: number): number | undefined {
  const { sketch, stretches, loads } = holdings;
  const cost = loads.second[holder] > fills.second[holder] ? 'second' : 'first';
  const prefixes = sketch[cost];
  const room = fills[cost][partner] - loads[cost][partner];
  let found: number | undefined;
  let heaviest = HEAVY_SHARE * Math.max(loads[cost][holder] - fills[cost][holder], 0);
  for (const { from, to } of stretches[holder]) {
    for (let segment = sketch.segmentAt(from) + 1; sketch.knots[segment + 1] < to; segment++) {
      const load = prefixes[segment + 1] - prefixes[segment];
      if (!sketch.isWhole[segment] || load <= heaviest || load > room) continue;
      found = sketch.knots[segment];
      heaviest = load;
    }
  }
  return found;
}

export function loopsOf(holdings: Holdings, limits: Limits, holder: number, partner: number): Loop[] {
  const [own, theirs] = [dearestFirst(holdings, holder), dearestFirst(holdings, partner).reverse()];
  // Both holders' dearest items meet at one joint, and their cheapest at the other.
  const orders = [[...own, ...theirs]];
  // A cut that they share is a joint, so that moving it adds no range.
  for (const mine of own) {
    for (const other of theirs) {
      if (mine.to !== other.from && other.to !== mine.from) continue;
      const [ownRest, theirRest] = [own.filter((kept) => kept !== mine), theirs.filter((kept) => kept !== other)];
      if (mine.to === other.from) orders.push([...ownRest, mine, other, ...theirRest]);
      else orders.push([mine, ...ownRest, ...theirRest, other]);
    }
  }
  // A heavy item is at a joint, so that it can go alone.
  const heavy = heavyItemFor(holdings, limits, holder, partner);
  if (heavy !== undefined) {
    const { from, to } = own.find((stretch) => stretch.from < heavy && heavy < stretch.to) as Stretch;
    orders.push([{ from: heavy, to }, ...own.filter((kept) => kept.from !== from), { from, to: heavy }, ...theirs]);
  }
  return orders.map((order) => new Loop(holdings.sketch, order));
}
