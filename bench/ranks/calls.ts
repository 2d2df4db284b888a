// Every group call, with a part for each rank, on uniform points in a periodic cube with lognormal loads.
// Boxes join and leave on Plummer points, whose far outliers and dense core take the most rounds.
import { balance, type Plan, rebalance } from 'curvecut';
import {
  createDirectory,
  createGhostExchange,
  type Group,
  migrate,
  shardedBalance,
  shardedRebalance,
} from 'curvecut/group';
import { shardOf } from '../support/group-inputs.js';
import { lognormalLoads, plummer, uniform } from '../support/inputs.js';
import { checkSame } from '../support/timing.js';
import { Network, type Traffic } from './network.js';

type Owned = { owners: Int32Array };

export const TOLERANCE = 1.01;
/** About half of what a rebalance moves with no cap. */
const MAX_MOVED = { curve: 0.007, boxes: 0.025 };
/**
 * Each rank plans two costs on 256 parts in 45 MB, so one process cannot hold 256 of them. Past `most` ranks, `standIns`
 * hold the same items and parts, since a link of the tree carries the same bytes however deep that is.
 */
export const TWO_COST_RANKS = { most: 64, standIns: 8 };
const NEIGHBOURS = 50;
const CUBE = { dimensions: 3 as const, bounds: { min: [0, 0, 0], max: [1, 1, 1] }, periodic: true };

/** The loads with a fifth more on a tenth of the cube. */
const heated = (positions: Float64Array, loads: Float64Array): Float64Array =>
  loads.map((load, item) => (positions[3 * item] < 0.3 && positions[3 * item + 1] < 1 / 3 ? 1.2 * load : load));

/** The traffic of each call whose name has `only` in it. The owners are checked against those of one process. */
export async function countCalls(ranks: number, itemsARank: number, only = ''): Promise<Map<string, Traffic>> {
  const network = await Network.of(ranks);
  const counted = new Map<string, Traffic>();
  const count = ranks * itemsARank;
  const all = { ...CUBE, positions: uniform(count).positions, loads: lognormalLoads(count) };
  const hot = heated(all.positions, all.loads);
  const secondLoads = all.loads.map((_, item) => 1 + all.positions[3 * item + 2]);
  const shard = (loads: Float64Array, group: Group, second?: Float64Array) => ({
    ...CUBE,
    ...shardOf({ ...all, loads }, group),
    secondLoads: second && shardOf({ ...all, loads: second }, group).loads,
  });
  const forTwoCosts = ranks > TWO_COST_RANKS.most ? await Network.of(TWO_COST_RANKS.standIns) : network;
  const run = async <T>(name: string, call: (group: Group) => Promise<T>): Promise<T[]> => {
    const { results, ...traffic } = await (name.includes('two costs') ? forTwoCosts : network).run(call);
    if (name.includes(only)) counted.set(name, traffic);
    return results;
  };
  const cut = async (name: string, alone: () => Owned, call: (group: Group) => Promise<Owned>) => {
    if (!name.includes(only)) return;
    const owners = (await run(name, call)).flatMap((result) => Array.from(result.owners));
    checkSame(`the owners of ${name}`, owners, alone().owners);
  };

  const tolerant = { parts: ranks, tolerance: TOLERANCE };
  const strategies = ['sweep', 'round-robin', 'shamrock', 'boxes'] as const;
  for (const options of [tolerant, ...strategies.map((strategy) => ({ parts: ranks, strategy }))]) {
    await cut(
      `balance, ${'strategy' in options ? options.strategy : 'optimal'}`,
      () => balance(all, options),
      (group) => shardedBalance(group, shard(all.loads, group), options),
    );
  }
  await cut(
    'balance, two costs',
    () => balance({ ...all, secondLoads }, tolerant),
    (group) => shardedBalance(group, shard(all.loads, group, secondLoads), tolerant),
  );

  const onCurve = balance(all, tolerant);
  const rebalanceFrom = async (name: string, plan: () => Plan, maxMoved?: number, second?: Float64Array) => {
    if (!name.includes(only)) return;
    const options = { previous: { plan: plan() }, tolerance: TOLERANCE, maxMoved };
    await cut(
      name,
      () => rebalance({ ...all, loads: hot, secondLoads: second }, options),
      (group) => shardedRebalance(group, shard(hot, group, second), options),
    );
  };
  const inBoxes = (): Plan => balance(all, { parts: ranks, strategy: 'boxes' }).plan;
  const byTwo = (): Plan => balance({ ...all, secondLoads }, tolerant).plan;
  await rebalanceFrom('rebalance, curve', () => onCurve.plan);
  await rebalanceFrom('rebalance, curve, capped', () => onCurve.plan, MAX_MOVED.curve);
  await rebalanceFrom('rebalance, boxes', inBoxes);
  await rebalanceFrom('rebalance, boxes, capped', inBoxes, MAX_MOVED.boxes);
  await rebalanceFrom('rebalance, two costs', byTwo, undefined, secondLoads);
  const clustered = { ...plummer(count), loads: all.loads };
  const changes = { 'one joins': 1, 'an eighth join': ranks / 8, 'a quarter leave': -ranks / 4 };
  for (const [change, added] of Object.entries(changes)) {
    const name = `rebalance, boxes, ${change}`;
    if (!name.includes(only)) continue;
    const { plan } = balance(clustered, { parts: ranks, strategy: 'boxes' });
    const options = { previous: { plan }, parts: ranks + Math.ceil(added), tolerance: TOLERANCE };
    await cut(
      name,
      () => rebalance(clustered, options),
      (group) => shardedRebalance(group, shardOf(clustered, group), options),
    );
  }
  if (only.includes('balance')) return counted;

  const { plan } = onCurve;
  const homes = await run('migrate, first', (group) => {
    const first = group.rank * itemsARank;
    const { positions, loads } = shard(hot, group);
    const ids = new Uint32Array(itemsARank).map((_, item) => first + item);
    const owners = onCurve.owners.subarray(first, first + itemsARank);
    return migrate(group, { plan, owners }, { positions, loads: loads as Float64Array, ids });
  });
  const next = rebalance({ ...all, loads: hot }, { previous: onCurve, tolerance: TOLERANCE });
  await run('migrate, later', (group) => {
    const { columns } = homes[group.rank];
    return migrate(group, { plan: next.plan, owners: Int32Array.from(columns.ids, (id) => next.owners[id]) }, columns);
  });

  const radius = Math.cbrt((3 * NEIGHBOURS) / (4 * Math.PI * count));
  const setUp = (name: string, radiusOf: (ids: Uint32Array) => number | Float64Array) =>
    run(name, (group) => {
      const { columns, owners } = homes[group.rank];
      const items = { ...CUBE, positions: columns.positions };
      return createGhostExchange(group, items, { plan, owners }, { radius: radiusOf(columns.ids) });
    });
  const exchanges = await setUp('ghosts, one radius', () => radius);
  await setUp('ghosts, a radius each', (ids) => Float64Array.from(ids, (id) => radius * (0.75 + (id % 64) / 128)));
  const ghosts = await run('ghosts, forward', ({ rank }) => exchanges[rank].forward(homes[rank].columns));
  await run('ghosts, reverse', ({ rank }) =>
    exchanges[rank].reverse({ loads: ghosts[rank].loads }, { loads: homes[rank].columns.loads }),
  );

  const directories = (await network.run(async (group) => createDirectory(group))).results;
  await run('directory, update', ({ rank }) => directories[rank].update(homes[rank].columns.ids, homes[rank].owners));
  await run('directory, lookup', ({ rank }) => directories[rank].lookup(homes[rank].columns.ids));
  return counted;
}
