import { expect, test } from 'vitest';
import { scratch } from '../support/cli.js';

const rows = Array.from({ length: 96 }, (_, row) => `${row % 24},${Math.floor(row / 24)},${row % 24 < 6 ? 3 : 1}`);
const CSV = `x,y,cost\n${rows.join('\n')}\n`;

test('boxes are cut, split, drawn, located and rebalanced from the command', () => {
  const { run, read } = scratch({ 'in.csv': CSV });
  const outputs = '--out first.part --plan plan.json --split parts --plot parts.svg';
  const report = JSON.parse(run(`balance in.csv -p 4 --no-load --strategy boxes --json ${outputs}`).stdout);
  expect(report).toMatchObject({ strategy: 'boxes', partLoads: [24, 24, 24, 24] });
  expect(read('first.part')).toBe(rows.map((_, row) => `${Math.floor((row % 24) / 6)}\n`).join(''));
  run('balance in.csv -p 1 --no-load --split curve');
  const rowsIn = (file) => read(file).match(/^\d+,\d+,\d/gm);
  const inSecondBox = rowsIn('curve/part-0.csv').filter((row) => Math.floor(Number.parseInt(row, 10) / 6) === 1);
  expect([inSecondBox.length, rowsIn('parts/part-1.csv')]).toEqual([24, inSecondBox]);
  expect(read('parts.svg')).toContain('96 items in 4 parts');

  expect(run('locate in.csv --plan plan.json --out located.part').status).toBe(0);
  expect(read('located.part')).toBe(read('first.part'));

  const next = JSON.parse(run('rebalance in.csv --previous plan.json --load cost --plan next.json --json').stdout);
  expect(next.metrics.imbalance).toBeLessThanOrEqual(1.05);
  expect(JSON.parse(read('next.json')).tree).toHaveLength(7);
});

test('--compare runs each strategy that can do what is asked, and says why the others cannot', () => {
  const { stdout } = scratch({ 'in.csv': CSV }).run('balance in.csv -p 4 --no-load --ties together --compare');
  expect(stdout).toMatch(/^optimal +1\.000 .*\nshamrock +cannot keep ties together\n.*\n.*\nboxes +1\.000 /m);
});
