// Options combine in a group as they do in one process: the same result, or the same refusal.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shardedBalance, shardedRebalance } from '../../src/entries/group.js';
import { balance, rebalance } from '../../src/entries/index.node.js';
import { runs, seededRandom } from '../support/arbitraries.js';
import { errorsOnRanks, onRanks } from '../support/group.js';
import { joinResults, shardsOf } from '../support/shards.js';

const SIZES = [150, 0, 450];
const COUNT = 600;
const UNIT_BOX = { min: [0, 0], max: [1, 1] };

/** Items on a coarse lattice, so that many tie. Some lie outside the unit box. */
function latticeItems(seed, { periodic, second }) {
  const random = seededRandom(seed);
  const costs = () => Float64Array.from({ length: COUNT }, () => 1 + Math.floor(random() ** 3 * 20));
  return {
    positions: Float64Array.from({ length: 2 * COUNT }, () => Math.floor(random() * 24) / 20),
    dimensions: 2,
    loads: costs(),
    ...(periodic && { periodic, bounds: UNIT_BOX }),
    secondLoads: second === 'loads' ? costs() : second,
  };
}

const partsOf = (count, hasGroups) =>
  Array.from({ length: count }, (_, part) => ({
    id: `p${part}`,
    share: 1 + (part % 2),
    ...(hasGroups && { group: `node${part % 3}` }),
  }));

/** One process's result, once the ranks have given the same. Undefined if all refuse alike. */
async function expectAlike(alone, onRank) {
  let whole;
  try {
    whole = alone();
  } catch ({ code, message }) {
    expect(code).toMatch(/^INVALID_/);
    for (const error of await errorsOnRanks(SIZES.length, onRank))
      expect(error).toMatchObject({ code, message: expect.stringContaining(message) });
    return undefined;
  }
  // The lists of moves are each rank's own.
  const withoutLists = ({ moves, ...rest }) => ({ ...rest, moved: moves && [moves.share, moves.itemShare] });
  expect(joinResults((await onRanks(SIZES.length, onRank)).map(withoutLists))).toEqual(withoutLists(whole));
  return whole;
}

const choices = fc.record({
  seed: fc.nat(),
  strategy: fc.constantFrom('optimal', 'boxes'),
  ties: fc.constantFrom('split', 'together'),
  hasGroups: fc.boolean(),
  periodic: fc.constantFrom(undefined, true, [false, true]),
  second: fc.constantFrom(undefined, undefined, 'count', 'loads'),
  tolerance: fc.constantFrom(undefined, undefined, 1.2),
  target: fc.constantFrom(undefined, 1.02),
  laterParts: fc.constantFrom(6, 7, 8),
});

test('a balance, and a rebalance after it, with any mix of options', async () => {
  const property = fc.asyncProperty(choices, async (choice) => {
    const { seed, strategy, ties, hasGroups, tolerance, target, laterParts } = choice;
    const [before, after] = [seed, seed + 1].map((own) => latticeItems(own, choice));
    const options = { parts: partsOf(7, hasGroups), strategy, ties, tolerance };
    const first = await expectAlike(
      () => balance(before, options),
      (group) => shardedBalance(group, shardsOf(before, SIZES)[group.rank], options),
    );
    if (!first) return;
    const later = { parts: partsOf(laterParts, hasGroups), tolerance: 1.1, target };
    const ownersOn = (rank) => shardsOf({ loads: first.owners }, SIZES)[rank].loads;
    await expectAlike(
      () => rebalance(after, { ...later, previous: first }),
      (group) =>
        shardedRebalance(group, shardsOf(after, SIZES)[group.rank], {
          ...later,
          previous: { plan: first.plan, owners: ownersOn(group.rank) },
        }),
    );
  });
  await fc.assert(property, runs(30));
});

test.each([
  ['periodic', { periodic: true }, {}],
  ['secondLoads', { secondLoads: undefined }, {}],
  ['tolerance', {}, { tolerance: 1.5 }],
  ['secondTolerance', {}, { secondTolerance: 1.5 }],
  ['parts', {}, { parts: partsOf(4, true) }],
])('one rank that differs in %s fails all', async (name, ownItems, ownOptions) => {
  const items = { ...latticeItems(1, { second: 'count' }), bounds: UNIT_BOX };
  const options = { parts: partsOf(4, false) };
  const use = (group) =>
    group.rank === 0
      ? shardedBalance(group, items, options)
      : shardedBalance(group, { ...items, ...ownItems }, { ...options, ...ownOptions });
  for (const error of await errorsOnRanks(2, use))
    expect(error).toMatchObject({ code: 'GROUP_MISMATCH', message: expect.stringContaining(`disagree on ${name}:`) });
});
