// The shader's integer arithmetic against JavaScript's own doubles, on far more roundings than whole balances reach.
import { expect } from 'vitest';
import { bufferOf, contentsOf, submitted } from '../../bench/gpu/buffers.ts';
import { defineShader } from '../../src/gpu/kernels.ts';
import { Recorder } from '../../src/gpu/recorder.ts';
import { GpuWorkspace } from '../../src/gpu/workspace.ts';
import { seededRandom } from '../support/arbitraries.js';
import { device, testGpu } from '../support/gpu.js';
import { randomKeys } from './inputs.js';

/** Evaluates a WGSL expression of the u64s `a` and `b` for each pair. */
async function evaluate(expression, pairs) {
  const driver = `#import shamrock\n#import threads
    @group(0) @binding(0) var<storage, read_write> pairs: array<vec4u>;
    @compute @workgroup_size(THREADS) fn main(thread: Thread) {
      let a = pairs[firstIndex(thread)].xy;
      let b = pairs[firstIndex(thread)].zw;
      pairs[firstIndex(thread)] = vec4u(${expression}, 0, 0);
    }`;
  const buffer = bufferOf(device, BigUint64Array.from(pairs.flat()));
  await submitted(device, (encoder) =>
    new Recorder(new GpuWorkspace(device), encoder, { pairs: { buffer } }).stage('test', (dispatch) =>
      dispatch(defineShader(driver), 'main', pairs.length / 256),
    ),
  );
  return (await contentsOf(device, buffer, BigUint64Array)).filter((_, index) => index % 2 === 0);
}

/** Of every length, and often next to a power of two or to the middle of two doubles. */
function awkwardNumbers(count) {
  return Array.from(randomKeys(count), (bits, index) => {
    const length = BigInt(index % 3 ? 53 + (index % 12) : 1 + (index % 64));
    const any = (bits | (1n << 63n)) >> (64n - length);
    const middle = length > 53n ? ((any >> (length - 54n)) | 1n) << (length - 54n) : any;
    const near = [any, any, middle, middle + 1n, (1n << length) - 1n, 1n << (length - 1n), any][index % 7];
    return BigInt.asUintN(64, near) || 1n;
  });
}

testGpu('a threshold is the least prefix of its rank', async () => {
  const random = seededRandom(1);
  const cases = awkwardNumbers(20_480).map((last, index) => {
    const ranks = index % 5 ? 2 + Math.floor(random() * (2 ** (1 + (index % 21)) - 1)) : 2 ** (1 + (index % 21));
    const any = 1 + Math.floor(random() * (ranks - 1));
    return { last, ranks, rank: [any, ranks - 1, 2 ** Math.floor(Math.log2(any)), any][Math.floor(random() * 4)] };
  });
  const pairs = cases.map(({ last, ranks, rank }) => [last, (BigInt(rank) << 32n) | BigInt(ranks)]);
  const thresholds = await evaluate('threshold(a, b.x, b.y)', pairs);
  const wrong = cases.filter(({ last, ranks, rank }, index) => {
    const rankOf = (prefix) => Math.trunc(Number(prefix) / (Number(last) / ranks));
    return !(rankOf(thresholds[index]) >= rank && rankOf(thresholds[index] - 1n) < rank);
  });
  expect(wrong.slice(0, 5)).toEqual([]);
});

testGpu('round robin is preferred exactly when doubles say so', async () => {
  const pairs = awkwardNumbers(1024).flatMap((load) =>
    [-1025n, -513n, -1n, 0n, 1n, 2n, 512n, 1024n].map((step) => [load, BigInt.asUintN(64, (load * 19n) / 20n + step)]),
  );
  pairs[0] = [0n, 0n];
  const preferred = await evaluate('vec2u(u32(prefersRoundRobin(a, b)), 0)', pairs);
  const wrong = pairs.filter(
    ([robin, sweep], index) => Number(robin) * 0.95 < Number(sweep) !== (preferred[index] === 1n),
  );
  expect(wrong.slice(0, 5)).toEqual([]);
});
