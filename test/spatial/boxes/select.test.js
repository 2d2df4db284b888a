// Each backend's boxes, held to sorted lists. Most brackets here are wrong, which must cost only time.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { selectByTallies } from '../../../src/backend/select.ts';
import { checkItems } from '../../../src/core/check-items.ts';
import { runAsync } from '../../../src/core/task.ts';
import { createCpuBackend } from '../../../src/cpu/backend.ts';
import { ThreadedBackend } from '../../../src/cpu/threads.ts';
import { GpuBackend } from '../../../src/gpu/backend.ts';
import { Member } from '../../../src/group/messaging/group.ts';
import { shardedBackend } from '../../../src/group/view/sharded-backend.ts';
import { makeItems, runs, seededRandom } from '../../support/arbitraries.js';
import { positionRecipes, positionShapes } from '../../support/boxes.js';
import { device, testGpu } from '../../support/gpu.js';
import { onRanks } from '../../support/group.js';
import { AXIS_BITS, oracleCells, oracleFrame, oracleLoads, sum } from '../../support/oracle.js';
import { shardsOf } from '../../support/shards.js';

/** Divides the items three times at random, and checks each item that is selected and then each item's box. */
async function expectSortedAnswers(backend, recipe, sizes = [recipe.count], rank = 0) {
  const items = makeItems(recipe);
  const { dimensions } = items;
  const [frame, { loads, scale }] = [oracleFrame(items), oracleLoads(items)];
  const cells = oracleCells(items, frame);
  const random = seededRandom(recipe.seed);
  const below = (limit) => Math.floor(random() * limit);
  const fieldBits = dimensions === 3 ? 21 : 32;
  const keyOf = (item, axis) =>
    [cells[item][axis], ...cells[item].filter((_, other) => other !== axis)].reduce(
      (key, index) => (key << BigInt(fieldBits)) + BigInt(index),
      0n,
    );
  const tallyOf = (members) => ({ count: members.length, load: sum(members.map((item) => loads[item])) });
  const sortedBox = (members) => {
    const axis = below(dimensions);
    const entries = members.map((item) => ({ item, key: keyOf(item, axis) }));
    entries.sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : a.item - b.item));
    return { axis, members: entries.map(({ item }) => item), keys: entries.map(({ key }) => key) };
  };

  const loaded = await backend.load(checkItems(shardsOf(items, sizes)[rank]));
  let boxes = [sortedBox([...loads.keys()])];
  // Earlier boxes, in this frame or in another, must leave the cells and loads fit for these.
  if (recipe.count > 0 && recipe.seed % 3 > 0) {
    const earlier = await loaded.openBoxes(recipe.seed % 3 === 1 ? frame : { ...frame }, scale, 0);
    await earlier.divide([{ key: keyOf(0, 0), item: 1 }], [0, 0]);
    await earlier.assign(Int32Array.of(-1, -2));
  }
  const boxed = await loaded.openBoxes(frame, scale, boxes[0].axis);
  expect([boxed.count, boxed.total]).toEqual([recipe.count, sum(loads)]);
  for (let level = 0; level < 3; level++) {
    const selections = boxes.flatMap(({ axis, members }, box) => {
      if (members.length === 0 || random() < 0.1) return [];
      const whole = tallyOf(members);
      const by = whole.load > 0n && random() < 0.7 ? 'load' : 'count';
      const goal = ((BigInt(whole[by]) - 1n) * BigInt(below(9))) / 8n;
      const bracket = [0, 1].map(() => Number(cells[members[below(members.length)]][axis])).sort((a, b) => a - b);
      return { box, by, goal, whole, layers: [0, 2 ** AXIS_BITS[dimensions] - 1], bracket };
    });
    const found = await runAsync(boxed.select(selections, true));
    const [pivots, cuts] = [boxes.map(() => undefined), []];
    selections.forEach(({ box, by, goal }, index) => {
      const { members, keys } = boxes[box];
      let passed = 0n;
      const at = members.findIndex((item) => {
        passed += by === 'load' ? loads[item] : 1n;
        return passed > goal;
      });
      const [start, end] = [keys.indexOf(keys[at]), keys.lastIndexOf(keys[at]) + 1];
      const stretch = (from, to) => ({
        before: tallyOf(members.slice(0, from)),
        through: tallyOf(members.slice(0, to)),
      });
      const { key, item } = found[index];
      expect(found[index]).toMatchObject({
        key: keys[at],
        previousKey: keys[start - 1],
        nextKey: keys[end],
        tie: stretch(start, end),
        item: stretch(at, at + 1),
      });
      cuts[box] = at + below(2);
      pivots[box] = { key, item: cuts[box] === at ? item.firstItem : item.lastItem + 1 };
    });
    boxes = boxes.flatMap(({ members }, box) =>
      (pivots[box] ? [members.slice(0, cuts[box]), members.slice(cuts[box])] : [members]).map(sortedBox),
    );
    await boxed.divide(
      pivots,
      boxes.map(({ axis }) => axis),
    );
  }
  const wanted = new Int32Array(recipe.count);
  for (const [box, { members }] of boxes.entries()) for (const item of members) wanted[item] = 10 + box;
  const first = sizes.slice(0, rank).reduce((a, b) => a + b, 0);
  const values = await boxed.assign(Int32Array.from(boxes.keys(), (box) => 10 + box));
  expect(values.join()).toBe(wanted.subarray(first, first + sizes[rank]).join());
  loaded.release();
}

const inGroup = (backends, recipe, sizes) =>
  onRanks(sizes.length, (group) =>
    Member.of(group).session('a test', undefined, (session) => {
      const backend = shardedBackend(session, backends[session.rank], Float64Array.from(sizes));
      return expectSortedAnswers(backend, recipe, sizes, session.rank);
    }),
  );
const unevenly = ({ count }) => [Math.floor(count / 3), 0, count - Math.floor(count / 3)];

test('on the CPU', async () => {
  const check = (recipe) => expectSortedAnswers(createCpuBackend(), recipe);
  await fc.assert(fc.asyncProperty(positionRecipes(0, 300), check), runs(200));
  for (const [seed, places] of positionShapes.entries()) await check({ count: 9001, places, loads: 'fractions', seed });
});

test('on the CPU, in several sections, with a layer too full to copy aside and with 64-bit loads', async () => {
  const backend = new ThreadedBackend(3, () => ({ postMessage() {}, terminate() {} }));
  for (const [places, loads] of [
    ['a lattice', 'nearly 2^64 in all'],
    ['a dense core', 'absent'],
  ]) {
    await expectSortedAnswers(backend, { count: 66_001, places, loads, seed: 2 });
  }
  backend.destroy();
});

test('items that have left their box are an error', async () => {
  const items = { positions: Float64Array.of(0, 0, 1, 1, 1, 0), dimensions: 2 };
  const loaded = createCpuBackend().load(checkItems(items));
  const selection = { box: 0, by: 'count', goal: 0n, whole: { count: 1, load: 1n }, layers: [5, 900] };
  const boxed = Object.assign(loaded.openBoxes(oracleFrame(items), null, 0), { markBudget: 64 });
  const selecting = runAsync(selectByTallies(boxed, [selection], true));
  await expect(selecting).rejects.toThrow('the items changed while they were being balanced');
  loaded.release();
});

test('in a group', async () => {
  const backends = [0, 1, 2].map(createCpuBackend);
  const check = async (recipe) => void (await inGroup(backends, recipe, unevenly(recipe)));
  await fc.assert(fc.asyncProperty(positionRecipes(0, 300), check), runs(40));
});

testGpu('on a GPU, alone and in a group with the CPU', async () => {
  const gpu = new GpuBackend(device);
  const check = async (recipe) => {
    await expectSortedAnswers(gpu, recipe);
    await inGroup([createCpuBackend(), gpu, gpu], recipe, unevenly(recipe));
  };
  await fc.assert(fc.asyncProperty(positionRecipes(0, 300), check), runs(15));
  await check({ count: 9001, places: 'a dense core', loads: 'heavy tail', seed: 1 });
  gpu.destroy();
});
