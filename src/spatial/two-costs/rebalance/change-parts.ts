// Hands out what departed parts hold, and fills the parts that have claims.
import type { Task } from '../../../core/task.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import { absorb, type Division, divisionAt } from '../division.js';
import { Holdings } from '../holdings.js';
import { type Limits, limitsAt } from '../trades/limits.js';
import { Trader } from '../trades/trader.js';
import type { Restoring } from './rounds.js';

export function* changeParts(
  { sketch: sampled, levels, budget }: Restoring,
  start: Division,
  { claims, floors }: Pick<Limits, 'claims' | 'floors'>,
): Task<Division> {
  const { first, parts } = sampled.costs;
  const isPart = (holder: number): boolean => holder !== DEPARTED && holder < parts.length;
  const withoutOrphans = (division: Division): Division => absorb(division, (range) => !isPart(division.owners[range]));
  // Each range of a departed part is a holder of its own, so that its loops stay small.
  let holderCount = parts.length;
  const holders = start.owners.map((owner) => (owner === DEPARTED ? holderCount++ : owner));
  const sketch = yield* sampled.around(start.bounds);
  const limits = limitsAt(sketch, levels, holderCount);
  limits.claims.set(claims);
  limits.floors.set(floors);
  const changed = yield* budget.spend(start, function* (allowance) {
    const holdings = Holdings.of(sketch, { bounds: start.bounds, owners: holders }, holderCount);
    yield* new Trader(holdings, limits, allowance).relieveEach();
    const division = yield* holdings.toDivision();
    return division.owners.some(isPart) ? withoutOrphans(division) : divisionAt([0], [0], first.view.count);
  });
  return changed ?? withoutOrphans(start);
}
