import { expect, test, vi } from 'vitest';
import { Auto, LEAST_FIRST_CALL_ITEMS } from '../../src/runtime/auto.ts';

const CALL = { kind: 'balance', count: 2e6, parts: 256 };

/** Makes calls that take each backend so many milliseconds, as the dispatcher would, and gives what each cost. */
async function simulate(auto, calls, { cpu, gpu }, workload = CALL) {
  const made = [];
  for (let call = 0; call < calls; call++) {
    const { backend, deadline, reason } = auto.choose(workload);
    const isGivenUp = backend === 'gpu' && gpu > deadline;
    if (backend === 'gpu') auto.record(workload, 'gpu', isGivenUp ? Infinity : gpu);
    if (backend === 'cpu' || isGivenUp) auto.record(workload, 'cpu', cpu);
    made.push({ backend, reason, time: isGivenUp ? deadline + cpu : { cpu, gpu }[backend] });
    await Promise.resolve();
  }
  return made;
}

const backendsOf = (made) => made.map(({ backend }) => backend);
const timeOf = (made) => made.reduce((sum, { time }) => sum + time, 0);
const ready = () => new Auto(async () => {});

test('one call compiles nothing, and the CPU takes the calls until the shaders are compiled', async () => {
  let finish;
  const compile = vi.fn(() => new Promise((resolve) => (finish = resolve)));
  const auto = new Auto(compile);
  const times = { cpu: 70, gpu: 20 };
  await simulate(auto, 1, times);
  expect(compile).not.toHaveBeenCalled();
  const waiting = await simulate(auto, 3, times);
  expect([backendsOf(waiting), waiting[2].reason]).toEqual([
    ['cpu', 'cpu', 'cpu'],
    expect.stringContaining('compiling'),
  ]);
  finish();
  await Promise.resolve();
  const later = await simulate(auto, 2, times);
  expect([backendsOf(later), later[1].reason]).toEqual([['gpu', 'gpu'], "it last took 20 ms, against the CPU's 70 ms"]);
  expect(compile).toHaveBeenCalledOnce();
});

test.each([75, 400, 1e5])(
  'a GPU that takes %i ms against 70 costs no call over twice the time, and 200 calls 2%',
  async (gpu) => {
    const made = await simulate(ready(), 200, { cpu: 70, gpu });
    expect(Math.max(...made.map(({ time }) => time))).toBeCloseTo(140);
    expect(timeOf(made)).toBeCloseTo(1.02 * 200 * 70);
  },
);

test('a GPU that becomes busy loses the calls, and gets them back when it is free', async () => {
  const auto = ready();
  await simulate(auto, 20, { cpu: 70, gpu: 20 });
  expect(backendsOf(await simulate(auto, 3, { cpu: 70, gpu: 300 }))).toEqual(['gpu', 'cpu', 'cpu']);
  expect(backendsOf(await simulate(auto, 9, { cpu: 70, gpu: 20 })).slice(-3)).toEqual(['gpu', 'gpu', 'gpu']);
});

test('calls with other parts are judged apart, and those with few items a part never try the GPU', async () => {
  const auto = ready();
  await simulate(auto, 5, { cpu: 70, gpu: 20 });
  expect(backendsOf(await simulate(auto, 4, { cpu: 90, gpu: 200 }, { ...CALL, parts: 4096 }))).toEqual([
    'cpu',
    'cpu',
    'gpu',
    'cpu',
  ]);
  expect(auto.choose(CALL).backend).toBe('gpu');
  expect(new Set(backendsOf(await simulate(auto, 9, { cpu: 900, gpu: 1 }, { ...CALL, parts: 1e5 })))).toEqual(
    new Set(['cpu']),
  );
});

test('only a very large first call goes to the GPU, and with a deadline', () => {
  expect(ready().choose({ ...CALL, count: LEAST_FIRST_CALL_ITEMS - 1 }).backend).toBe('cpu');
  expect(ready().choose({ ...CALL, count: LEAST_FIRST_CALL_ITEMS })).toMatchObject({ backend: 'gpu', deadline: 750 });
});
