import { expect, test } from 'vitest';
import { hilbertKeys } from '../../src/entries/index.ts';
import { describeBackends } from '../support/backends.js';
import balanceVectors from '../vectors/shamrock-balance.json';
import hilbertVectors from '../vectors/shamrock-hilbert.json';

const cells = Uint32Array.from(hilbertVectors.u64.flatMap(({ x, y, z }) => [x, y, z]));
const keys = BigUint64Array.from(hilbertVectors.u64, ({ key }) => BigInt(key));

test("hilbertKeys gives Shamrock's keys", () => {
  expect(hilbertKeys(cells, 3)).toEqual(keys);
});

describeBackends("Shamrock's vectors", (balance) => {
  test.each(balanceVectors.cases)('$name', async (vector) => {
    const items = { keys: BigUint64Array.from(vector.keys, BigInt), loads: BigUint64Array.from(vector.loads, BigInt) };
    const parts = vector.worldSize;
    for (const [strategy, wanted] of Object.entries({ sweep: vector.sweep, 'round-robin': vector.roundRobin })) {
      const result = await balance(items, { parts, strategy });
      expect([...result.owners]).toEqual(wanted.owners);
      expect(result.metrics).toMatchObject(wanted.metric);
      expect(result.strategy).toBe(strategy);
    }
    const chosen = await balance(items, { parts, strategy: 'shamrock' });
    expect([...chosen.owners]).toEqual(vector.owners);
    expect(chosen.strategy).toBe(vector.chosen === 'sweep' ? 'sweep' : 'round-robin');
  });

  test("positions with bounds 0 to 2^21 - 1 get Shamrock's keys", async () => {
    const bounds = { min: [0, 0, 0], max: Array(3).fill(2 ** 21 - 1) };
    const items = { positions: Float64Array.from(cells), dimensions: 3, bounds };
    // With a part an item, the plan spells out every key but the first, which is 0.
    const { plan } = await balance(items, { parts: keys.length });
    expect(BigUint64Array.from(plan.ranges, ({ key }) => BigInt(key))).toEqual(keys.toSorted());
    const options = { parts: 7, strategy: 'shamrock' };
    expect((await balance(items, options)).owners).toEqual((await balance({ keys }, options)).owners);
  });
});
