import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readItems } from '../../src/entries/io.ts';
import { isSameCrs, summariseCrs } from '../../src/io/geo/same-crs.ts';
import { crsOfText } from '../../src/io/table/crs.ts';

const fixture = (name) => readFileSync(`test/fixtures/cases/${name}`);

test('a system equals itself, and no other, in every spelling that PROJ gives it', () => {
  // Each line has PROJJSON with no code, WKT 2, GDAL's and Esri's WKT 1, and for some a compound or reordered system.
  const systems = String(fixture('crs-spellings.jsonl')).trim().split('\n').map(JSON.parse);
  const all = systems.flatMap(([system, spellings]) => spellings.map((crs) => [system, summariseCrs(crs)]));
  for (const [system, summary] of all) {
    const same = all.filter(([, other]) => isSameCrs(summary, other)).map(([other]) => other);
    expect(same).toEqual(all.map(([other]) => other).filter((other) => other === system));
    if (system.startsWith('EPSG') && summary.code) expect(summary.code).toBe(system);
  }
});

test.each([
  ['urn:ogc:def:crs:OGC:1.3:CRS84', 'EPSG:4326'],
  ['http://www.opengis.net/def/crs/EPSG/0/3857', 'epsg:900913'],
  ['SRID:27700', 'urn:ogc:def:crs:EPSG::27700'],
])('%s is %s', (...texts) => {
  expect(isSameCrs(...texts.map((text) => summariseCrs(crsOfText(text))))).toBe(true);
});

test('the option `reading` refuses a file in another system, and remembers one through a file that names none', async () => {
  const read = (content, reading) => readItems(new Blob([content]), { reading });
  const first = await read(fixture('pts4326.parquet'));
  const { reading } = await read('lon,lat\n9,50\n', JSON.parse(JSON.stringify(first.reading)));
  await expect(read(fixture('pts3857.parquet'), reading)).rejects.toThrow(/is in EPSG:3857.* is in EPSG:4326/);
  await expect(read('geom\nSRID=3857;POINT(9 50)\n', reading)).rejects.toThrow('is in EPSG:3857');
  expect((await read('geom\nSRID=4326;POINT(9 50)\n', reading)).rows).toBe(1);
  await expect(read('x,y\n1,2\n', { crs: 'EPSG:4326' })).rejects.toThrow('reading.crs must be');
});

const read = (content, options) => readItems(new Blob([content]), options);

test('columns of longitude and latitude are not in a projected system', async () => {
  const degrees = 'lon,lat\n9,50\n';
  for (const metres of [fixture('pts3857.parquet'), 'geom\nSRID=27700;POINT(9 50)\n']) {
    const [ofDegrees, ofMetres] = [await read(degrees), await read(metres)];
    await expect(read(metres, { reading: ofDegrees.reading })).rejects.toThrow('the plan is in longitude and latitude');
    await expect(read(degrees, { reading: ofMetres.reading })).rejects.toThrow('is in longitude and latitude, and');
    expect((await read('x,y\n9,50\n', { reading: ofMetres.reading })).rows).toBe(1);
  }
});

test('geometries that name no system are in an unknown one if many lie beyond degrees, and else those are bad rows', async () => {
  const points = (beyond) =>
    Array.from({ length: 100 }, (_, at) => `{"type":"Point","coordinates":[1,${at < beyond ? 5991 : 1}]}\n`).join('');
  const { rows, notices, reading } = await read(points(6));
  expect([rows, reading.crs, notices]).toEqual([100, undefined, [expect.stringContaining('counts as unknown')]]);
  expect((await read(points(5), { skipInvalid: true })).skippedRows).toHaveLength(5);
  for (const options of [{ sphere: true }, { reading: (await read(points(0))).reading }])
    await expect(read(points(100), options)).rejects.toThrow('latitude');
});
