// Pareto loads on very many parts, no two of one size: the time, and the longest hold of the event loop.
import { createBalancer, type Parts } from 'curvecut';
import { checkerFor } from '../support/check-cuts.js';
import type { Cliff, CliffRow } from '../support/cliff.js';
import { longestHold } from '../support/event-loop.js';
import { lognormalParts, paretoLoads, uniform } from '../support/inputs.js';
import { timeWarm } from '../support/timing.js';

const ITEMS = 2e6;
const ITEMS_A_PART = [20, 2];
const FEW_PARTS = 256;

const cliff: Cliff = async (maxItems) => {
  const balancer = await createBalancer({ backend: 'cpu' });
  const items = Math.min(ITEMS, maxItems);
  const points = { ...uniform(items), loads: paretoLoads(items, 1.1) };
  const measure = async (parts: Parts, warmUps: number): Promise<{ milliseconds: number; holdMs: number }> => {
    const check = checkerFor(points, parts);
    let holdMs = 0;
    const call = async () => {
      const held = await longestHold(() => balancer.balance(points, { parts }));
      holdMs = held.milliseconds;
      return held.result;
    };
    const milliseconds = await timeWarm(call, check, { runs: 1, warmUps });
    return { milliseconds, holdMs };
  };

  const onePass = await measure(FEW_PARTS, 2);
  const rows: CliffRow[] = [];
  for (const itemsAPart of ITEMS_A_PART) {
    const parts = Math.ceil(items / itemsAPart);
    const equal = await measure(parts, 0);
    const uneven = await measure(lognormalParts(parts), 0);
    rows.push(
      {
        name: 'Pareto loads, lognormal shares',
        items,
        parts,
        milliseconds: uneven.milliseconds,
        beside: 'equal shares',
        besideMs: equal.milliseconds,
        mostTimes: 3,
      },
      {
        name: 'its longest hold of the event loop',
        items,
        parts,
        milliseconds: uneven.holdMs,
        beside: `a whole call on ${FEW_PARTS} parts, and 100 ms`,
        besideMs: onePass.milliseconds + 100,
        mostTimes: 1.5,
      },
    );
  }
  balancer.destroy();
  return rows;
};

export default cliff;
