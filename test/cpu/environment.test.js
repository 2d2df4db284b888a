// The built package in a process of its own, with Node set up as some hosts have it.
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

const tryBalance = `
  import { balance } from 'curvecut';
  try {
    console.log(balance({ positions: [0, 0, 1, 1], dimensions: 2 }, { parts: 2 }).owners.join());
  } catch (error) {
    console.log(error.code, error.message);
  }`;

/** @param through the command that starts Node, if any */
function runNode(script, flags, through = []) {
  const [program, ...words] = [...through, process.execPath, ...flags, '--input-type=module', '-e', script];
  return execFileSync(program, words, { encoding: 'utf8', stdio: 'pipe', timeout: 200_000 });
}

test('without WebAssembly, the error says what is needed', () => {
  expect(runNode(tryBalance, ['--jitless'])).toMatch(/^CPU_UNAVAILABLE .*WebAssembly with SIMD/);
});

test.runIf(process.platform === 'linux')('under an address limit, the error names a flag that works', () => {
  const limited = ['sh', '-c', 'ulimit -v 4000000 && exec "$@"', 'sh'];
  const [, flag] = /^OUT_OF_MEMORY .*=(--\S+)/.exec(runNode(tryBalance, [], limited));
  expect(runNode(tryBalance, [flag], limited)).toBe('0,1\n');
});

test('a thousand calls of varied sizes leave no memory behind', () => {
  const script = `
    import { createBalancer } from 'curvecut';
    const balancer = await createBalancer({ backend: 'cpu' });
    const positions = new Float32Array(120_000).map(Math.random);
    const heldAfter = async (calls) => {
      for (let call = 0; call < calls; call++) {
        const count = call % 50 === 0 ? 60_000 : (call * 7919) % 9000;
        await balancer.balance({ positions: positions.subarray(0, 2 * count), dimensions: 2 }, { parts: 1 + (call % 40) });
      }
      for (let round = 0; round < 3; round++) await new Promise((resolve) => setTimeout(resolve, 50, gc()));
      const { heapUsed, external } = process.memoryUsage();
      return heapUsed + external;
    };
    const before = await heldAfter(1000);
    console.log((await heldAfter(1000)) - before);`;
  // Keeping each call's owners alone would come to 22 MB.
  expect(Number(runNode(script, ['--expose-gc']))).toBeLessThan(2e6);
});

test('a balancer keeps a large working memory between calls, until it is destroyed', () => {
  const script = `
    import { balance, createBalancer } from 'curvecut';
    const counts = [];
    let memories = 0;
    WebAssembly.Memory = new Proxy(WebAssembly.Memory, { construct: (Type, args) => (memories++, new Type(...args)) });
    const balancer = await createBalancer({ backend: 'cpu' });
    const items = { keys: new BigUint64Array(3e6) };
    for (const call of [balancer.balance, balancer.balance, balance]) {
      await call(items, { parts: 2 });
      if (counts.push(memories) === 2) balancer.destroy();
      for (let round = 0; round < 3; round++) await new Promise((resolve) => setTimeout(resolve, 20, gc()));
    }
    console.log(counts.join(), balancer.info.backend);`;
  expect(runNode(script, ['--expose-gc'])).toBe('1,1,2 cpu\n');
});

test('the threads of a balancer that is dropped are stopped', () => {
  const script = `
    import { createBalancer } from 'curvecut';
    const pause = () => new Promise((resolve) => setTimeout(resolve, 20));
    let exits = 0;
    process.on('worker', (worker) => worker.on('exit', () => exits++));
    const helpers = await (async () => {
      const balancer = await createBalancer({ backend: 'cpu' });
      await balancer.balance({ positions: new Float32Array(2e5), dimensions: 2 }, { parts: 2 });
      return balancer.info.threads - 1;
    })();
    while (exits < helpers) await pause(gc());
    console.log('stopped');`;
  expect(runNode(script, ['--expose-gc'])).toBe('stopped\n');
});
