// Which rank holds a part, as the parts and the ranks change.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  createGhostExchange,
  migrate,
  partRanksOf,
  shardedBalance,
  shardedRebalance,
} from '../../src/entries/group.js';
import { runs, seededRandom } from '../support/arbitraries.js';
import { errorsOnRanks, onRanks } from '../support/group.js';

const SPACE = { dimensions: 2, bounds: { min: [0, 0], max: [1, 1] } };
const shardOn = ({ rank }) => ({ ...SPACE, positions: Float64Array.from({ length: 200 }, seededRandom(rank + 1)) });
const named = (ids) => [...ids].map((id) => ({ id, share: 1 }));
const saved = (plan) => JSON.parse(JSON.stringify(plan));
const ranksById = (group, result) =>
  new Map(result.parts.map(({ id }, part) => [id, partRanksOf(group, result)[part]]));

test('a part that survives stays on its rank, and only the reported moves travel', () => {
  const lists = fc.array(fc.shuffledSubarray([...'abcdefghi'], { minLength: 1 }), { minLength: 2, maxLength: 6 });
  const strategies = fc.constantFrom('optimal', 'boxes');
  const property = fc.asyncProperty(
    lists,
    fc.integer({ min: 1, max: 4 }),
    strategies,
    async ([first, ...later], size, strategy) => {
      await onRanks(size, async (group) => {
        let result = await shardedBalance(group, shardOn(group), { parts: named(first), strategy });
        let mine = await migrate(group, result, { positions: shardOn(group).positions });
        for (const ids of later) {
          const before = ranksById(group, result);
          const previous = { plan: saved(result.plan), owners: mine.owners };
          result = await shardedRebalance(group, { ...SPACE, ...mine.columns }, { previous, parts: named(ids) });
          const after = ranksById(group, result);
          for (const [id, rank] of after) expect(rank).toBe(before.get(id) ?? rank);
          const held = Array.from(
            { length: size },
            (_, rank) => [...after.values()].filter((of) => of === rank).length,
          );
          for (const [id, rank] of after)
            if (!before.has(id)) expect(held[rank]).toBeLessThanOrEqual(Math.min(...held) + 1);

          const leaving = result.moves.to.filter((part) => after.get(ids[part]) !== group.rank).length;
          mine = await migrate(group, { owners: result.owners, parts: result.parts }, mine.columns);
          expect(mine.sources[group.rank + 1] - mine.sources[group.rank]).toBe(result.owners.length - leaving);
          const placed = { plan: saved(result.plan), owners: mine.owners };
          await createGhostExchange(group, { ...SPACE, ...mine.columns }, placed, { radius: 0.05 });
        }
      });
    },
  );
  return fc.assert(property, runs(25));
});

async function planAfter(size, first, ...later) {
  const use = async (group) => {
    let plan = first.parts ? first : (await shardedBalance(group, shardOn(group), { parts: first })).plan;
    for (const parts of later)
      ({ plan } = await shardedRebalance(group, shardOn(group), { previous: { plan }, parts }));
    return saved(plan);
  };
  return (await onRanks(size, use))[0];
}
const ranksOn = (size, plan) => [...partRanksOf({ size }, { plan })];

test('a saved placement holds in a new group of the same size, and parts are dealt afresh in any other', async () => {
  const plan = await planAfter(2, named('abcd'), named('dcba'));
  expect(ranksOn(2, await planAfter(2, plan, undefined))).toEqual([1, 1, 0, 0]);
  expect(ranksOn(4, plan)).toEqual([0, 1, 2, 3]);
  // From there on the parts stay where that deal put them, also in the very first call.
  expect(ranksOn(4, await planAfter(4, plan, named('bdca')))).toEqual([2, 0, 1, 3]);
});

test.each([
  [4, 2],
  [2, 4],
])('a job of one part a rank that restarts from %i ranks on %i leaves none idle', async (before, size) => {
  const plan = await planAfter(size, await planAfter(before, before), size);
  expect(new Set(ranksOn(size, plan)).size).toBe(size);
});

test('a plan records nothing while its parts are where a fresh deal puts them', async () => {
  expect((await planAfter(2, named('abcd'), named('bacd'), named('bxdc'))).parts).toEqual(named('bxdc'));
});

test('a damaged placement is refused', async () => {
  const plan = await planAfter(2, named('ab'), named('ba'));
  plan.parts[1].placement.rank = 2;
  for (const error of await errorsOnRanks(2, (group) => migrate(group, { plan, owners: new Int32Array() }, {}))) {
    expect(error).toMatchObject({ code: 'INVALID_PLAN', message: expect.stringContaining('parts[1].placement.rank') });
  }
});
