import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { shardedRebalance } from '../../../src/entries/group.js';
import { balance, rebalance } from '../../../src/entries/index.js';
import { runs } from '../../support/arbitraries.js';
import { errorsOnRanks } from '../../support/group.js';
import { oracleKeys } from '../../support/oracle.js';
import { ownersByPlan } from '../../support/plans.js';
import { cloud, inRow, rowPlan, scenes } from '../../support/rebalance-scenes.js';

describe('target', () => {
  const from = (first, options) =>
    rebalance(inRow(200), { previous: { plan: rowPlan([0, 0], [first, 1]) }, target: 1.01, ...options });

  test('moves nothing up to the tolerance, and past it restores the target', () => {
    expect([...from(105).partLoads]).toEqual([105, 95]);
    expect([...from(106).partLoads]).toEqual([101, 99]);
  });

  test('is also what a change of parts restores', () => {
    expect(from(100, { parts: 4 }).metrics.imbalance).toBeLessThanOrEqual(1.01);
  });

  test('gives way to the cap, which is not blamed while the tolerance holds', () => {
    expect(from(107, { maxMoved: 0.02 })).toMatchObject({ partLoads: Float64Array.of(103, 97), limitedBy: null });
  });

  test.each([0.99, 1.06, Number.NaN, '1.01'])('of %s is refused', (target) => {
    expect(() => from(100, { target })).toThrow('target must be an imbalance from 1 up to the tolerance, 1.05');
  });

  test('must be the same on all ranks', async () => {
    const previous = { plan: rowPlan([0, 0]) };
    const use = (group) => shardedRebalance(group, inRow(3), { previous, target: 1 + group.rank / 100 });
    for (const { message } of await errorsOnRanks(2, use)) expect(message).toContain('disagree on target');
  });

  test('either changes nothing or gives the result of that tolerance, and does not churn', () => {
    const check = ({ items, options }) => {
      const result = rebalance(items, { ...options, tolerance: 1.3, target: 1.02 });
      const wanted = [1.3, 1.02].map((tolerance) => rebalance(items, { ...options, tolerance }));
      const isIdle = wanted[0].owners.join() === ownersByPlan(options.previous.plan, items).join();
      expect(result.owners).toEqual(wanted[isIdle && wanted[0].limitedBy === null ? 0 : 1].owners);
      expect(rebalance(items, { previous: result, tolerance: 1.3, target: 1.02 }).moves.item).toHaveLength(0);
    };
    const loadKinds = fc.array(fc.constantFrom('absent', 'small', 'ramp'), { minLength: 1, maxLength: 2 });
    const overrides = {
      loadKinds,
      count: fc.integer({ min: 200, max: 500 }),
      change: fc.constant([]),
      maxMoved: fc.constant(1),
    };
    fc.assert(fc.property(scenes(overrides), check), runs(100));
  });
});

describe('groups', () => {
  const points = cloud(16_000);
  const parts = Array.from({ length: 16 }, (_, id) => ({ id: String(id), group: `node ${id % 4}` }));
  const previous = balance(points, { parts });
  const crossings = ({ moves, plan }) =>
    moves.item.filter((_, at) => parts[moves.from[at]].group !== plan.parts[moves.to[at]].group).length;
  const countTerritories = ({ plan }) =>
    plan.ranges.map(({ owner }) => plan.parts[owner].group).filter((group, at, all) => group !== all[at - 1]).length;
  const heated = (loadOf) => ({ ...points, loads: Array.from(previous.owners, loadOf) });

  test.each([1, 0.0105])('a part at the edge of its group sheds inside it, with maxMoved %d', (maxMoved) => {
    const result = rebalance(
      heated((owner) => (owner === 13 ? 1.15 : 1)),
      { previous, maxMoved },
    );
    expect([result.limitedBy, result.moves.item.length > 0, crossings(result)]).toEqual([null, true, 0]);
  });

  test('a group that is overfull sheds only its excess, and all stay in one piece', () => {
    const result = rebalance(
      heated((owner) => (owner % 4 === 1 ? 1.15 : 1)),
      { previous },
    );
    // It has 4,600 of 16,600, and may keep 1.04 times a quarter.
    expect(crossings(result) * 1.15).toBeLessThan(4600 - 4150 * 1.03);
    expect([result.limitedBy, countTerritories(result)]).toEqual([null, 4]);
  });

  test('a part that joins, leaves or is replaced keeps each group in one piece', () => {
    const newcomer = { id: 'new', group: 'node 2' };
    for (const changed of [[...parts, newcomer], parts.toSpliced(6, 1), parts.with(6, newcomer)]) {
      const result = rebalance(points, { previous, parts: changed });
      expect([result.limitedBy, countTerritories(result)]).toEqual([null, 4]);
      expect(Math.min(...result.partLoads)).toBeGreaterThanOrEqual(16_000 / changed.length / 1.07);
    }
  });

  const groupedScenes = (overrides) =>
    fc.tuple(scenes(overrides), fc.integer({ min: 2, max: 4 })).map(([scene, groups]) => {
      const grouped = scene.options.parts.map((part, index) => ({ ...part, group: String(index % groups) }));
      return { ...scene, options: { ...scene.options, parts: grouped } };
    });

  test('the guarantees hold: the tolerance or a fresh cut, owners by the plan, and no churn', () => {
    const check = ({ items, options }) => {
      const first = rebalance(items, options);
      const { frame } = first.plan;
      const inFrame = frame ? { keys: BigUint64Array.from(oracleKeys(items, frame)), loads: items.loads } : items;
      const fresh = balance(inFrame, { parts: options.parts }).metrics.imbalance;
      expect(first.metrics.imbalance).toBeLessThanOrEqual(Math.max(options.tolerance, fresh) * (1 + 1e-9));
      expect(first.owners).toEqual(ownersByPlan(first.plan, items));
      expect(rebalance(items, { previous: first, tolerance: options.tolerance }).moves.item).toHaveLength(0);
    };
    fc.assert(fc.property(groupedScenes({ maxMoved: fc.constant(1) }), check), runs(300));
  });

  test('and so does the cap', () => {
    const check = ({ items, options }) => {
      expect(rebalance(items, options).moves.share).toBeLessThanOrEqual(options.maxMoved);
    };
    const overrides = {
      change: fc.subarray(['join', 'share']),
      withOwners: fc.constant(false),
      maxMoved: fc.constantFrom(0, 0.03, 0.2),
    };
    fc.assert(fc.property(groupedScenes(overrides), check), runs(200));
  });
});
