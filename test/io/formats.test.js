import { gzipSync } from 'node:zlib';
import { tableFromIPC } from '@uwdata/flechette';
import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { dump, parse } from 'npyjs';
import { describe, expect, test } from 'vitest';
import { formatOfName, readItems } from '../../src/entries/io.js';
import { file, fixture, numbersOf, rewrite, rewriteText } from '../support/files.js';

const bufferOf = (bytes) => new Uint8Array(bytes).buffer;

/** What make.py put in types.parquet and types.feather. */
const TYPES_AS_CSV = `id,X,Y,weight,zip,big,small,price,seen,day,clock,flag,bytes,kind,tags,place,counts,owner
9007199254740993,0.5,1,1.50,00501,18446744073709551615,-128,12345678901234567890.123456789,2023-11-14T22:13:20.123456789Z,2024-02-29,01:02:03.000004,true,ff00,a,"[1,null]","{""name"":""a"",""codes"":[""x""]}","[{""key"":2,""value"":""two""},{""key"":1,""value"":null}]",0
-9223372036854775808,10.5,1,1.50,,0,127,-0.000000001,1969-12-31T23:59:59.999999999Z,1969-12-31,,false,,b,[],"{""name"":null,""codes"":null}",[],1
,0.25,2,1.50,,1,,,,,00:00:00,,,a,,,,0
4,10.25,2,1.50,'=1+1,,0,0.000000000,1970-01-01T00:00:00Z,0001-01-01,00:00:00.000001,true,61,,[3],"{""name"":""d"",""codes"":[]}","[{""key"":7,""value"":""seven""}]",1
`;

describe.each(['types.parquet', 'types.feather'])('%s', (name) => {
  test('gives its items, zipped or not, whatever it is called', async () => {
    const numbers = { positions: [0.5, 1, 10.5, 1, 0.25, 2, 10.25, 2], loads: [1.5, 1.5, 1.5, 1.5] };
    expect(await numbersOf(fixture(name))).toEqual(numbers);
    expect(await numbersOf(file(gzipSync(await fixture(name).arrayBuffer()), 'data'))).toEqual(numbers);
  });

  test('loses no digit as CSV', async () => {
    expect(await rewriteText(fixture(name), { format: 'csv' })).toBe(TYPES_AS_CSV);
  });

  test.each(['parquet', 'arrow', 'arrows'])('loses nothing as %s, whose owners can be replaced', async (format) => {
    const once = file(await rewrite(fixture(name), { format, ids: ['a', 'b', 'c'] }), 'once');
    const twice = file(await rewrite(once, { overwriteOwner: true }), 'twice');
    const text = await rewriteText(twice, { format: 'csv', ownerColumn: 'again' });
    expect(text.replace(/,\w+$/gm, '')).toBe(TYPES_AS_CSV);
  });

  test('names a row with a null', async () => {
    await expect(readItems(fixture(name), { y: 'small' })).rejects.toThrow(
      'row 3, column "small": the y coordinate is blank',
    );
    await expect(readItems(fixture(name), { y: 'day' })).rejects.toThrow('must be a finite number, got "2024-02-29"');
  });

  test('is refused if cut short', async () => {
    await expect(readItems(file(fixture(name).slice(0, 3000), name))).rejects.toMatchObject({ code: 'INVALID_FILE' });
  });
});

describe('Parquet', () => {
  test('keeps its schema, compression, statistics and metadata', async () => {
    const before = parquetMetadata(await fixture('types.parquet').arrayBuffer());
    const after = parquetMetadata(bufferOf(await rewrite(fixture('types.parquet'))));
    // Arrow's readers refuse INTEGER as the writer encodes it; the converted type says the same.
    const plain = (element) =>
      element.logical_type?.type === 'INTEGER' ? { ...element, logical_type: undefined } : element;
    expect(after.schema.slice(1, -1)).toEqual(before.schema.slice(1).map(plain));
    const { codec, statistics } = after.row_groups[0].columns[0].meta_data;
    expect([codec, statistics.max_value]).toEqual(['ZSTD', 9007199254740993n]);
    const stored = Object.fromEntries(after.key_value_metadata.map(({ key, value }) => [key, value]));
    const { fields } = tableFromIPC(new Uint8Array(Buffer.from(stored['ARROW:schema'], 'base64'))).schema;
    expect([stored.source, fields[8].type.timezone, fields.at(-1).name]).toEqual(['survey', 'Europe/Paris', 'owner']);
  });

  test('GeoParquet is placed by its primary geometry, and keeps its geo metadata', async () => {
    expect((await numbersOf(fixture('geo.parquet'))).positions).toEqual([1, 2, 10, 4]);
    expect((await numbersOf(fixture('geo.parquet'), { x: 'label_at', y: 'label_at' })).positions).toEqual([5, 6, 7, 8]);
    const geo = (bytes) => parquetMetadata(bufferOf(bytes)).key_value_metadata.find(({ key }) => key === 'geo').value;
    expect(geo(await rewrite(fixture('geo.parquet')))).toBe(geo(await fixture('geo.parquet').arrayBuffer()));
    const { crs, features } = JSON.parse(await rewrite(fixture('geo.parquet'), { format: 'geojson' }));
    expect([crs.properties.name, features[1].geometry.type]).toEqual(['urn:ogc:def:crs:EPSG::3857', 'LineString']);
  });

  test('from CSV, a column is numbers only if none would change', async () => {
    const text = 'x;y;zip;code;n;id;;n\n1,50;2;00501;0E8;1.5;9007199254740993;;a\n3;4;10001;1;;-1;;b\n';
    const bytes = await rewrite(file(text), { format: 'parquet' });
    expect(await parquetReadObjects({ file: bufferOf(bytes), compressors })).toEqual([
      { x: 1.5, y: 2n, zip: '00501', code: '0E8', n: 1.5, id: 9007199254740993n, column7: '', n_2: 'a', owner: 0 },
      { x: 3, y: 4n, zip: '10001', code: '1', n: null, id: -1n, column7: '', n_2: 'b', owner: 1 },
    ]);
  });

  test.each(['parquet', 'arrow', 'geojson'])('no rows make a valid %s file', async (format) => {
    const empty = file(await rewrite(file('x,y\n'), { format }), `empty.${format}`);
    expect((await readItems(file(await rewrite(empty, { ownerColumn: 'b' }), empty.name))).rows).toBe(0);
  });
});

describe('GeoJSON', () => {
  const features = [
    '{"type":"Feature","id":9007199254740993,"properties":{"weight":2.0,"__proto__":{"a":1e400}},"geometry":{"type":"Point","coordinates":[1.0,2,300]},"extra":[]}',
    '{"type":"Feature","properties":{"weight":"3"},"geometry":{"type":"GeometryCollection","geometries":[{"type":"Polygon","coordinates":[[[0,0],[1,0],[1,8],[0,0]]]},{"type":"Point","coordinates":[20,1]}]}}',
  ];
  const collection = (list) => `{"type":"FeatureCollection","name":"n","features":[\n${list.join(',\n')}\n]}\n`;
  const owned = [features[0].replace('400}', '400},"owner":0'), features[1].replace('"3"', '"3","owner":1')];
  const numbers = { positions: [1, 2, 10, 4], loads: [2, 3] };

  test.each([
    ['in.geojson', collection(features)],
    ['stdin', `\ufeff${collection(features)}`],
    ['array.json', `[${features.join()}]`],
    ['in.ndjson', features.join('\r\n\r\n')],
    ['in.json', features.map((feature) => `\x1e${feature}\n`).join('')],
  ])('%s counts each geometry by the centre of its box', async (name, text) => {
    expect(await numbersOf(file(text, name))).toEqual(numbers);
  });

  test('keeps every member and every digit', async () => {
    expect(await rewriteText(file(collection(features), 'in.geojson'))).toBe(collection(owned));
    expect(await rewriteText(file(features.join('\n'), 'in.geojsonl'))).toBe(`${owned.join('\n')}\n`);
  });

  test.each(['csv', 'parquet', 'arrow'])('keeps its geometries as %s', async (format) => {
    const flat = collection(features).replace(',300', '');
    expect(await numbersOf(file(await rewrite(file(flat, 'in.geojson'), { format }), `out.${format}`))).toEqual(
      numbers,
    );
  });

  test('gives a height only on request', async () => {
    expect((await numbersOf(file(features[0], 'in.geojson'), { z: 'geometry' })).positions).toEqual([1, 2, 300]);
  });

  test('is made from coordinates', async () => {
    expect(JSON.parse(await rewrite(file('lon,lat,zip\n1.5,2,00501\n'), { format: 'geojsonl' }))).toEqual({
      type: 'Feature',
      properties: { lon: 1.5, lat: 2, zip: '00501', owner: 0 },
      geometry: { type: 'Point', coordinates: [1.5, 2] },
    });
  });

  test.each([
    [
      collection([features[0], '{"type":"Feature","geometry":null}']),
      'line 3, feature 2, column "geometry": the geometry is missing',
    ],
    [collection(features).slice(0, -4), 'line 3: is not valid GeoJSON or JSON records: it ends in the middle'],
    [collection([features[0], '{,}']), 'line 3: is not valid GeoJSON or JSON records: it has "," out of place'],
    ['{"x": 1, "y": 2, "age": NaN}', /"N" out of place; JSON has no NaN or Infinity, so write null for those$/],
    ['[[1,2]]', 'expected an object for each row'],
    [collection([features[0], '{"x":1}']), 'holds something that is not a Feature'],
  ])('says what is wrong: %#', async (text, message) => {
    await expect(readItems(file(text, 'in.geojson'))).rejects.toThrow(message);
  });
});

describe('.npy', () => {
  const array = (values, shape) => file(dump(values, shape), 'in.npy');

  test('is read in either order', async () => {
    expect((await numbersOf(fixture('fortran.npy'))).positions).toEqual([1, 2, 3, 4, 5, 6]);
    const integers = array(BigInt64Array.of(1n, 2n, 3n, 4n, 5n, 6n), [2, 3]);
    expect(await numbersOf(integers, { load: '1' })).toEqual({ positions: [2, 3, 5, 6], loads: [1, 4] });
  });

  test('holds owners as 32-bit integers', async () => {
    const { data, shape } = parse(bufferOf(await rewrite(fixture('fortran.npy'))));
    expect([data, shape]).toEqual([Int32Array.of(0, 1), [2]]);
  });

  test.each([
    [fixture('big-endian.npy'), 'little-endian'],
    [array(new Float64Array(4), [4]), 'shape (4)'],
    [array(new Float64Array(4), [3, 2]), 'cut short'],
    [array(Float64Array.of(1, 2, 3, Number.NaN), [2, 2]), 'row 2, column "column2"'],
  ])('says what is wrong: %#', async (source, message) => {
    await expect(readItems(source)).rejects.toThrow(message);
  });
});

test('a name gives a format', () => {
  const names = ['a.CSV.gz', 'mesh.part.8', 'a.b.feather', 'a.gz', 'csv', 'a.csv/b'];
  expect(names.map(formatOfName)).toEqual(['csv', 'part', 'arrow', undefined, undefined, undefined]);
});

describe('geometries between formats', () => {
  const feature = (geometry) => `{"type":"Feature","properties":{},"geometry":${geometry}}\n`;
  const geometriesOf = async (source, read) =>
    (await rewriteText(source, { format: 'geojsonl', overwriteOwner: true, read }))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).geometry?.coordinates ?? null);

  test.each(['parquet', 'arrow'])('a height survives in %s, however the numbers were written', async (format) => {
    const source = file(feature('{"type":"Point","coordinates":[1.0,2.50,3]}'), 'in.geojsonl');
    expect(await geometriesOf(file(await rewrite(source, { format })))).toEqual([[1, 2.5, 3]]);
  });

  test('a skipped row with a broken geometry is written, and gains no place', async () => {
    const broken = ['[null,null]', '[1]', 'null'].map((value) => `{"type":"Point","coordinates":${value}}`);
    const source = file(broken.map(feature).join(''), 'in.geojsonl');
    const read = { skipInvalid: true };
    const parquet = file(await rewrite(source, { format: 'parquet', read }));
    expect(await geometriesOf(parquet, read)).toEqual([null, null, null]);
    expect(await rewriteText(source, { format: 'csv', read })).toBe(
      `geometry,owner\n${broken.map((text) => `"${text.replaceAll('"', '""')}",\n`).join('')}`,
    );
    expect(await geometriesOf(file('n,wkt\na,POINT (1\nb,POINT (1 2)\n'), read)).toEqual([null, [1, 2]]);
  });

  test('WKT is read as PostGIS writes it', async () => {
    const text = 'n,geom\na,SRID=3857;POINT(1 2 3)\nb,"MULTILINESTRING((0 0 0 9,\n2 4 6 9))"\nc,POINT Z (7 8 9)\n';
    expect((await numbersOf(file(text), { z: 'geom' })).positions).toEqual([1, 2, 3, 1, 2, 3, 7, 8, 9]);
  });

  test.each([
    ['n,wkt\na,POINT (1 2)\n', [1, 2]],
    ['x,y,wkt\n5,6,POINT (1 2)\n', [5, 6]],
  ])('%j is placed the same as Parquet and as Arrow', async (text, positions) => {
    for (const format of ['csv', 'parquet', 'arrow'])
      expect((await numbersOf(file(await rewrite(file(text), { format })))).positions).toEqual(positions);
  });
});
