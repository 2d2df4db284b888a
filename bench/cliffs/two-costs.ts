// A rebalance of two costs with a hundred coarse items a part, beside a fresh cut of the same items.
import { balance, rebalance } from 'curvecut';
import type { Cliff, CliffRow } from '../support/cliff.js';
import { lognormalLoads, uniform } from '../support/inputs.js';
import { percent } from '../support/report.js';
import { checkSame, timeWarm } from '../support/timing.js';

const ITEMS_A_PART = 100;
const RUNS = { runs: 3, warmUps: 0 };

async function rowFor(count: number, factor: number): Promise<CliffRow> {
  const parts = Math.ceil(count / ITEMS_A_PART);
  const points = uniform(count);
  const loads = lognormalLoads(count);
  const heated = loads.map((load, item) => (points.positions[3 * item] < 0.3 ? factor * load : load));
  const previous = balance({ ...points, loads, secondLoads: 'count' }, { parts });
  const items = { ...points, loads: heated, secondLoads: 'count' as const };
  const [fresh, next] = [balance(items, { parts }), rebalance(items, { previous })];
  const besideMs = await timeWarm(
    () => balance(items, { parts }),
    ({ owners }) => checkSame('owners', owners, fresh.owners),
    RUNS,
  );
  const milliseconds = await timeWarm(
    () => rebalance(items, { previous }),
    ({ owners }) => checkSame('owners', owners, next.owners),
    RUNS,
  );
  const byOne = rebalance({ ...points, loads: heated }, { previous: balance({ ...points, loads }, { parts }) });
  const moved = `moves ${percent(next.moves.share)}, and one cost ${percent(byOne.moves.share)}`;
  const name = `two costs, a slab ${factor} times as dear: ${moved}`;
  return { name, items: count, parts, milliseconds, beside: 'a fresh cut', besideMs, mostTimes: 2 };
}

const cliff: Cliff = async (maxItems) => {
  const rows: CliffRow[] = [];
  for (const count of new Set([1e5, 1e6].map((count) => Math.min(count, maxItems)))) {
    for (const factor of [2, 3]) rows.push(await rowFor(count, factor));
  }
  return rows;
};

export default cliff;
