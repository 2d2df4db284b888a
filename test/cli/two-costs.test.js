import { expect, test } from 'vitest';
import { scratch } from '../support/cli.js';

/** A lattice of 24 by 16 stops, with 9 minutes at each of the 96 on the left and 1 elsewhere, and 2 parcels at each. */
const rows = Array.from({ length: 384 }, (_, row) => `${row % 24},${Math.floor(row / 24)},${row % 24 < 6 ? 9 : 1},2`);
const FILES = { 'in.csv': `x,y,minutes,parcels\n${rows.join('\n')}\n` };
const BALANCE = 'balance in.csv -p 4 --load minutes';
const sum = (values) => values.reduce((total, value) => total + value);

test('the JSON, the split and the plot give both costs of each part', () => {
  const { json, read } = scratch(FILES);
  const report = json(`${BALANCE} --second-load parcels --out o.part --split parts --plot parts.svg --compare`);
  const owners = read('o.part').trim().split('\n').map(Number);
  const parcels = [0, 1, 2, 3].map((part) => 2 * owners.filter((owner) => owner === part).length);
  expect(report).toMatchObject({ columns: { secondLoad: 'parcels' }, secondPartLoads: parcels, limitedBy: null });
  expect(report.metrics.secondImbalance).toBe(Math.max(...parcels) / 192);
  expect(Math.max(report.metrics.imbalance, report.metrics.secondImbalance)).toBeLessThanOrEqual(1.05);
  expect(report.metrics).not.toHaveProperty('secondPartLoads');
  expect(report.comparison).toMatchObject([{ strategy: 'optimal', metrics: report.metrics }]);
  expect(report.partFiles.map(({ secondLoad }) => secondLoad)).toEqual(parcels);

  const [, secondBars] = read('parts.svg').split('Second load of each part');
  expect(secondBars.match(/(?<=<title>\d: )\d+/g).map(Number)).toEqual(parcels);
  expect(secondBars).toContain(`second imbalance ${report.metrics.secondImbalance.toFixed(3)}`);
});

test('a plan remembers the second tolerance until another is given or the second load is dropped', () => {
  const { json, read } = scratch(FILES);
  const first = json(`${BALANCE} --second-load count --second-tolerance 3 --plan p.json`);
  expect(first.metrics.secondImbalance).toBeGreaterThan(1.5);
  expect(sum(first.secondPartLoads)).toBe(384);
  expect(json('rebalance in.csv --previous p.json --plan p.json')).toMatchObject({ moves: { count: 0 } });
  expect(JSON.parse(read('p.json')).reading).toMatchObject({ secondLoad: 'count', secondTolerance: 3 });

  const tighter = json('rebalance in.csv --previous p.json --second-tolerance 1.1 --plan q.json');
  expect(tighter.metrics.secondImbalance).toBeLessThanOrEqual(1.1);
  expect(JSON.parse(read('q.json')).reading.secondTolerance).toBe(1.1);
  json('rebalance in.csv --previous p.json --no-second-load --plan q.json');
  expect(read('q.json')).not.toContain('second');
});

test('the report says when an item is too heavy in the second cost, and which', () => {
  const { stdout } = scratch({ 'in.csv': `${FILES['in.csv']}5.5,5.5,1,768\n` }).run(`${BALANCE} --second-load parcels`);
  expect(stdout).toContain('too coarse for both costs');
  expect(stdout).toContain('causes the second imbalance: line 386 has a second load of 768');
  expect(stdout).toMatch(/^second load +imbalance 2\.0\d\d \(lower bound 2\.000\)\n +min .*, mean 384, max /m);
  expect(stdout).toMatch(/^ranges +\d\.\d\d a part/m);
});

test.each([
  ['--load parcels', '--load is given twice; name the other cost with --second-load'],
  ['--second-load parcels --second-load count', '--second-load is given twice'],
  ['--second-tolerance 1.1', '--second-tolerance needs --second-load'],
  ['--second-load count --second-tolerance 0.05', 'a number from 1 up'],
  ['--second-load boxes', '--second-load "boxes" is not a column'],
  ['--second-load count --strategy boxes', 'strategy boxes balances one cost'],
])('%s is refused', (flags, message) => {
  const { status, stderr } = scratch(FILES).run(`${BALANCE} ${flags}`);
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
});
