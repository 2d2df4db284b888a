import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkItems } from '../../src/core/check-items.ts';
import { createCpuBackend } from '../../src/cpu/backend.ts';
import { itemRecipes, makeItems, runs, seededRandom } from '../support/arbitraries.js';
import { AXIS_BITS, exactly, oracleFrame, oracleLoads } from '../support/oracle.js';
import { oracleView } from '../support/oracle-backend.js';

function cellsOf({ positions, dimensions }, { exponent, min }) {
  const shift = BigInt(exponent + 1074);
  const origin = min.map((value) => exactly(value) >> shift);
  return Array.from(positions, (value, at) => {
    const cell = Number((exactly(value) >> shift) - origin[at % dimensions]);
    return BigInt(Math.max(0, Math.min(cell, 2 ** AXIS_BITS[dimensions] - 1)));
  });
}

function expectOracleKeys(recipe) {
  const items = makeItems(recipe);
  fc.pre(items.positions !== undefined);
  const { count, seed } = recipe;
  const { dimensions } = items;
  const random = seededRandom(seed);
  const below = (limit) => Math.floor(random() * limit);
  // Terms of every size: small ones make ties, and large ones wrap around.
  const term = () => ((BigInt(below(2 ** 32)) << 32n) | BigInt(below(2 ** 32))) >> BigInt(below(80));
  const someFormulas = (ranges) =>
    BigUint64Array.from({ length: 4 * ranges }, (_, at) => (at % 4 > dimensions ? 0n : term()));
  const frame = oracleFrame(items);
  const cells = cellsOf(items, frame);

  const loaded = createCpuBackend().load(checkItems(items));
  let formulas = someFormulas(1);
  let ranges = new Int32Array(count);
  let view = loaded.arrange(frame, oracleLoads(items).scale, formulas);
  for (let level = 0; level < 3; level++) {
    const keys = BigUint64Array.from(ranges, (range, item) =>
      cells
        .slice(item * dimensions, (item + 1) * dimensions)
        .reduce((key, cell, axis) => key + cell * formulas[4 * range + 1 + axis], formulas[4 * range]),
    );
    const oracle = oracleView({ keys, loads: items.loads });
    const asked = Float64Array.from({ length: Math.min(count, 5) }, () => below(count)).sort();
    const found = oracle.keysAt(asked);
    expect(view.lastLoad).toBe(oracle.lastLoad);
    expect(view.keysAt(asked)).toEqual(found);
    expect(view.findKeys(found.keys)).toEqual(oracle.findKeys(found.keys));
    if (level === 2) expect(view.order().join()).toBe(oracle.order().join());

    const starts = Float64Array.from({ length: 1 + below(40) }, (_, range) => range && below(count + 1)).sort();
    formulas = someFormulas(starts.length);
    ranges = oracle.assign(starts, Int32Array.from(starts.keys()));
    view = view.rekey(starts, formulas);
  }
  loaded.release();
}

test('keys from formulas, level after level, are those of BigInt arithmetic', () => {
  fc.assert(fc.property(itemRecipes(0, 200), expectOracleKeys), runs(60));
  fc.assert(fc.property(itemRecipes(8193, 13000), expectOracleKeys), { ...runs(3), endOnFailure: true });
});
