import { describe, expect, test } from 'vitest';
import { bufferOf, contentsOf, submitted } from '../../bench/gpu/buffers.ts';
import { prepareBalance, readStatus } from '../../src/entries/gpu.ts';
import { balance } from '../../src/entries/index.ts';
import { USAGE } from '../../src/gpu/workspace.ts';
import { describeGpu, device } from '../support/gpu.js';
import { oracleLoads } from '../support/oracle.js';
import vectors from '../vectors/shamrock-balance.json';
import { KEY_SHAPES, LOAD_SHAPES, POSITION_SHAPES, randomKeys } from './inputs.js';
import { balanceRecorded, checkRecorded, recordingOf, resultsOf } from './recording.js';

const inBuckets = (count) => Math.min(count, 3);

async function expectSameAsCpu(items, options, bucketSizeOf) {
  const recorded = await balanceRecorded(device, items, options, bucketSizeOf);
  checkRecorded(balance(items, options), recorded);
  return recorded;
}

describeGpu("Shamrock's vectors", () => {
  test.each(vectors.cases.map((vector, index) => [vector.name, vector, index]))('%s', async (_, vector, index) => {
    const items = { keys: BigUint64Array.from(vector.keys, BigInt), loads: BigUint64Array.from(vector.loads, BigInt) };
    const run = (strategy, turn) =>
      balanceRecorded(device, items, { parts: vector.worldSize, strategy }, (index + turn) % 2 ? inBuckets : undefined);
    const chosen = await run('shamrock', 0);
    expect([...chosen.owners]).toEqual(vector.owners);
    expect(chosen.status.strategy).toBe(vector.chosen === 'sweep' ? 'sweep' : 'round-robin');
    const [strategy, other] = vector.chosen === 'sweep' ? ['round-robin', vector.roundRobin] : ['sweep', vector.sweep];
    const { owners, partLoads } = await run(strategy, 1);
    expect([...owners]).toEqual(other.owners);
    expect(Math.max(...Array.from(partLoads, Number))).toBe(other.metric.max);
  });
});

describeGpu('a recorded balance equals the CPU', () => {
  test.each(Object.keys(KEY_SHAPES))('keys: %s', async (shape) => {
    const items = { keys: KEY_SHAPES[shape](1500), loads: LOAD_SHAPES['u32 with zeros'](1500) };
    await expectSameAsCpu(items, { parts: 37, strategy: 'shamrock' }, inBuckets);
  });

  test.each(Object.keys(LOAD_SHAPES))('loads: %s', async (shape) => {
    const items = { keys: randomKeys(512), loads: LOAD_SHAPES[shape](512) };
    const { status } = await expectSameAsCpu(items, { parts: 9, strategy: 'sweep' }, inBuckets);
    expect(status.loadScale).toBe(oracleLoads(items).scale ?? 0);
  });

  test('the largest total, with weightless items after it', () => {
    const items = {
      keys: BigUint64Array.of(0n, 1n, 2n, 3n),
      loads: BigUint64Array.of(2n ** 63n, 2n ** 63n - 1n, 0n, 0n),
    };
    return expectSameAsCpu(items, { parts: 2, strategy: 'sweep' });
  });

  test('the greatest key stays before the cuts that lie past the end', async () => {
    const items = { keys: new BigUint64Array(3).fill(2n ** 64n - 1n), loads: Uint32Array.of(0, 0, 5) };
    const { owners } = await expectSameAsCpu(items, { parts: 4, strategy: 'sweep' });
    expect([...owners]).toEqual([0, 0, 0]);
  });

  test('the choice heeds a busiest part that comes after a workgroup of parts', async () => {
    const loads = new Uint32Array(3000).fill(10).fill(30, 2900);
    const items = { keys: KEY_SHAPES.sorted(3000), loads };
    const { status } = await expectSameAsCpu(items, { parts: 300, strategy: 'shamrock' });
    expect(status.strategy).toBe('sweep');
  });

  describe.each([2, 3])('in %iD, with the order', (dimensions) => {
    test.each(Object.keys(POSITION_SHAPES))('positions: %s', (shape) =>
      expectSameAsCpu(POSITION_SHAPES[shape](300, dimensions), { parts: 7, order: true }),
    );
  });

  test.each([0, 1, 2, 5, 7, 8, 9, 10, 11, 12, 13, 15, 16, 1003])('optimal with %i items on 8 parts', (count) =>
    expectSameAsCpu({ keys: randomKeys(count) }, { parts: 8 }, count % 2 ? inBuckets : undefined),
  );

  test.each([
    [0, 3],
    [1, 1],
    [900, 1],
    [3, 1000],
    [2000, 777],
  ])('%i points on %i parts', async (count, parts) => {
    const items = POSITION_SHAPES['f32 around zero'](count, 3);
    await expectSameAsCpu(
      { ...items, loads: LOAD_SHAPES['whole f32'](count) },
      { parts, strategy: 'shamrock' },
      inBuckets,
    );
    await expectSameAsCpu(items, { parts });
  });
});

describeGpu('buffers', () => {
  test.each(['positions', 'keys'])('%s, loads and owners may be fields of one array of structs', async (field) => {
    const [count, parts, start, stride] = [500, 6, 65, 8];
    const places = field === 'keys' ? { keys: randomKeys(count) } : POSITION_SHAPES['f32 around zero'](count, 3);
    const items = { ...places, loads: LOAD_SHAPES['u32 with zeros'](count) };
    const placeWords = new Uint32Array(items[field].buffer);
    const width = placeWords.length / count;
    const words = new Uint32Array(start + count * stride).fill(0xffffffff);
    for (let item = 0; item < count; item++) {
      words.set(placeWords.subarray(item * width, (item + 1) * width), start + item * stride);
      words[start + item * stride + 4] = items.loads[item];
    }
    const buffer = bufferOf(device, words);
    const column = (word) => ({ buffer, offset: 4 * (start + word), stride: 4 * stride });
    const prepared = await prepareBalance(device, { maxCount: 1000, parts, strategy: 'sweep' });
    await submitted(device, (encoder) =>
      prepared.record(encoder, {
        count,
        dimensions: items.dimensions,
        [field]: column(0),
        loads: { ...column(4), format: 'u32' },
        owners: column(6),
        partStarts: { buffer, offset: 8 },
      }),
    );
    const { owners } = balance(items, { parts, strategy: 'sweep' });
    for (let item = 0; item < count; item++) words[start + item * stride + 6] = owners[item];
    for (let part = 0; part <= parts; part++) words[2 + part] = owners.filter((owner) => owner < part).length;
    expect(await contentsOf(device, buffer, Uint32Array)).toEqual(words);
    prepared.destroy();
  });

  test('packed keys may share a buffer with the owners', async () => {
    const keys = randomKeys(64);
    const buffer = bufferOf(device, 64 * 12);
    device.queue.writeBuffer(buffer, 0, keys);
    const prepared = await prepareBalance(device, { maxCount: 64, parts: 5 });
    await submitted(device, (encoder) =>
      prepared.record(encoder, { count: 64, keys: { buffer }, owners: { buffer, offset: 512 } }),
    );
    expect((await contentsOf(device, buffer, Int32Array)).slice(128)).toEqual(balance({ keys }, { parts: 5 }).owners);
    prepared.destroy();
  });

  test('recordings before one submit, good and bad, do not disturb each other', async () => {
    const options = { parts: 5, strategy: 'shamrock' };
    const inputs = [
      { ...POSITION_SHAPES['outside their bounds'](900, 2), loads: LOAD_SHAPES['fractional f32'](900) },
      { keys: randomKeys(2), loads: Float32Array.of(1, -1) },
      { keys: randomKeys(333), loads: LOAD_SHAPES['whole f64'](333) },
      POSITION_SHAPES['f64 slab'](70, 3),
      POSITION_SHAPES['a metre at 5e6'](70, 3),
    ];
    const recordings = inputs.map((items) => recordingOf(device, items, options));
    const prepared = await prepareBalance(device, { maxCount: 900, ...options });
    await submitted(device, (encoder) => {
      for (const recording of recordings) prepared.record(encoder, recording);
    });
    for (const [index, items] of inputs.entries()) {
      const results = await resultsOf(device, recordings[index]);
      if (index === 1) expect(results.status.error).toBe('INVALID_LOAD');
      else checkRecorded(balance(items, options), results);
    }
    prepared.destroy();
  });
});

describeGpu('bad values', () => {
  const spoiled = (values, changes) => Object.assign(values, changes);
  const positions = () => POSITION_SHAPES['f32 around zero'](5000, 2).positions;

  test.each([
    [
      'INVALID_POSITION',
      2100,
      { positions: spoiled(positions(), { 4201: Number.NaN, 9000: Number.NaN }), dimensions: 2 },
    ],
    [
      'INVALID_POSITION',
      1,
      { positions: Float64Array.of(0, 0, 1 / 0, 0), dimensions: 2, loads: Float64Array.of(-1, 1) },
    ],
    ['INVALID_LOAD', 0, { keys: randomKeys(9), loads: spoiled(new Float64Array(9), { 0: Number.NaN, 8: -1 }) }],
    ['INVALID_LOAD', 7, { keys: randomKeys(9), loads: spoiled(new Float32Array(9), { 7: -2 }) }],
    ['LOAD_OVERFLOW', null, { keys: randomKeys(4), loads: new BigUint64Array(4).fill(2n ** 62n) }],
  ])('%s at item %s makes every owner -1', async (error, index, items) => {
    const results = await balanceRecorded(device, items, { parts: 3, strategy: 'shamrock' }, inBuckets);
    expect(results.status).toMatchObject({ error, index });
    expect(new Set(results.owners)).toEqual(new Set([-1]));
    expect([...results.partLoads, ...results.partStarts]).toEqual([0n, 0n, 0n, 0, 0, 0, 0]);
  });
});

describeGpu('bad arguments', () => {
  const failure = (code, text) => expect.objectContaining({ code, message: expect.stringContaining(text) });

  test.each([
    [undefined, 'INVALID_OPTION', 'options must be an object'],
    [{ parts: 2 }, 'INVALID_OPTION', 'maxCount'],
    [{ maxCount: 9, parts: 2.5 }, 'INVALID_PARTS', 'parts must be a whole number'],
    [{ maxCount: 9, parts: 0 }, 'INVALID_PARTS', 'got 0'],
    [{ maxCount: 9, parts: 2, strategy: 'best' }, 'INVALID_OPTION', '"best"'],
    [{ maxCount: 9, parts: 2, strategy: 'boxes' }, 'INVALID_OPTION', 'apply its plan with prepareLocate'],
    [{ maxCount: 2 ** 40, parts: 2 }, 'LIMIT_EXCEEDED', 'too many items'],
    [{ maxCount: 9, parts: 2 ** 22 }, 'LIMIT_EXCEEDED', 'too many parts'],
  ])('prepareBalance refuses %j', (options, code, text) =>
    expect(prepareBalance(device, options)).rejects.toEqual(failure(code, text)),
  );

  test('record refuses what WebGPU would not catch, and records nothing', async () => {
    const prepared = await prepareBalance(device, { maxCount: 10, parts: 2, strategy: 'sweep' });
    const buffer = bufferOf(device, 120);
    const good = { count: 10, positions: { buffer }, dimensions: 3, owners: { buffer } };
    const encoder = { beginComputePass: () => expect.unreachable(), copyBufferToBuffer: () => expect.unreachable() };
    for (const [change, code, text] of [
      [{ count: 11 }, 'LIMIT_EXCEEDED', 'maxCount (10)'],
      [{ count: -1 }, 'INVALID_ITEMS', 'count'],
      [{ dimensions: 4 }, 'INVALID_ITEMS', 'dimensions'],
      [{ keys: { buffer } }, 'INVALID_ITEMS', 'not both'],
      [{ bounds: { min: [0, 0, 1], max: [1, 1, 0] } }, 'INVALID_ITEMS', 'bounds.max[2]'],
      [{ positions: buffer }, 'INVALID_OPTION', 'positions.buffer must be a GPUBuffer'],
      [{ positions: { buffer, stride: 16 } }, 'INVALID_OPTION', 'positions.buffer.size must be at least 156'],
      [{ positions: { buffer, stride: 8 } }, 'INVALID_OPTION', 'positions.stride'],
      [{ positions: { buffer, format: 'u32' } }, 'INVALID_OPTION', 'positions.format'],
      [{ positions: { buffer, size: 60 } }, 'INVALID_OPTION', 'positions.size is not an option'],
      [{ partLoad: { buffer } }, 'INVALID_OPTION', 'did you mean partLoads?'],
      [{ loads: { buffer } }, 'INVALID_OPTION', 'loads.format'],
      [{ owners: undefined }, 'INVALID_OPTION', 'owners.buffer'],
      [{ owners: { buffer, offset: 2 } }, 'INVALID_OPTION', 'multiple of 4'],
      [{ owners: { buffer: bufferOf(device, 40, USAGE.COPY_DST) } }, 'INVALID_OPTION', 'STORAGE'],
      [{ status: { buffer: bufferOf(device, 40, USAGE.STORAGE) } }, 'INVALID_OPTION', 'COPY_DST'],
      [{ order: { buffer, offset: 84 } }, 'INVALID_OPTION', 'order.buffer.size'],
    ]) {
      expect(() => prepared.record(encoder, { ...good, ...change })).toThrow(failure(code, text));
    }
    expect(() => prepared.record(device, good)).toThrow(failure('INVALID_OPTION', 'encoder'));
    prepared.destroy();
    prepared.destroy();
    expect(() => prepared.record(encoder, good)).toThrow(failure('DESTROYED', 'destroyed'));
  });

  test('optimal refuses loads, and says what to use', async () => {
    const prepared = await prepareBalance(device, { maxCount: 2, parts: 2 });
    const recording = recordingOf(device, { keys: randomKeys(2), loads: [1, 2] }, { parts: 2 });
    expect(() => prepared.record(device.createCommandEncoder(), recording)).toThrow(
      failure('INVALID_OPTION', 'shamrock'),
    );
    prepared.destroy();
  });

  test('readStatus refuses too few bytes', () => {
    expect(() => readStatus(new ArrayBuffer(8))).toThrow(failure('INVALID_OPTION', '16 bytes'));
  });
});
