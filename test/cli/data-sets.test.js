// Several files as one table, what a plan remembers, and what the report says of a split.
import { execFileSync } from 'node:child_process';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CLI, scratch } from '../support/cli.js';

const PARCELS = readFileSync(new URL('../fixtures/cases/parcels.csv', import.meta.url));

describe('a saved plan', () => {
  test('remembers the columns, unless told otherwise', () => {
    const { json } = scratch({ 'in.csv': PARCELS, 'other.csv': 'x,y\n0,0\n5,0\n' });
    json('balance in.csv -p 2 --load parcels --out d.csv --plan p.json');
    expect(json('rebalance d.csv --previous p.json --plan p.json')).toMatchObject({
      columns: { x: 'lon', y: 'lat', load: 'parcels' },
      moves: { count: 0 },
    });
    expect(json('rebalance d.csv --previous p.json --no-load').moves.count).toBe(2);
    expect(json('rebalance other.csv --previous p.json --no-load').notices).toEqual([
      expect.stringContaining('x from column "lon", which this file lacks'),
    ]);
  });

  test('remembers a second load, which locate does without', () => {
    const { json, run } = scratch({
      'in.csv': 'x,y,load,count\n0,0,1,3\n1,0,1,3\n2,0,1,1\n3,0,1,1\n',
      'b.csv': 'x,y\n0,0\n',
    });
    const { metrics } = json('balance in.csv -p 2 --second-load 4 --plan p.json --out o.csv');
    expect(metrics).toMatchObject({ imbalance: 1, secondImbalance: 1 });
    expect(json('rebalance o.csv --previous p.json')).toMatchObject({ notices: [], metrics: { secondImbalance: 1 } });
    expect(json('rebalance o.csv --previous p.json --no-second-load').metrics.secondImbalance).toBeUndefined();
    expect(json('locate b.csv --plan p.json').notices).toEqual([]);
    expect(json('balance in.csv -p 2 --second-load count').notices).toEqual([
      expect.stringContaining('--second-load 4'),
    ]);
    expect(run('balance in.csv -p 2 --load load --load count').stderr).toContain('--second-load');
    const input = 'x,y,m\n0,0,-1\n';
    expect(run('balance - -p 2 --second-load m', { input }).stderr).toContain('the second load must not be negative');
  });

  test('remembers the sphere, on which 180° is no edge', () => {
    const { json, run, read } = scratch({ 'in.csv': 'e,n\n179,10\n5,10\n-179,10\n6,10\n' });
    json('balance in.csv -p 2 --x e --y n --sphere --out a.part --plan p.json');
    const [east, europe, west] = read('a.part').split('\n');
    expect([east === west, east === europe]).toEqual([true, false]);
    expect(JSON.parse(read('p.json'))).toMatchObject({ version: 3, reading: { x: 'e', y: 'n', sphere: true } });
    json('locate in.csv --plan p.json --out b.part');
    expect(read('b.part')).toBe(read('a.part'));
    expect(run('locate - --plan p.json -o - --out-format part', { input: '181,10\n' }).stdout).toBe(`${west}\n`);
    expect(run('balance in.csv -p 2 --x e --y n --sphere --bounds 0,0,1,1').stderr).toContain('cannot take --bounds');
  });
});

describe('several files', () => {
  test('are one table in the order of their names, and no output may replace one', () => {
    const { run } = scratch({ 'b.csv': 'y,x\n0,9\n', 'a.csv': 'x,y\n0,0\n' });
    expect(run('balance b.csv a.csv -p 1 --out -').stdout).toBe('x,y,owner\n0,0,0\n9,0,0\n');
    expect(run('balance b.csv a.csv -p 1 --out b.csv --force').stderr).toContain('would replace an input');
    expect(run('balance a.csv ./a.csv -p 1').stderr).toContain('is named twice');
  });

  test("a column that is only in the folders' names reaches --out and --split", () => {
    const { json, path, read, run } = scratch();
    const folders = ['t/month=10', 't/month=9'];
    for (const [x, folder] of folders.entries()) {
      mkdirSync(path(folder), { recursive: true });
      writeFileSync(path(`${folder}/a.csv`), `x,y\n${x},0\n`);
    }
    for (const names of [['t'], folders, folders.map((folder) => `${folder}/a.csv`)])
      expect(run(`balance ${names.join(' ')} -p 1 --out -`).stdout).toBe('x,y,month,owner\n1,0,9,0\n0,0,10,0\n');
    json('balance t -p 2 --split d');
    expect(read('d/part-1.csv')).toBe('x,y,month,owner\n1,0,9,1\n');
  });

  test.skipIf(process.platform === 'win32').each(['csv', 'parquet'])('may outnumber the descriptors: %s', (format) => {
    const rows = Array.from({ length: 1024 }, (_, row) => `${row},${row % 7}\n`);
    const { path } = scratch({ 'in.csv': `x,y\n${rows.join('')}` });
    const limited = (line) =>
      execFileSync('sh', ['-c', `ulimit -n 1024 && "$0" "$1" ${line} --json`, process.execPath, CLI], {
        cwd: path('.'),
      });
    limited(`balance in.csv -p 1024 --split d --out-format ${format} --plan p.json`);
    const report = JSON.parse(limited('rebalance d --previous p.json --split e'));
    expect([report.items, report.moves.count, report.partFiles.length]).toEqual([1024, 0, 1024]);
  });

  test('a split reads back, and the report gives each part its file, rows, load and extent', () => {
    const { json, path, run } = scratch({ 'in.csv': PARCELS });
    const { partFiles } = json('balance in.csv -p 2 --load parcels --split d --out-format parquet --plan p.json');
    expect(partFiles).toEqual([
      { id: '0', file: join('d', 'part-0.parquet'), rows: 1, load: 5, extent: { min: [0, 0], max: [0, 0] } },
      { id: '1', file: join('d', 'part-1.parquet'), rows: 5, load: 5, extent: { min: [1, 0], max: [5, 0] } },
    ]);
    for (const name of ['_SUCCESS', '.part-0.crc', 'README.md']) writeFileSync(path(`d/${name}`), 'text');
    const again = json('rebalance d --previous p.json');
    expect(again).toMatchObject({ input: 'd', items: 6, moves: { count: 0 } });
    expect(again.notices).toEqual([`left out ${join('d', 'README.md')}, whose extension names no format`]);
    mkdirSync(path('d/2020'));
    expect(run('locate d --plan p.json').stderr).toContain('holds the folder 2020');
  });
});

test.runIf(existsSync('/dev/full'))('a report that cannot be written leaves no output', () => {
  const { run, list, read } = scratch({ 'in.csv': PARCELS, 'p.json': 'earlier' });
  const full = openSync('/dev/full', 'w');
  const { status } = run('balance in.csv -p 2 --plan p.json --out o.csv', { stdio: ['ignore', full, 'pipe'] });
  closeSync(full);
  expect([status, list(), read('p.json')]).toEqual([1, ['in.csv', 'p.json'], 'earlier']);
});

test('a plan or a node file has a limit on nesting', () => {
  const { run } = scratch({ 'in.csv': PARCELS, 'deep.json': `${'['.repeat(200_000)}${']'.repeat(200_000)}` });
  for (const line of ['locate in.csv --plan deep.json', 'nodes deep.json'])
    expect(run(line).stderr).toBe('error: deep.json: JSON is nested deeper than the limit of 256 levels\n');
});
