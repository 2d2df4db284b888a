import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkItems } from '../../src/core/check-items.ts';
import { runAsync, runSync } from '../../src/core/task.ts';
import { GpuBackend } from '../../src/gpu/backend.ts';
import { balanceTask } from '../../src/spatial/balance-task.ts';
import { balanceOptions, itemRecipes, makeItems, runs } from '../support/arbitraries.js';
import { describeGpu, device } from '../support/gpu.js';
import { oracleBackend } from '../support/oracle-backend.js';
import { balanceRecorded, checkRecorded } from './recording.js';

const counts = fc.oneof(itemRecipes(0, 4), itemRecipes(0, 300), itemRecipes(100, 300));
const bucketSizes = fc.integer({ min: 0, max: 9 }).map((size) => (count) => Math.min(count, size));
const byOracle = (items, options) => runSync(balanceTask(oracleBackend(), checkItems(items), options));

describeGpu('with buckets of any size', () => {
  test('the backend gives the result of the oracle backend', () =>
    fc.assert(
      fc.asyncProperty(counts, balanceOptions(12), bucketSizes, async (recipe, options, bucketSizeOf) => {
        const items = makeItems(recipe);
        const backend = new GpuBackend(device, bucketSizeOf);
        const result = await runAsync(balanceTask(backend, checkItems(items), options));
        backend.destroy();
        expect(result).toEqual({ ...byOracle(items, options), backend: 'gpu' });
      }),
      runs(80),
    ));

  test('so does a recording', () => {
    const strategy = fc.constantFrom('optimal', 'shamrock', 'sweep', 'round-robin');
    const settings = fc.record({ parts: fc.integer({ min: 1, max: 40 }), strategy });
    return fc.assert(
      fc.asyncProperty(counts, settings, bucketSizes, async (recipe, options, bucketSizeOf) => {
        const items = makeItems(options.strategy === 'optimal' ? { ...recipe, loads: 'absent' } : recipe);
        checkRecorded(byOracle(items, options), await balanceRecorded(device, items, options, bucketSizeOf));
      }),
      runs(80),
    );
  });
});
