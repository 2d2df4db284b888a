import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkItems } from '../../src/core/check-items.ts';
import { createCpuBackend } from '../../src/cpu/backend.ts';
import { itemRecipes, makeItems, placeShapes, runs, seededRandom } from '../support/arbitraries.js';
import { expectLookUps, expectTies } from '../support/look-ups.js';
import { oracleFrame, oracleLoads } from '../support/oracle.js';
import { oracleSurvey, oracleView } from '../support/oracle-backend.js';

/** Long arrays compare far faster as text. */
const asText = (answer) =>
  ArrayBuffer.isView(answer)
    ? answer.join()
    : Object.fromEntries(Object.entries(answer).map(([name, part]) => [name, asText(part)]));
const summaryOf = ({ count, total, lightest, heaviest, lastLoad }) => ({ count, total, lightest, heaviest, lastLoad });

/** The multiples of each power of two on either side of a key, among which are its bucket's ends. */
const roundKeysAround = (key) =>
  Array.from({ length: 64 }, (_, bits) => 1n << BigInt(bits)).flatMap((step) => [key & -step, (key & -step) + step]);

/** Each kind of question goes to a fresh view, so that none gains from buckets that another had sorted. */
function expectOracleAnswers(recipe) {
  const items = makeItems(recipe);
  const random = seededRandom(recipe.seed);
  const oracle = oracleView(items);
  const { count } = oracle;
  const frame = items.positions ? oracleFrame(items) : null;
  const { scale } = oracleLoads(items);
  const some = (limit) => Array.from({ length: 12 }, () => Math.floor(random() * limit));
  const curveIndices = Float64Array.from(count > 0 ? [0, ...some(count), count - 1] : []).sort();
  const present = [...oracle.keysAt(curveIndices).keys];
  const questions = {
    keysAt: [curveIndices],
    findKeys: [BigUint64Array.from([0n, -1n, ...present.flatMap((key) => [key - 1n, key, key + 1n])]).sort()],
    assign: [Float64Array.from([0, ...some(count + 1), count]).sort(), Int32Array.from([7, ...some(5), 9])],
    order: [],
  };

  const loaded = createCpuBackend().load(checkItems(items));
  expect(loaded.survey).toEqual(oracleSurvey(items));
  for (const [name, question] of Object.entries(questions)) {
    const view = loaded.arrange(frame, scale);
    expect(summaryOf(view)).toEqual(summaryOf(oracle));
    expect(asText(view[name](...question)), name).toEqual(asText(oracle[name](...question)));
  }
  const roundKeys = BigUint64Array.from(present.flatMap(roundKeysAround)).sort();
  const withoutEnds = loaded.arrange(frame, scale).findKeys(roundKeys, false);
  expect(asText(withoutEnds)).toEqual({ ...asText(oracle.findKeys(roundKeys)), runEnds: '' });
  loaded.release();
}

test('a small view answers as the oracle does', () => {
  fc.assert(fc.property(itemRecipes(0, 300), expectOracleAnswers), runs(500));
});

test.each(Object.keys(placeShapes))('sampled buckets over several chunks answer as the oracle does: %s', (places) => {
  fc.assert(
    fc.property(itemRecipes(8193, 13000), (recipe) => expectOracleAnswers({ ...recipe, places })),
    { ...runs(1), endOnFailure: true },
  );
});

/** A look-up may stay silent, but not about what was requested, and it may never be wrong. */
async function expectOracleLookUps(recipe) {
  const items = makeItems(recipe);
  const random = seededRandom(recipe.seed);
  const oracle = oracleView(items);
  const { count, total } = oracle;
  const { prefixes } = oracle;
  const loaded = createCpuBackend().load(checkItems(items));
  const arrange = () => loaded.arrange(items.positions ? oracleFrame(items) : null, oracleLoads(items).scale);
  const windows = (limit) => [random(), random()].flatMap((from) => [from * limit, (from + random() / 50) * limit]);
  await expectLookUps(arrange(), prefixes, { loads: windows(Number(total)), curveIndices: windows(count) });
  await expectTies(arrange(), oracle, { loads: windows(Number(total)), curveIndices: windows(count) });
  const view = arrange();
  for (let round = 0; round < 20; round++) {
    const curveIndex = Math.floor(random() * (count + 1));
    const expectPrefix = (found) => expect(found).toBe(prefixes[curveIndex]);
    expectPrefix(view.prefixAt(curveIndex) ?? prefixes[curveIndex]);
    view.fetchPrefixes({ loads: [], curveIndices: [curveIndex, curveIndex] });
    expectPrefix(view.prefixAt(curveIndex));

    const near = prefixes[Math.floor(random() * (count + 1))];
    for (const offset of [near - 1n, near, near + 1n].filter((offset) => offset >= 0n && offset < total)) {
      const at = prefixes.findLastIndex((prefix) => prefix <= offset);
      const item = { curveIndex: at, start: prefixes[at], end: prefixes[at + 1] };
      expect(view.itemCovering(offset) ?? item).toEqual(item);
      view.fetchPrefixes({ loads: [Number(offset), Number(offset)], curveIndices: [] });
      expect(view.itemCovering(offset)).toEqual(item);
    }
  }
  // This leaves buckets gathered but unsorted, beside those that hold prefixes.
  view.fetchPrefixes({ loads: [], curveIndices: [0, count / 2] });
  expect(view.order().join()).toBe(oracle.order().join());
  loaded.release();
}

test('look-ups answer as the oracle does', async () => {
  await fc.assert(fc.asyncProperty(itemRecipes(0, 300), expectOracleLookUps), runs(200));
  await fc.assert(fc.asyncProperty(itemRecipes(2049, 10000), expectOracleLookUps), { ...runs(8), endOnFailure: true });
});
