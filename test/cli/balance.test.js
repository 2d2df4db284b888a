import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { balance } from '../../src/entries/index.js';
import { CLI, scratch } from '../support/cli.js';

const ROWS = Array.from({ length: 40 }, (_, row) => [(row * 7) % 11, (row * 5) % 13, 1 + (row % 3)]);
const CSV = `Lon,Lat,Weight\n${ROWS.join('\n')}\n`;
const ITEMS = { positions: ROWS.flatMap((row) => row.slice(0, 2)), dimensions: 2, loads: ROWS.map((row) => row[2]) };

test('the report, the rows, the plan and the plot are those of the library', () => {
  const { json, read, list } = scratch({ 'in.csv': CSV });
  const { owners, metrics, plan } = balance(ITEMS, { parts: 3 });
  expect(json('balance in.csv --parts 3 --out out.csv --plan plan.json --plot plot.svg')).toMatchObject({
    items: 40,
    parts: 3,
    strategy: 'optimal',
    backend: 'cpu',
    metrics,
    columns: { x: 'Lon', y: 'Lat', load: 'Weight' },
  });
  expect(read('out.csv')).toBe(`Lon,Lat,Weight,owner\n${ROWS.map((row, at) => `${row},${owners[at]}\n`).join('')}`);
  expect(JSON.parse(read('plan.json'))).toEqual({ ...plan, reading: { x: 'Lon', y: 'Lat', z: false, load: 'Weight' } });
  expect(read('plot.svg')).toContain('40 items in 3 parts');
  expect(list()).toEqual(['in.csv', 'out.csv', 'plan.json', 'plot.svg']);
});

test.each([
  ['--parts 4 --strategy round-robin', {}, { parts: 4, strategy: 'round-robin' }],
  ['--parts 4 --bounds -180,-90,180,90', { bounds: { min: [-180, -90], max: [180, 90] } }, { parts: 4 }],
  ['--parts 7 --tolerance 1.5 --compare', {}, { parts: 7, tolerance: 1.5 }],
  ['--shares a=1,b=3 --no-load', { loads: undefined }, { parts: [{ id: 'a' }, { id: 'b', share: 3 }] }],
])('%s, from standard input to standard output', (flags, items, options) => {
  const { stdout, stderr } = scratch().run(`balance - ${flags} --out - --out-format part`, { input: CSV });
  expect(stdout).toBe(`${balance({ ...ITEMS, ...items }, options).owners.join('\n')}\n`);
  expect(stderr).toMatch(/^input +standard input \(csv\), 40 items/);
});

test('only a search shows that the items are too coarse', () => {
  const { run } = scratch({ 'in.csv': 'x,y,load\n0,0,5\n1,0,6\n2,0,5\n' });
  const line = 'balance in.csv --parts 2';
  expect(run(line).stdout).toContain('too coarse');
  expect(run(`${line} --tolerance 2`).stdout).not.toContain('too coarse');
});

test('the report says in words what was used and what limits the balance', () => {
  const { stdout, stderr } = scratch({ 'in.csv': 'x,y,m\x1b[31m\n0,0,1\n1,1,98\n2,2,1\n' }).run(
    'balance in.csv -p 3 --load 3 --compare',
  );
  expect(stdout).toMatch(/^columns +x = x, y = y, load = m\\x1b\[31m$/m);
  expect(stdout).toMatch(/^backend +cpu \(.*too few to gain from a GPU\)$/m);
  expect(stdout).toMatch(/^imbalance +2\.940 \(lower bound 2\.940\)\n +one heavy item causes the imbalance: line 3 /m);
  expect(stdout).toMatch(/^part loads +min 1, mean 33\.33, max 98, stddev 45\.73$/m);
  expect(stdout).toMatch(/^optimal +2\.940 .*\nshamrock \(.*\nsweep .*\nround-robin .*/m);
  expect(stderr).toBe('');
});

test('a stray point is a warning on standard error, beside the JSON', () => {
  const { stdout, stderr, status } = scratch({ 'in.csv': `${CSV.replace('Lon,Lat', 'x,y')}1e12,0,1\n` }).run(
    'balance in.csv -p 4 --json',
  );
  expect([status, JSON.parse(stdout).metrics.tied]).toEqual([0, 0]);
  expect(stderr).toMatch(/^warning: the stray point on line 42.*at their edge\n$/);
});

test('with no file it balances a sample', () => {
  const { items, parts, metrics } = scratch().json('balance');
  expect([items, parts, metrics.emptyParts]).toEqual([100_000, 16, 0]);
});

test.each([
  ['', 'Usage: curvecut'],
  ['balance in.csv', 'say how many parts'],
  ['balance in.csv --parts 2.5', 'Expected a whole number'],
  ['balance in.csv --parts 99999999', 'too many parts'],
  ['balance in.csv --parts 2 --stratgy sweep', 'Did you mean --strategy?'],
  ['balance in.csv --parts 2 --bounds 0,0,0,1,1,1', '--bounds needs 4 numbers'],
  ['balance gone.csv --parts 2', 'cannot read gone.csv: no such file or directory'],
  ['balance in.csv/more --parts 2', 'cannot read in.csv/more:'],
  ['balance in.csv --parts 2 --x east', 'the columns are "Lon", "Lat", "Weight"'],
])('"%s" exits with 2', (line, message) => {
  const { status, stdout, stderr } = scratch({ 'in.csv': CSV }).run(line);
  expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining(message)]);
});

test('a missing adapter exits with 1, and doctor says how to get one', () => {
  const { run } = scratch({
    'in.csv': CSV,
    'without-webgpu.mjs': "import { register } from 'node:module'; register('./hook.mjs', import.meta.url);",
    // The package is looked for from the scratch folder, where there is none.
    'hook.mjs':
      "export const resolve = (id, context, next) => next(id, id === 'webgpu' ? { ...context, parentURL: import.meta.url } : context);",
  });
  const env = { ...process.env, NODE_OPTIONS: '--import=./without-webgpu.mjs' };
  expect(run('balance in.csv -p 2 --backend gpu', { env })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('npm install webgpu'),
  });
  expect(run('doctor', { env }).stdout).toMatch(
    /^adapter .*npm install webgpu.*\nmpi +\S.*\nlimits +120,000,000 items/m,
  );
});

test('the help has examples, which use only flags that exist', () => {
  const { run } = scratch();
  for (const command of ['balance', 'rebalance', 'locate']) {
    const help = run(`${command} --help`);
    const flags = help.stdout.match(/^ {2}(-\w, )?--[\w-]+/gm).join();
    const examples = help.stdout.match(new RegExp(`curvecut ${command} .*--.*`, 'g'));
    expect([help.status, examples.length >= 2]).toEqual([0, true]);
    for (const flag of examples.join(' ').match(/--[\w-]+/g)) expect(flags).toContain(flag);
  }
});

test.runIf(process.platform === 'linux')('progress shows on a terminal only', () => {
  const { path, run } = scratch({ 'in.csv': CSV });
  // A clock that leaps a second at each look makes any work long.
  const leap = encodeURIComponent('let now = 0; performance.now = () => (now += 1000);');
  const env = { ...process.env, NODE_OPTIONS: `--import=data:text/javascript,${leap}` };
  const line = `"${process.execPath}" "${CLI}" balance "${path('in.csv')}" -p 2 >/dev/null`;
  expect(spawnSync('script', ['-qec', line, '/dev/null'], { env, encoding: 'utf8' }).stdout).toMatch(
    /reading \[=+\] 100%/,
  );
  expect(run('balance in.csv -p 2', { env })).toMatchObject({ status: 0, stderr: '' });
});
