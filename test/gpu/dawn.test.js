import { expect, test } from 'vitest';
import { matchAdapter, wantedAdapter } from '../../src/node/dawn.ts';
import { scratch } from '../support/cli.js';
import { adapter, testGpu } from '../support/gpu.js';

const CSV = 'x,y\n0,0\n1,1\n';

test("where Dawn is installed but does not load, the error and doctor give the loader's message", () => {
  const { run } = scratch({
    'in.csv': CSV,
    'damaged.node': 'no library',
    'webgpu.cjs': "module.exports = require('./damaged.node');",
    'register.mjs': "import { register } from 'node:module'; register('./hook.mjs', import.meta.url);",
    'hook.mjs': `export const resolve = (id, context, next) =>
      next(id === 'webgpu' ? new URL('webgpu.cjs', import.meta.url).href : id, context);`,
  });
  const env = { ...process.env, NODE_OPTIONS: '--import=./register.mjs' };
  const { status, stderr } = run('balance in.csv -p 2 --backend gpu', { env });
  expect(status).toBe(1);
  for (const text of [stderr, run('doctor', { env }).stdout]) {
    expect(text).toMatch(/is installed, but does not load: .*damaged\.node/);
    expect(text).not.toContain('npm install webgpu');
  }
});

test.each([
  [{}, 'A'],
  [{ OMPI_COMM_WORLD_LOCAL_RANK: '1' }, 'B 2'],
  [{ MPI_LOCALRANKID: '5' }, 'C'],
  [{ SLURM_LOCALID: '3' }, 'A'],
  [{ MPI_LOCALRANKID: '1', SLURM_LOCALID: '0' }, 'B 2'],
  [{ CURVECUT_ADAPTERS: ' ', SLURM_LOCALID: '1' }, undefined],
])('the rank of %j takes adapter %s', (env, wanted) => {
  expect(wantedAdapter({ CURVECUT_ADAPTERS: 'A; B 2;C;', ...env })).toBe(wanted);
});

test('an adapter is found by its whole name first, and then by a part, however it is spelt', () => {
  const names = ['NVIDIA GeForce RTX 4070 Ti', 'NVIDIA GeForce RTX 4070', 'Intel(R) Arc(TM) A770'];
  const found = ['nvidia-geforce-rtx-4070', '4070 ti', 'INTEL'].map((wanted) => matchAdapter(wanted, names));
  expect(found).toEqual([names[1], names[0], names[2]]);
});

testGpu('CURVECUT_ADAPTERS takes the name that doctor prints, and an unknown one gets the list', () => {
  const { json } = scratch();
  const asRank = (rank) => {
    const CURVECUT_ADAPTERS = `no-card;${adapter.name}`;
    return json('doctor', { env: { ...process.env, CURVECUT_ADAPTERS, OMPI_COMM_WORLD_LOCAL_RANK: rank } });
  };
  const found = asRank('1');
  expect(found.adapter).toEqual(adapter);
  expect(asRank('0')).toMatchObject({
    adapter: null,
    reason: `CURVECUT_ADAPTERS asks for "no-card", but the adapters are: ${found.adapters.join('; ')}`,
  });
});
