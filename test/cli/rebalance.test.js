import { expect, test } from 'vitest';
import { balance, rebalance } from '../../src/entries/index.js';
import { scratch } from '../support/cli.js';

const POINTS = Array.from({ length: 400 }, (_, item) => [item % 20, Math.floor(item / 20)]);
const ITEMS = { positions: POINTS.flat(), dimensions: 2 };
const FIRST = balance(ITEMS, { parts: ['a', 'b', 'c', 'd'].map((id) => ({ id })) });
const SPIKE = POINTS.map(([x, y]) => (x < 5 && y < 5 ? 4 : 1));

const idsOf = ({ owners, plan }) => Array.from(owners, (owner) => plan.parts[owner].id);
const csv = (ids) =>
  `x,y,load${ids ? ',owner' : ''}\n${POINTS.map((point, at) => `${[...point, SPIKE[at], ...(ids ? [ids[at]] : [])]}\n`).join('')}`;
const files = {
  'plan.json': JSON.stringify(FIRST.plan),
  'bare.csv': csv(),
  'owned.csv': csv(idsOf(FIRST).with(0, '')),
};

test('rebalance takes the previous owners from the file, and may save its plan over the old one', () => {
  const { json, read } = scratch(files);
  const wanted = rebalance(
    { ...ITEMS, loads: SPIKE },
    { previous: { plan: FIRST.plan, owners: FIRST.owners.with(0, -1) }, tolerance: 1.02 },
  );
  const report = json('rebalance owned.csv --previous plan.json --tolerance 1.02 --plan plan.json --out next.csv');
  expect(wanted.moves.item.length).toBeGreaterThan(0);
  expect(report).toMatchObject({
    strategy: 'rebalance',
    metrics: wanted.metrics,
    moves: { count: wanted.moves.item.length, share: wanted.moves.share },
  });
  expect(report.moves.transfers.reduce((sum, { items }) => sum + items, 0)).toBe(report.moves.count);
  expect(report.notices).toEqual(['the new owners replace those in column "owner"']);
  expect([read('next.csv'), JSON.parse(read('plan.json'))]).toEqual([
    csv(idsOf(wanted)),
    { ...wanted.plan, reading: { x: 'x', y: 'y', z: false, load: 'load' } },
  ]);
  expect(json('rebalance next.csv --previous plan.json').moves.count).toBe(0);
});

test('a part can leave from the middle', () => {
  const { transfers } = scratch(files).json(
    'rebalance bare.csv --no-load --previous plan.json --shares a=1,c=1,d=1 --tolerance 2',
  ).moves;
  expect([new Set(transfers.map(({ from }) => from)), transfers.reduce((sum, { items }) => sum + items, 0)]).toEqual([
    new Set('b'),
    100,
  ]);
});

test('--previous-column keeps the old owners beside the new, so that moved rows show', () => {
  const { json, read } = scratch(files);
  const { moves } = json(
    'rebalance owned.csv --previous plan.json --previous-column owner --owner-column next --out out.csv',
  );
  const rows = read('out.csv')
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split(','));
  expect(rows.filter(([, , , from, to]) => from && from !== to)).toHaveLength(moves.count);
  expect(moves.count).toBeGreaterThan(0);
});

test('the report says when --max-moved holds it back', () => {
  const { stdout } = scratch(files).run('rebalance bare.csv --previous plan.json --max-moved 1%');
  expect(stdout).toMatch(
    /^moved +\d \(.* 0\.\d+% of the load\), counted against the previous plan\n +--max-moved keeps/m,
  );
});

test('locate gives the owners that balance gave, whatever the loads', () => {
  const { json, run, read } = scratch({ ...files, 'blank.csv': 'x,y,load\n-99,-99,\n' });
  expect(json('locate bare.csv --plan plan.json --out out.csv').partItems).toEqual([100, 100, 100, 100]);
  expect([read('out.csv'), read('plan.json')]).toEqual([csv(idsOf(FIRST)), files['plan.json']]);
  expect(run('locate blank.csv --plan plan.json').stdout).toMatch(
    new RegExp(`^part +items\n${idsOf(FIRST)[0]} +1$`, 'm'),
  );
});

test.each([
  ['rebalance bare.csv --previous bare.csv', 'bare.csv: is not JSON'],
  ['rebalance bare.csv --previous plan.json --out plan.json', 'would replace an input'],
  ['rebalance bare.csv --previous plan.json --owner-column load', '"4" is not a part of the previous plan'],
  ['rebalance bare.csv --previous plan.json --previous-column was', 'must be a column of bare.csv'],
  ['locate bare.csv --plan latin.json', 'latin.json: is not JSON in UTF-8'],
  ['locate bare.csv --plan typed.json', '"{ "a": NaN }" is not valid JSON'],
  ['locate bare.csv --plan newer.json', 'newer.json: '],
  ['locate bare.csv --plan plan.json --z load', 'has 3 coordinates, and the plan has 2'],
  ['locate owned.csv --plan plan.json --out out.csv', '--overwrite-owner'],
])('%s exits with 2', (line, message) => {
  const { run } = scratch({
    ...files,
    'latin.json': Buffer.from(files['plan.json'].replace('"a"', '"ü"'), 'latin1'),
    'typed.json': '{\r\n  "a": NaN\r\n}',
    'newer.json': JSON.stringify({ ...FIRST.plan, version: 4 }),
  });
  expect(run(line)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test('--target restores more than the tolerance asks, and the report counts the ranges', () => {
  const { json, run } = scratch(files);
  const { plan, metrics } = rebalance({ ...ITEMS, loads: SPIKE }, { previous: FIRST, tolerance: 1.3, target: 1.02 });
  const command = 'rebalance bare.csv --previous plan.json --tolerance 1.3 --target 1.02';
  const most = Math.max(...plan.parts.map((_, part) => plan.ranges.filter(({ owner }) => owner === part).length));
  expect([metrics.imbalance <= 1.02, most > 1]).toEqual([true, true]);
  expect(json(command)).toMatchObject({ metrics, rangesPerPart: { mean: plan.ranges.length / 4, most } });
  expect(run(command).stdout).toContain(`${(plan.ranges.length / 4).toFixed(2)} a part, at most ${most}`);
});

test('--ties together is saved in the plan, and holds until it is taken back', () => {
  const { json, read } = scratch({ 'spots.csv': `x,y\n${'0,0\n'.repeat(5)}${'1,1\n'.repeat(3)}` });
  expect(json('balance spots.csv --parts 2 --ties together --plan plan.json').partLoads).toEqual([5, 3]);
  expect(JSON.parse(read('plan.json')).ties).toBe('together');
  expect(json('rebalance spots.csv --previous plan.json').partLoads).toEqual([5, 3]);
  expect(json('rebalance spots.csv --previous plan.json --ties split').partLoads).toEqual([4, 4]);
});
