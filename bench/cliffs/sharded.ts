// Many parts on two ranks, each beside the same kind of input on fewer.
import type { Cliff } from '../support/cliff.js';
import { hasOpenMpi, runOnRanks } from '../support/run-on-ranks.js';

const ITEMS_A_PART = 20;
const [FEW_PARTS, MANY_PARTS] = [256, 4096];

function timeUneven(parts: number): number {
  const count = ITEMS_A_PART * parts;
  return runOnRanks(2, { kind: 'balance', shape: 'uniform', count, loads: 'Pareto', parts, areUneven: true });
}

function timeLognormal(count: number, parts: number): number {
  return runOnRanks(2, { kind: 'balance', shape: 'uniform', count, loads: 'lognormal', parts });
}

const cliff: Cliff = async (maxItems) => {
  if (!hasOpenMpi()) return [];
  const quarter = Math.min(10_000, Math.ceil(maxItems / ITEMS_A_PART / 4));
  const items = Math.min(4e6, maxItems);
  return [
    {
      name: 'Pareto loads, lognormal shares, 2 ranks',
      items: 4 * quarter * ITEMS_A_PART,
      parts: 4 * quarter,
      milliseconds: timeUneven(4 * quarter),
      beside: 'a quarter of the items and parts',
      besideMs: timeUneven(quarter),
      mostTimes: 6,
    },
    {
      name: 'lognormal loads, 2 ranks',
      items,
      parts: MANY_PARTS,
      milliseconds: timeLognormal(items, MANY_PARTS),
      beside: `${FEW_PARTS} parts`,
      besideMs: timeLognormal(items, FEW_PARTS),
      mostTimes: 5.6,
    },
  ];
};

export default cliff;
