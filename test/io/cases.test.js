// Small files as other tools write them, each standing for a kind. test/round-trip has those tools read the results.
import { readFileSync } from 'node:fs';
import { Type, tableFromIPC } from '@uwdata/flechette';
import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { readItems, splitParts, writeOwners } from '../../src/entries/io.js';
import { balanced, bytesOf, file, numbersOf, rewrite, rewriteText } from '../support/files.js';

const sample = (name) => file(readFileSync(new URL(`../fixtures/cases/${name}`, import.meta.url)), name);
const bufferOf = (bytes) => new Uint8Array(bytes).buffer;
const rowsOf = (bytes) => parquetReadObjects({ file: bufferOf(bytes) });
const footerOf = (bytes) => parquetMetadata(bufferOf(bytes), { geoparquet: false });
const keysOf = (bytes) => Object.fromEntries(footerOf(bytes).key_value_metadata.map(({ key, value }) => [key, value]));
const geoOf = (bytes) => JSON.parse(keysOf(bytes).geo).columns.geometry;
const failure = (source, options) => readItems(source, options).catch((error) => error.message);
const feature = (geometry) => JSON.stringify({ type: 'Feature', properties: {}, geometry });

async function split(source, parts = 2, options = {}, read = {}) {
  const { data, result } = await balanced(source, { parts, order: true }, read);
  const files = [];
  for await (const { stream } of splitParts(data, result, options)) files.push(await bytesOf(stream));
  return files;
}

async function noticesOf(source, format) {
  const notices = [];
  await rewrite(source, { format, onNotice: (notice) => notices.push(notice) });
  return notices;
}

describe('metadata fits the rows', () => {
  test("pandas's index becomes a column where rows move or the metadata is lost, and only there", async () => {
    const source = sample('pandas-index.parquet');
    const original = await rowsOf(await source.arrayBuffer());
    const parts = await split(source);
    const rows = (await Promise.all(parts.map(rowsOf))).flat().sort((a, b) => Number(a.site_id - b.site_id));
    expect(rows).toMatchObject(original.map((row, at) => ({ ...row, site_id: BigInt(at + 1) })));
    expect(JSON.parse(keysOf(parts[0]).pandas).index_columns).toEqual(['site_id']);
    expect(await rewriteText(source, { format: 'csv' })).toMatch(/^lon,lat,site_id,owner\n-0.9527,52.6488,1,0\n/);
    expect(keysOf(await rewrite(source)).pandas).toBe(keysOf(await source.arrayBuffer()).pandas);
  });

  test("Spark's schema gains the owner, and one that cannot is left out", async () => {
    const spark = sample('spark.parquet');
    for (const bytes of [await rewrite(spark), ...(await split(spark))]) {
      const { fields } = JSON.parse(keysOf(bytes)['org.apache.spark.sql.parquet.row.metadata']);
      expect(fields.map(({ name, type }) => `${name} ${type}`)).toEqual(['x double', 'y double', 'owner integer']);
    }
    const columnData = ['x', 'y'].map((name) => ({ name, data: [0.5] }));
    const kvMetadata = ['parquet.avro.schema', 'survey'].map((key) => ({ key, value: '{}' }));
    const avro = file(parquetWriteBuffer({ columnData, kvMetadata }));
    expect(keysOf(await rewrite(avro))).toEqual({ survey: '{}' });
    expect(await noticesOf(avro)).toEqual([expect.stringContaining('left out the metadata parquet.avro.schema')]);
    expect(await noticesOf(avro, 'csv')).toEqual(['csv has no place for the metadata "survey"']);
  });
});

describe('coordinate systems', () => {
  const crsName = async (source) =>
    JSON.parse(await rewrite(source, { format: 'geojson', overwriteOwner: true })).crs?.properties.name;
  const postgis = file('n,geom\na,SRID=27700;POINT(1 2)\n');

  test.each(['native-27700.parquet', 'projected.geojson', 'interleaved.arrow'])('%s keeps its own', async (name) => {
    const copies = await Promise.all(['parquet', 'arrow'].map((format) => rewrite(sample(name), { format })));
    for (const source of [
      sample(name),
      ...[...copies, ...(await split(sample(name)))].map((bytes) => file(bytes, 'in')),
    ])
      expect(await crsName(source)).toBe('urn:ogc:def:crs:EPSG::27700');
    expect(await noticesOf(sample(name), 'csv')).toEqual([expect.stringContaining('is in EPSG:27700')]);
  });

  test('an SRID is one, unless the rows disagree', async () => {
    expect(await crsName(postgis)).toBe('urn:ogc:def:crs:EPSG::27700');
    const mixed = file('n,geom\na,SRID=27700;POINT(1 2)\nb,SRID=4326;POINT(1 2)\n');
    expect(await failure(mixed)).toContain('mixes SRID 27700 and 4326');
  });

  test('spherical edges are kept', async () => {
    const [part] = await split(sample('geography.parquet'));
    expect([geoOf(part).edges, footerOf(part).schema[1].logical_type.type]).toEqual(['spherical', 'GEOGRAPHY']);
    const arrow = file(await rewrite(sample('geography.parquet'), { format: 'arrow' }));
    expect(geoOf(await rewrite(arrow, { format: 'parquet', overwriteOwner: true })).edges).toBe('spherical');
  });

  test("a part's box is that of its own geometries", async () => {
    const lines = [0, 10].map((x) => `n,"LINESTRING (${x} 1, ${x + 2} 5)"\n`);
    const source = file(await rewrite(file(`n,wkt\n${lines.join('')}`), { format: 'geojson' }), 'in');
    const parts = await split(source, 3, { format: 'parquet', overwriteOwner: true });
    expect(parts.map((part) => geoOf(part).bbox?.join()).sort()).toEqual(['0,1,2,5', '10,1,12,5', undefined]);
  });
});

describe('geometries', () => {
  test('one that is cut along 180° lies there', async () => {
    const text = await sample('dateline.geojson').text();
    for (const source of [
      text,
      text.replace(/"bbox":\[.*?\],/, ''),
      await rewrite(file(text, 'in'), { format: 'csv' }),
    ])
      expect((await numbersOf(file(source, 'in'))).positions.slice(2, 4)).toEqual([180, -16.5]);
  });

  test.each([
    ['MultiPoint', '[[170,0],[-150,0]]', -170],
    ['MultiPoint', '[[-100,0],[0,0],[100,0]]', 0],
    ['Polygon', '[[[-180,-90],[180,-90],[180,-70],[-180,-70],[-180,-90]]]', 0],
  ])('a %s %s lies at longitude %d', async (type, coordinates, longitude) => {
    const source = file(feature({ type, coordinates: JSON.parse(coordinates) }), 'in.geojsonl');
    expect((await numbersOf(source)).positions[0]).toBe(longitude);
  });

  test('M is not a height', async () => {
    const source = sample('point-m.arrow');
    expect(JSON.parse(await rewrite(source, { format: 'geojson' })).features[0].geometry.coordinates).toHaveLength(2);
    expect(await noticesOf(source, 'geojson')).toEqual([expect.stringContaining('GeoJSON has no M')]);
    expect(await rewriteText(source, { format: 'csv' })).toContain('\nPOINT M (');
    expect(await failure(source, { z: 'geometry' })).toContain('its z coordinate is not a number');
  });

  test.each([
    ['plain-wkb.parquet', {}, [-0.9527, 52.6488]],
    ['plain-wkb.parquet', { x: 'geometry', y: 'geometry' }, [-0.9527, 52.6488]],
    ['postgis.csv', {}, [2.3, 48.8]],
    ['ewkb-z.arrow', { z: 'geometry' }, [51182.16247002567, 56205.15900997094, 0.9471557]],
    ['struct-coords.parquet', { x: 'pos.lon', y: 'pos.lat' }, [-0.9527, 52.6488]],
    ['polars-categorical.arrow', {}, [1, 50]],
    ['records.jsonl', {}, [2.3, 48.8]],
    ['dump.lammpstrj', {}, [1, 1, 1, 9]],
    ['cloudcompare.xyz', {}, [1.5, 2.5, 3.5, 4.5]],
    ['two-frames.xyz', { snapshot: 2 }, [0, 0.1, 0.1]],
  ])('%s is read with %j, and so is its split', async (name, options, first) => {
    const { positions } = await numbersOf(sample(name), options);
    expect(positions.slice(0, first.length)).toEqual(first.map((value) => expect.closeTo(value, 4)));
    // Some parts are empty.
    const parts = (await split(sample(name), 5, {}, options)).map((bytes) => file(bytes, name));
    const again = await numbersOf(parts, { ...options, snapshot: undefined });
    expect(again.positions.sort()).toEqual(positions.sort());
  });
});

describe('a split keeps types and values', () => {
  test('a list of fixed size', async () => {
    const [part] = await split(sample('interleaved.arrow'));
    expect(tableFromIPC(part).schema.fields[1].type).toMatchObject({ typeId: Type.FixedSizeList, stride: 2 });
  });

  test.each(['variant.parquet', 'zeros.parquet', 'int96.parquet'])('%s', async (name) => {
    const [original, [part]] = [await sample(name).arrayBuffer(), await split(sample(name), 1)];
    const typesOf = (bytes) =>
      footerOf(bytes).schema.map((one) => one.converted_type ?? one.logical_type?.type ?? one.type);
    expect(typesOf(part).slice(0, -1)).toEqual(typesOf(original));
    const byPlace = (a, b) => a.lon - b.lon;
    const wanted = (await rowsOf(original)).map((row) => ({ ...row, owner: 0 }));
    expect((await rowsOf(part)).sort(byPlace)).toEqual(wanted.sort(byPlace));
  });

  test('and so does text', async () => {
    expect(await rewriteText(sample('zeros.parquet'), { format: 'csv' })).toContain('1,1,-0.0,0\n2,1,0,1\n');
    expect(await rewriteText(sample('int96.parquet'), { format: 'csv' })).toContain(',2023-11-14T22:13:20.123456789,');
  });

  test.each([true, false])(
    'the decimal mark of the coordinates is not forced on other columns: %s',
    async (findTypes) => {
      const read = { decimal: ',', findTypes };
      const bytes = await rewrite(file('x;y;version\n1,5;-4294967297;1.234\n'), { format: 'parquet', read });
      expect(await rowsOf(bytes)).toEqual([{ x: 1.5, y: -4294967297n, version: 1.234, owner: 0 }]);
    },
  );
});

test.each([
  ['id,x,y,load\n007,1,-0,9007199254740993\n8,-4294967297,2.5,1\n', false],
  ['name,x,y\né,1,2\n,3,4\nc,?,5\n', true],
  ['x,y\n1,2\n3,4\n', false],
])('text that is kept from the first pass becomes the same Parquet: %j', async (text, skipInvalid) => {
  const convert = (findTypes) => rewrite(file(text), { format: 'parquet', read: { findTypes, skipInvalid } });
  expect(await rowsOf(await convert(true))).toEqual(await rowsOf(await convert(false)));
});

describe('JSON records', () => {
  const records = ['{"id":9007199254740993,"at":{"e":1.0,"n":2},"features":[{"a":1}]}', '{"at":{"e":"3","n":4}}'];
  const read = { x: 'at.e', y: 'at.n' };

  test('stay records, with every digit', async () => {
    const owned = records.map((record, owner) => `${record.slice(0, -1)},"owner":${owner}}`);
    expect(await rewriteText(file(records.join('\n'), 'in.jsonl'), { read })).toBe(`${owned.join('\n')}\n`);
    expect(await rewriteText(file(`[${records}]`, 'in.json'), { read })).toBe(`[\n${owned.join(',\n')}\n]\n`);
    const { features } = JSON.parse(await rewrite(file(`[${records}]`, 'in.json'), { read, format: 'geojson' }));
    expect(features[1].geometry).toEqual({ type: 'Point', coordinates: [3, 4] });
  });

  test('have a limit on nesting', async () => {
    const nested = (depth) => file(`{"x":1,"y":2,"deep":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`, 'in.jsonl');
    expect(await rewriteText(nested(256))).toContain('"owner":0');
    expect(await failure(nested(200_000))).toBe('in.jsonl, line 1: JSON is nested deeper than the limit of 256 levels');
  });
});

describe('messages name the cause', () => {
  test.each([
    ['two-frames.xyz', {}, 'is a trajectory of 2 frames; pick one with --snapshot'],
    ['two-frames.xyz', { skipInvalid: true }, 'is a trajectory of 2 frames'],
    ['two-frames.xyz', { snapshot: 3 }, 'has no --snapshot 3, since its last is 2'],
    ['two-frames.xyz', { snapshot: 2, load: '2' }, 'line 10, column "column2": the load must not be negative'],
    ['parcels.csv', { snapshot: 1 }, 'has no frames'],
    ['no-coordinates.csv', {}, 'the columns are "item", "day", "price"'],
    ['all-text.csv', {}, 'the columns are "name", "city", "postcode"'],
    ['struct-coords.parquet', {}, 'the columns are "id", "pos.lon", "pos.lat"'],
    ['points.fgb', {}, /is neither UTF-8 text .* nor Parquet, Arrow or \.npy/],
    ['projected.geojson', { sphere: true }, '--sphere needs a longitude in degrees, from -360 to 360, got 530000'],
  ])('%s with %j', async (name, options, message) => {
    expect(await failure(sample(name), options)).toMatch(message);
  });

  test('a LAMMPS trajectory, whose coordinates may be scaled', async () => {
    const one = await sample('dump.lammpstrj').text();
    const source = file(one + one.replace('x y z\n1 1 1.0', 'xs ys zs\n1 1 0.1'), 'dump');
    expect(await failure(source)).toContain('is a trajectory of 2 frames');
    expect((await numbersOf(source, { snapshot: 2 })).positions.slice(0, 3)).toEqual([1, 10, 10]);
  });

  test('heights in metres beside degrees, unless they were asked for or the model is a column', async () => {
    const source = sample('degrees-and-metres.csv');
    expect(await failure(source)).toMatch(/--no-z .* --z /);
    const dimensionsOf = async (...read) => (await readItems(...read)).items.dimensions;
    expect([await dimensionsOf(source, { z: 'z' }), await dimensionsOf(source, { z: false })]).toEqual([3, 2]);
    expect(await dimensionsOf(file('x,y,z\n0,0,0\n1,1,50\n0,1,100\n'))).toBe(3);
    expect(await dimensionsOf(file('2\n\nC 20 20 0\nC 21 21 90\n', 'tube.xyz'))).toBe(3);
  });

  test.each([
    [
      'lon,lat\n359,-90\n10.7,5991\n',
      {},
      'line 3, column "lat": the latitude must be in degrees, from -90 to 90, got 5991',
    ],
    ['Latitude (deg),long\n1,361\n', {}, 'the longitude must be in degrees'],
    ['lon,lat\n120,1\n1,120\n', { x: 'lat', y: 'lon' }, 'line 3, column "lat": the latitude'],
    ['{"at":{"lng":1,"lat":91}}', { x: 'at.lng', y: 'at.lat' }, 'the latitude must'],
    [feature({ type: 'Point', coordinates: [530000, 1] }), {}, 'if the coordinates are projected, the file must name'],
    ['n,geom\na,SRID=4326;POINT(1 91)\n', {}, 'the latitude must'],
  ])('degrees out of range in %j', async (text, options, message) => {
    expect(await failure(file(text, 'in'), options)).toContain(message);
    expect((await readItems(file(text, 'in'), { ...options, skipInvalid: true })).skippedRows).toHaveLength(1);
  });

  test.each([
    ['x,y\n530000,5991\n', {}],
    ['lon (m),lat (m)\n530000,5991\n', {}],
    ['long,wide\n530000,5991\n', { x: 'long', y: 'wide' }],
    ['n,geom\na,SRID=27700;POINT(530000 5991)\n', {}],
    ['n,wkt\na,POINT(530000 5991)\n', {}],
  ])('but %j is not known to hold degrees', async (text, options) => {
    expect((await numbersOf(file(text), options)).positions).toEqual([530000, 5991]);
  });

  test('a fault in the program is not put down to the file', async () => {
    const fault = new TypeError('a fault');
    const onProgress = () => {
      throw fault;
    };
    await expect(readItems(sample('spark.parquet'), { onProgress })).rejects.toBe(fault);
    const { data, result } = await balanced(sample('spark.parquet'), { parts: 2 });
    await expect(bytesOf(writeOwners(data, result, { format: 'csv', onProgress }))).rejects.toBe(fault);
  });
});

describe('several files', () => {
  const csv = (text, name) => file(text, `${name}.csv`);

  test.each([
    ['x,y\n1,2\n', 'b.csv: has no column "n", which a.csv has'],
    ['x,y,n,m\n1,2,3,4\n', 'b.csv: has a column "m", which a.csv lacks'],
    ['n,y,x\n1,2,3\n1,2,?\n', /^b.csv, line 3, column "x"/],
  ])('name the one that differs: %j', async (text, message) => {
    expect(await failure([csv('x,y,n\n1,2,3\n', 'a'), csv(text, 'b')])).toMatch(message);
  });

  test('must agree on format, types and coordinate systems', async () => {
    expect(await failure([sample('parcels.csv'), sample('records.jsonl')])).toContain(
      'is jsonl, and parcels.csv is csv',
    );
    expect(await failure([sample('duration-a.parquet'), sample('duration-b.parquet')])).toContain(
      'duration-b.parquet: column "wait" is int64 (duration in milliseconds), and in duration-a.parquet it is int64 (duration in seconds)',
    );
    expect(await failure([sample('dateline.geojson'), sample('projected.geojson')])).toContain(
      'another coordinate system',
    );
  });

  test("each has its own totals, and JSON's members may come and go", async () => {
    const totals = 'name,x,y\na,1,2\nb,2,3\nTotal,3,5\n';
    const { skippedRows } = await readItems([csv(totals, 'a'), csv(totals, 'b')], { skipInvalid: true });
    expect(skippedRows).toEqual([2, 5]);
    const records = ['{"x":1,"y":2}', '{"n":"a","y":4,"x":3}'].map((text) => file(text, 'in.jsonl'));
    expect(await rewriteText(records, { format: 'csv' })).toBe('x,y,n,owner\n1,2,,0\n3,4,a,1\n');
  });
});

test('on the sphere, 180° is -180° and a pole is one point', async () => {
  const text = 'lon,lat\n180,10\n-180,10\n0,90\n123,90\n270,0\n';
  const { positions } = await numbersOf(file(text), { sphere: true });
  const points = [0, 1, 2, 3, 4].map((item) => positions.slice(3 * item, 3 * item + 3).map((value) => value + 0));
  expect(points.slice(1)).toEqual([points[0], [0, 0, 1], [0, 0, 1], [0, -1, 0]]);
  expect(points[0]).toEqual([expect.closeTo(-0.9848, 4), 0, expect.closeTo(0.1736, 4)]);
  const written = await rewrite(file(text), { format: 'geojson', read: { sphere: true } });
  expect(JSON.parse(written).features[0].geometry.coordinates).toEqual([180, 10]);
});

test('onColumns is told each choice of column, though the read then fails', async () => {
  const told = [];
  const onColumns = (choices) => told.push(choices);
  expect(await failure(file('a, b ,a\n1,2,3\n', 'twice.csv'), { onColumns })).toContain('found no coordinates');
  expect(told).toEqual([['1', 'b', '3']]);
});
