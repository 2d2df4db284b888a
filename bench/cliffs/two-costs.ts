// A rebalance of two costs with a hundred coarse items a part, beside a fresh cut of the same items.
import { balance, rebalance } from 'curvecut';
import type { Cliff, CliffRow } from '../support/cliff.js';
import { lognormalLoads, uniform } from '../support/inputs.js';
import { percent } from '../support/report.js';
import { median } from '../support/timing.js';

const ITEMS_A_PART = 100;
const RUNS = 3;

/** The last result, and the median time. */
function timed<T>(call: () => T): [T, number] {
  let result!: T;
  const times = Array.from({ length: RUNS }, () => {
    const start = performance.now();
    result = call();
    return performance.now() - start;
  });
  return [result, median(times)];
}

function rowFor(count: number, factor: number): CliffRow {
  const parts = Math.ceil(count / ITEMS_A_PART);
  const points = uniform(count);
  const loads = lognormalLoads(count);
  const heated = loads.map((load, item) => (points.positions[3 * item] < 0.3 ? factor * load : load));
  const previous = balance({ ...points, loads, secondLoads: 'count' }, { parts });
  const items = { ...points, loads: heated, secondLoads: 'count' as const };
  const [, besideMs] = timed(() => balance(items, { parts }));
  const [{ moves }, milliseconds] = timed(() => rebalance(items, { previous }));
  const byOne = rebalance({ ...points, loads: heated }, { previous: balance({ ...points, loads }, { parts }) });
  const moved = `moves ${percent(moves.share)}, and one cost ${percent(byOne.moves.share)}`;
  const name = `two costs, a slab ${factor} times as dear: ${moved}`;
  return { name, items: count, parts, milliseconds, beside: 'a fresh cut', besideMs, mostTimes: 2 };
}

const cliff: Cliff = async (maxItems) =>
  [...new Set([1e5, 1e6].map((count) => Math.min(count, maxItems)))].flatMap((count) =>
    [2, 3].map((factor) => rowFor(count, factor)),
  );

export default cliff;
