import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkItems } from '../../../src/core/check-items.js';
import { runSync } from '../../../src/core/task.js';
import { balance, evaluate, rebalance } from '../../../src/entries/index.js';
import { rebalanceTask } from '../../../src/spatial/rebalance-task.js';
import { runs } from '../../support/arbitraries.js';
import { oracleKeys, oracleLoads, sum } from '../../support/oracle.js';
import { oracleBackend } from '../../support/oracle-backend.js';
import { ownersByPlan } from '../../support/plans.js';
import { IN_BOXES, scenes } from '../../support/rebalance-scenes.js';

const idsOf = (plan, owners) => Array.from(owners, (owner) => plan.parts[owner]?.id);

/** The share of the load that changes owner from `before`, apart from that of new items and departed parts. */
function cappedShare(items, previousPlan, before, result) {
  const { loads } = oracleLoads(items);
  const weights = sum(loads) > 0n ? loads : loads.map(() => 1n);
  const live = new Set(result.plan.parts.map(({ id }) => id));
  const [was, is] = [idsOf(previousPlan, before), idsOf(result.plan, result.owners)];
  return (
    Number(sum(weights.filter((_, item) => live.has(was[item]) && was[item] !== is[item]))) / Number(sum(weights)) || 0
  );
}

/** That of a fresh cut of the plan's kind in its frame. Boxes cannot be given a frame, so there it must be their own. */
function freshImbalance(items, { frame, parts, tree }) {
  if (tree) {
    const fresh = balance(items, { parts, strategy: 'boxes' });
    return JSON.stringify(fresh.plan.frame) === JSON.stringify(frame) ? fresh.metrics.imbalance : Infinity;
  }
  const inFrame = frame ? { keys: BigUint64Array.from(oracleKeys(items, frame)), loads: items.loads } : items;
  return balance(inFrame, { parts }).metrics.imbalance;
}

const isReframePutOff = (items, options, reframed) =>
  !reframed && options.maxMoved < 1 && rebalance(items, { ...options, maxMoved: 1 }).reframed;

describe.each([
  ['on the curve', {}, 1],
  ['in boxes', IN_BOXES, 0.25],
])('%s', (_, kind, effort) => {
  const forScenes = (count, check, options) =>
    fc.assert(fc.property(scenes({ ...kind, ...options }), check), runs(Math.ceil(count * effort)));

  test('every item has the one live owner that the returned plan gives it, and the metrics are theirs', () => {
    forScenes(600, ({ items, options }) => {
      const { owners, plan, metrics, limitedBy, reframed } = rebalance(items, options);
      expect(plan.parts).toEqual(options.parts);
      expect(owners).toEqual(ownersByPlan(plan, items));
      expect(JSON.parse(JSON.stringify(plan))).toEqual(plan);
      expect({ ...metrics, tied: 0 }).toEqual({ ...evaluate(items, owners, plan.parts), tied: 0 });
      if (metrics.imbalance > options.tolerance) expect(limitedBy).not.toBe(null);
      else expect(limitedBy).toBe(isReframePutOff(items, options, reframed) ? 'max-moved' : null);
    });
  });

  test('moves are exactly the changed owners', () => {
    forScenes(600, ({ items, options }) => {
      const { previous } = options;
      const { owners, plan, moves } = rebalance(items, options);
      const before = previous.owners ?? ownersByPlan(previous.plan, items);
      const [was, is] = [idsOf(previous.plan, before), idsOf(plan, owners)];
      const changed = [...owners.keys()].filter((item) => before[item] >= 0 && was[item] !== is[item]);
      const listsBy = (parts, partOf) =>
        parts.map((_, part) => Uint32Array.from(changed.filter((item) => partOf[item] === part)));
      const { loads } = oracleLoads(items);
      const itemShare = changed.length / owners.length || 0;
      expect(moves).toEqual({
        item: Uint32Array.from(changed),
        from: Int32Array.from(changed, (item) => before[item]),
        to: Int32Array.from(changed, (item) => owners[item]),
        imports: listsBy(plan.parts, owners),
        exports: listsBy(previous.plan.parts, before),
        share: sum(loads) > 0n ? Number(sum(changed.map((item) => loads[item]))) / Number(sum(loads)) : itemShare,
        itemShare,
      });
    });
  });

  test('the cap holds', () => {
    const check = ({ items, options }) => {
      const { plan, owners } = options.previous;
      const result = rebalance(items, options);
      const before = (result.reframed && owners) || ownersByPlan(plan, items);
      expect(cappedShare(items, plan, before, result)).toBeLessThanOrEqual(options.maxMoved);
    };
    forScenes(1000, check, { maxMoved: fc.constantFrom(0, 0.01, 0.03, 0.1, 0.29) });
  });

  test('with no cap it reaches the tolerance or does as well as a fresh balance, and a second call moves nothing', () => {
    const check = ({ items, options }) => {
      const { tolerance } = options;
      const first = rebalance(items, options);
      const fresh = freshImbalance(items, first.plan);
      expect(first.metrics.imbalance).toBeLessThanOrEqual(Math.max(tolerance, fresh) * (1 + 1e-9));
      expect(first.limitedBy).not.toBe('max-moved');
      const second = rebalance(items, { previous: first, tolerance });
      expect(second.moves.item).toHaveLength(0);
      expect(second.plan).toEqual(first.plan);
    };
    forScenes(1000, check, { maxMoved: fc.constant(1) });
  });

  test.each([
    ['load or parts change', {}],
    [
      'heavy items must be packed',
      {
        count: fc.integer({ min: 20, max: 60 }),
        partCount: fc.integer({ min: 4, max: 10 }),
        loadKinds: fc.constant(['ramp']),
        change: fc.subarray(['leave', 'join', 'share']),
        tolerance: fc.constant(1),
        maxMoved: fc.constantFrom(0.5, 0.6, 0.7),
      },
    ],
    ['parts join as items reach the edge of the frame', { change: fc.constant(['join', 'fringe']) }],
    [
      'parts change their group',
      {
        count: fc.integer({ min: 4, max: 20 }),
        partCount: fc.integer({ min: 3, max: 8 }),
        groupCount: fc.constantFrom(1, 2),
        change: fc.constant(['regroup']),
        maxMoved: fc.constantFrom(0.3, 0.6),
      },
    ],
  ])('unless it blames the cap when %s, no higher cap would help and a second call moves nothing', (_, scene) => {
    const check = ({ items, options: { fraction, ...given } }) => {
      const options = { ...given, target: 1 + fraction * (given.tolerance - 1) };
      const first = rebalance(items, options);
      if (options.maxMoved === 1) expect(first.limitedBy).not.toBe('max-moved');
      if (first.limitedBy === 'max-moved') return;
      const second = rebalance(items, { ...options, previous: first });
      expect([second.moves.item.length, second.reframed]).toEqual([0, false]);
      if (first.limitedBy === null || options.maxMoved === 1) return;
      const uncapped = rebalance(items, { ...options, maxMoved: 1 });
      expect(uncapped.metrics.imbalance).toBeGreaterThanOrEqual(first.metrics.imbalance);
    };
    forScenes(300, check, {
      groupCount: fc.constantFrom(0, 0, 3),
      ties: fc.constantFrom('split', 'together'),
      fraction: fc.constantFrom(1, 0.25),
      maxMoved: fc.constantFrom(1, 0.1, 0.3, 0.5),
      ...scene,
    });
  });

  test('a part that joins is filled to its target over the tolerance, or to within an item of it', () => {
    const check = ({ items, options }) => {
      const { plan, partLoads } = rebalance(items, options);
      const loads = items.loads ?? [1];
      const [heaviest, total] = [Math.max(...loads), partLoads.reduce((a, b) => a + b)];
      const shares = plan.parts.reduce((all, { share }) => all + share, 0);
      for (const part of [0, plan.parts.length - 1]) {
        const target = (total * plan.parts[part].share) / shares;
        const hasRoom = target * (options.tolerance - 1) > 2 * heaviest;
        expect(partLoads[part]).toBeGreaterThanOrEqual(
          (target / options.tolerance) * (1 - 1e-9) - (hasRoom ? 0 : heaviest),
        );
      }
    };
    forScenes(400, check, {
      count: fc.integer({ min: 100, max: 3000 }),
      loadKinds: fc.array(fc.constantFrom('absent', 'small', 'ramp'), { minLength: 1, maxLength: 3 }),
      change: fc.subarray(['leave', 'share', 'drift', 'scatter']).map((others) => ['join', ...others]),
      maxMoved: fc.constant(1),
    });
  });
});

test('a backend that tells the least it may, a few items at a time, gives the same result', () => {
  const check = ({ items, options }) => {
    const result = rebalance(items, options);
    for (const fetchBudget of [Infinity, 6]) {
      expect(runSync(rebalanceTask(oracleBackend({ fetchBudget }), checkItems(items), options))).toEqual(result);
    }
  };
  fc.assert(fc.property(scenes(), check), runs(150));
});
