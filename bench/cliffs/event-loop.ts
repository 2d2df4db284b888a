// The longest time for which each asynchronous call holds the event loop, on many items and on many parts.
import { createBalancer } from 'curvecut';
import { partitionGraph } from 'curvecut/graph';
import {
  createGhostExchange,
  joinGroup,
  linkPorts,
  migrate,
  portTransport,
  shardedBalance,
  shardedRebalance,
} from 'curvecut/group';
import type { Cliff, CliffRow } from '../support/cliff.js';
import { longestHold } from '../support/event-loop.js';
import { cube } from '../support/graph-inputs.js';
import { lognormalParts, uniform } from '../support/inputs.js';

const MOST_HOLD_MS = 250;
const GRAPH = { items: 4e6, parts: 256 };
const SIZES = [
  { count: 3e7, itemsAPart: 1e5, hasEveryCall: true },
  { count: 4e5, itemsAPart: 4, hasEveryCall: true },
  { count: 2e6, itemsAPart: 2, hasEveryCall: false },
];

const cliff: Cliff = async (maxItems) => {
  const balancer = await createBalancer({ backend: 'cpu' });
  const transport = portTransport(linkPorts(1)[0]);
  const group = await joinGroup(transport);
  const rows: CliffRow[] = [];
  const measureFor =
    (items: number, parts: number) =>
    async <T>(call: string, run: () => Promise<T>): Promise<T> => {
      const { result, milliseconds } = await longestHold(run);
      const name = `longest hold of the event loop: ${call}`;
      rows.push({ name, items, parts, milliseconds, beside: 'the most allowed', besideMs: MOST_HOLD_MS, mostTimes: 1 });
      return result;
    };
  for (const { count, itemsAPart, hasEveryCall } of SIZES) {
    const items = Math.min(count, maxItems);
    const parts = Math.ceil(items / itemsAPart);
    const points = uniform(items);
    const loads = new Float32Array(items).map((_, item) => 1 + 0.3 * points.positions[3 * item]);
    const radius = Math.cbrt(0.5 / items);
    const measure = measureFor(items, parts);

    const curve = await measure('balance', () => balancer.balance(points, { parts }));
    await measure('locate', () => balancer.locate(curve.plan, points.positions));
    const heated = { ...points, loads };
    const [uneven, fewer] = [lognormalParts(parts), curve.parts.slice(Math.floor(parts / 20))];
    await measure('uneven shares', () => balancer.balance(heated, { parts: uneven }));
    await measure("Shamrock's", () => balancer.balance(heated, { parts, strategy: 'shamrock' }));
    if (!hasEveryCall) continue;
    await measure('ties together', () => balancer.balance(heated, { parts, ties: 'together' }));
    await measure('parts that leave', () =>
      balancer.rebalance(points, { previous: curve, parts: fewer, tolerance: 1.5 }),
    );
    const previous = { owners: curve.owners, parts };
    await measure('rebalance with no plan', () => balancer.rebalance(heated, { previous, tolerance: 1.5 }));
    await measure('rebalance', () => balancer.rebalance(heated, { previous: curve }));
    const byTwo = await measure('two costs', () => balancer.balance({ ...heated, secondLoads: 'count' }, { parts }));
    const cooled = { ...points, loads: loads.map((load) => 1 / load), secondLoads: 'count' as const };
    await measure('rebalance of two costs', () => balancer.rebalance(cooled, { previous: byTwo, tolerance: 1.25 }));
    const sets = new Int32Array(items).map((_, item) => item >> 2);
    const pins = sets.map((set) => (set % 100 === 0 ? 0 : -1));
    await measure('sets and pins', () => balancer.balance({ ...points, sets, pins }, { parts }));
    const halves = sets.map((_, item) => (item % 2) - 1);
    await measure('a set of half the items', () => balancer.balance({ ...points, sets: halves }, { parts }));
    await measure('a margin', () => balancer.rebalance(heated, { previous: curve, margin: radius }));
    const boxes = await measure('boxes', () => balancer.balance(points, { parts, strategy: 'boxes' }));
    await measure('rebalance of boxes', () => balancer.rebalance(heated, { previous: boxes }));
    await measure('planes', () => balancer.balance(heated, { parts, strategy: 'boxes', planes: { step: 2 ** -10 } }));
    await measure('ghosts', () => balancer.findGhosts(points, curve, { radius }));
    await measure('shardedBalance', () => shardedBalance(group, points, { parts }));
    await measure('shardedRebalance', () => shardedRebalance(group, heated, { previous: curve, tolerance: 1.1 }));
    await measure('migrate', () => migrate(group, curve, { positions: points.positions, loads }));
    await measure('ghost exchange set-up', () => createGhostExchange(group, points, curve, { radius }));
  }
  const graph = cube(Math.floor(Math.cbrt(Math.min(GRAPH.items, maxItems))));
  await measureFor(graph.starts.length - 1, GRAPH.parts)('partitionGraph', () =>
    partitionGraph(graph, { parts: GRAPH.parts, balancer }),
  );
  transport.close();
  balancer.destroy();
  return rows;
};

export default cliff;
