// What a saved plan remembers, and what it then refuses.
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { locate, rebalance } from '../../src/entries/index.ts';
import { CLI, scratch } from '../support/cli.js';
import { describeMpi, mpiexec } from '../support/mpi.js';

const [DEGREES, METRES] = [4326, 3857].map((code) => readFileSync(`test/fixtures/cases/pts${code}.parquet`));
const STOPS = 'lon,lat,minutes,parcels\n0,0,1,2\n1,0,1,2\n2,1,1,2\n3,1,1,2\n';
const BOTH_SYSTEMS = /is in EPSG:3857 \("WGS 84 \/ Pseudo-Mercator"\), and the plan is in EPSG:4326/;
const refused = (message) => ({ status: 2, stdout: '', stderr: expect.stringMatching(message) });

test('a file in another coordinate system is refused, and one that spells the same system otherwise is not', () => {
  const point = { type: 'Feature', properties: {}, geometry: { type: 'Point', coordinates: [9, 50] } };
  const { json, run, list } = scratch({
    'degrees.parquet': DEGREES,
    'metres.parquet': METRES,
    'one.geojson': JSON.stringify({ type: 'FeatureCollection', features: [point] }),
    'stops.csv': STOPS,
  });
  json('balance degrees.parquet -p 4 --plan p.json');
  expect(json('locate one.geojson --plan p.json')).toMatchObject({ items: 1, outside: 0 });
  json('rebalance stops.csv --previous p.json --plan p.json');
  for (const line of ['locate metres.parquet --plan', 'rebalance metres.parquet --previous'])
    expect(run(`${line} p.json --out o.csv`)).toMatchObject(refused(BOTH_SYSTEMS));
  expect(list()).not.toContain('o.csv');
});

test('locate counts the rows outside the frame, but none past a periodic face', () => {
  const { json, run } = scratch({ 'in.csv': 'x,y\n0,0\n7,7\n', 'new.csv': 'x,y\n0,0\n7,7\n-1,3\n900,3\n3,900\n' });
  json('balance in.csv -p 2 --plan open.json');
  json('balance in.csv -p 2 --bounds 0,0,8,8 --periodic x --plan wraps.json');
  expect(['open', 'wraps'].map((name) => json(`locate new.csv --plan ${name}.json`).outside)).toEqual([3, 1]);
  expect(run('locate new.csv --plan open.json').stdout).toMatch(/^frame +3 outside it/m);
});

test('rebalance and locate use the owner column that the plan remembers, until another is named', () => {
  const { json, read } = scratch({ 'in.csv': STOPS });
  const header = (name) => read(name).split('\n')[0];
  json('balance in.csv -p 2 --owner-column Driver --out a.csv --plan p.json');
  const { moves } = json('rebalance a.csv --previous p.json -p 4 --out b.csv --plan p.json');
  expect(header('b.csv')).toBe('lon,lat,minutes,parcels,Driver');
  expect([moves.count, new Set(read('b.csv').match(/\d$/gm)).size]).toEqual([2, 4]);
  json('locate in.csv --plan p.json --out c.csv');
  expect(read('c.csv')).toBe(read('b.csv'));
  // The owners in a.csv are a step old, which only its column can tell.
  expect(json('rebalance a.csv --previous p.json --owner-column Van --out d.csv --plan p.json').moves.count).toBe(2);
  json('rebalance d.csv --previous p.json --out e.csv');
  expect(header('e.csv')).toBe('lon,lat,minutes,parcels,Driver,Van');
});

test('a remembered load that the file lacks is an error with a way out', () => {
  const { json, run, read } = scratch({ 'in.csv': STOPS, 'bare.csv': 'lon,lat,weight\n0,0,1\n3,1,1\n' });
  json('balance in.csv -p 2 --load minutes --second-load parcels --plan p.json');
  const [saved, again] = [read('p.json'), 'rebalance bare.csv --previous p.json --plan p.json'];
  expect(run(again)).toMatchObject(refused(/load from column "minutes".*--load.*--no-load/));
  expect(run(`${again} --load weight`)).toMatchObject(refused(/second load from column "parcels".*--no-second-load/));
  expect(read('p.json')).toBe(saved);
  expect(json('locate bare.csv --plan p.json').items).toBe(2);
  expect(json(`${again} --no-load --no-second-load`).columns).toEqual({ x: 'lon', y: 'lat' });
});

test('parts with no names are refused where they would replace every named one', () => {
  const { json, run } = scratch({ 'in.csv': STOPS });
  json('balance in.csv --shares north=1,south=1 --plan p.json');
  for (const parts of ['--parts 3', '--shares 1,1,2'])
    expect(run(`rebalance in.csv --previous p.json ${parts}`)).toMatchObject(refused(/"north".*--shares north=1,/));
  expect(json('rebalance in.csv --previous p.json --shares north=1,south=1,new=2').moves.count).toBe(2);
  expect(json('rebalance in.csv --previous p.json --shares 0=1,1=1').moves.count).toBe(4);
});

test('a plan on a sphere goes from the command to the library and back', () => {
  const { json, read, path } = scratch({ 'in.csv': STOPS });
  json('balance in.csv -p 2 --sphere --plan p.json');
  const positions = [0, 0, 1, 0, 2, 1, 3, 1];
  const { plan, owners } = rebalance(
    { positions, dimensions: 2 },
    { previous: { plan: JSON.parse(read('p.json')) }, parts: 4 },
  );
  expect([new Set(owners).size, locate(plan, positions)]).toEqual([4, owners]);
  writeFileSync(path('p.json'), JSON.stringify(plan));
  json('locate in.csv --plan p.json --out o.part');
  expect(read('o.part')).toBe(`${owners.join('\n')}\n`);
});

describeMpi('MPICH', (family) => {
  const onRanks = (files) => {
    const folder = scratch(files);
    const run = (line) => mpiexec(family, 2, [CLI, ...line.split(' '), '--mpi'], { cwd: folder.path('.') });
    return { ...folder, run };
  };

  test('ranks refuse shards in two coordinate systems, and a shard in another than the plan', async () => {
    const { run } = onRanks({
      'a0.parquet': DEGREES,
      'a1.parquet': DEGREES,
      'b0.parquet': DEGREES,
      'b1.parquet': METRES,
    });
    expect(await run('balance b{rank}.parquet -p 2')).toMatchObject(
      refused(/EPSG:3857.*another shard is in EPSG:4326/),
    );
    expect(await run('balance a{rank}.parquet -p 2 --plan p.json')).toMatchObject({ status: 0 });
    expect(await run('rebalance b{rank}.parquet --previous p.json')).toMatchObject(refused(BOTH_SYSTEMS));
  });

  test('a shard with no rows makes the plan forget nothing', async () => {
    const point = (x) => ({
      type: 'Feature',
      properties: { minutes: 2 },
      geometry: { type: 'Point', coordinates: [x, 1] },
    });
    const crs = { type: 'name', properties: { name: 'EPSG:27700' } };
    const { run, read } = onRanks({
      'a0.geojson': JSON.stringify({ type: 'FeatureCollection', features: [] }),
      'a1.geojson': JSON.stringify({ type: 'FeatureCollection', crs, features: [point(1), point(2)] }),
    });
    for (const line of [
      'balance a{rank}.geojson -p 2 --load minutes --owner-column Van',
      'rebalance a{rank}.geojson --previous p.json',
    ]) {
      expect(await run(`${line} --plan p.json`)).toMatchObject({ status: 0, stderr: '' });
      expect(JSON.parse(read('p.json')).reading).toMatchObject({
        load: 'minutes',
        ownerColumn: 'Van',
        crs: { code: 'EPSG:27700' },
      });
    }
  });
});

test("in a plan of format 2, what now has a meaning in `reading` is the user's own", () => {
  const saved = (name) => readFileSync(`test/fixtures/released/command/${name}`, 'utf8');
  const plan = JSON.parse(saved('v2-periodic.json'));
  const text = JSON.stringify({ ...plan, reading: { ...plan.reading, crs: 'mine', ownerColumn: 7 } });
  const { json, read } = scratch({ 'stops.csv': saved('stops.csv'), 'p.json': text });
  json('rebalance stops.csv --previous p.json --max-moved 0 --out o.part');
  expect(read('o.part')).toBe(saved('v2-periodic.part'));
  expect(locate({ ...plan, reading: { sphere: true } }, [1, 2])).toEqual(locate(plan, [1, 2]));
});

test("the library's rebalance keeps what the command's plan remembers", () => {
  const { json, read, run, path } = scratch({ 'degrees.parquet': DEGREES, 'metres.parquet': METRES });
  json('balance degrees.parquet -p 2 --owner-column Driver --plan p.json');
  const items = { positions: Float64Array.of(9, 50, 10, 51), dimensions: 2 };
  const { plan } = rebalance(items, { previous: { plan: JSON.parse(read('p.json')) } });
  writeFileSync(path('next.json'), JSON.stringify(plan));
  expect(run('locate metres.parquet --plan next.json')).toMatchObject(refused(BOTH_SYSTEMS));
  expect(run('locate degrees.parquet --plan next.json --out - --out-format csv').stdout).toMatch(/^.*,Driver\n/);
});
