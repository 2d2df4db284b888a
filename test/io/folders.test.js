// Folders and paths: Hive's keys, tables with a log, the order of names, and files that change.
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { readItems, writeOwners } from '../../src/entries/io.node.js';
import { originOf } from '../../src/io/read/dataset.js';
import { filesOfTable, inNameOrder } from '../../src/io/read/folders.js';
import { scratch } from '../support/cli.js';
import { bytesOf, file, rewrite, rewriteText } from '../support/files.js';

const ROW = 'x,y\n1,2\n';
const CASES = new URL('../fixtures/cases/', import.meta.url);
const failure = (source, options) =>
  readItems(source, options).then(
    () => 'was read',
    (error) => error.message,
  );
const parquet = await rewrite(file(ROW), { format: 'parquet', ownerColumn: 'n' });

function tree(files) {
  const { path } = scratch();
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(path(name)), { recursive: true });
    fs.writeFileSync(path(name), content);
  }
  return path;
}

async function asCsv(data) {
  const assignment = { owners: new Int32Array(data.rows), plan: { parts: [{ id: '0', share: 1 }] } };
  return String(await bytesOf(writeOwners(data, assignment, { format: 'csv', overwriteOwner: true })));
}

describe('the keys of Hive folders', () => {
  const under = (folders, content = parquet, name = 'a.parquet') =>
    folders.map((folder) => file(content, `${folder}/${name}`));

  test.each([
    [['1', '-20', '__HIVE_DEFAULT_PARTITION__', 'NULL'], 'integer', ['1', '-20', '', '']],
    [['7', '007'], 'text', ['7', '007']],
    [['9223372036854775807', '1'], 'integer', ['9223372036854775807', '1']],
    [['9223372036854775808', '1'], 'text', ['9223372036854775808', '1']],
    [['1.50', '2'], 'text', ['1.50', '2']],
    [['2024-02-29', '1969-12-31'], 'date', ['2024-02-29', '1969-12-31']],
    [['2023-02-29', '2023-02-28'], 'text', ['2023-02-29', '2023-02-28']],
    [
      ['S%C3%A3o%20Paulo', 'a%2Fb=c', '100%', '%FF', 'a+b', 'NULL'],
      'text',
      ['São Paulo', 'a/b=c', '100%', '%FF', 'a+b', 'NULL'],
    ],
  ])('%j are %s', async (values, kind, texts) => {
    const data = await readItems(under(values.map((value) => `t/k=${value}`)));
    expect(originOf(data).table.columns.at(-1).type.kind).toBe(kind);
    expect(await asCsv(data)).toBe(`x,y,n,k,owner\n${texts.map((text) => `1,2,0,${text},0\n`).join('')}`);
  });

  const INPUTS = {
    csv: ROW,
    jsonl: '{"x":1,"y":2}\n',
    geojsonl: '{"type":"Feature","properties":null,"geometry":{"type":"Point","coordinates":[1,2]}}\n',
    parquet,
  };
  const FORMATS = ['csv', 'tsv', 'xyz', 'json', 'jsonl', 'geojson', 'geojsonl', 'parquet', 'arrow', 'arrows'];

  test.each(Object.keys(INPUTS))('of %s files reach every format', async (input) => {
    const sources = under(['year=2020/zip=007', 'year=2021/zip=12'], INPUTS[input], `a.${input}`);
    // A geometry has spaces, which .xyz cannot hold.
    for (const format of FORMATS.filter((one) => input !== 'geojsonl' || one !== 'xyz')) {
      const bytes = await rewrite(sources, { format });
      if (format.includes('json'))
        expect(String(bytes), format).toMatch(/"year":2020,"zip":"007".*\n.*2021,"zip":"12"/);
      else
        expect(await asCsv(await readItems(file(bytes, `out.${format}`))), format).toMatch(
          /year,zip.*\n.*2020,007.*\n.*2021,12/,
        );
    }
  });

  test('are described to pandas and Spark', async () => {
    const SPARK = 'org.apache.spark.sql.parquet.row.metadata';
    const stored = {
      pandas: { columns: [{ name: 'b', field_name: 'b', pandas_type: 'bool', numpy_type: 'boolean' }] },
      [SPARK]: { fields: ['x', 'y'].map((name) => ({ name, type: 'double' })) },
    };
    const bytes = parquetWriteBuffer({
      columnData: ['x', 'y'].map((name) => ({ name, data: [0.5] })),
      kvMetadata: Object.entries(stored).map(([key, value]) => ({ key, value: JSON.stringify(value) })),
    });
    const copy = await rewrite(under(['b=true/d=2020-01-02/n=1'], bytes));
    const { metadata } = originOf(await readItems(file(copy))).table;
    expect(JSON.parse(metadata.get('pandas')).columns[0].numpy_type).toBe('object');
    const types = JSON.parse(metadata.get(SPARK)).fields.map(({ type }) => type);
    expect(types.slice(2)).toEqual(['string', 'date', 'long', 'integer']);
  });

  test('are declared in Extended XYZ', async () => {
    const atom = '1\nProperties=species:S:1:pos:R:3\nH 1 2 3\n';
    expect(await rewriteText(under(['k=a', 'k=b'], atom, 'a.xyz'))).toBe(
      '2\nProperties=species:S:1:pos:R:3:k:S:1:owner:I:1\nH 1 2 3 a 0\nH 1 2 3 b 1\n',
    );
  });

  test('may be loads, and leave a bad row bad', async () => {
    expect([...(await readItems(under(['w=1.5', 'w=2']), { load: 'w' })).items.loads]).toEqual([1.5, 2]);
    expect(await failure(under(['k=1', 'k=2'], 'x,y\n1,2,3\n', 'a.csv'))).toMatch(/^k=1\/a.csv, line 2: the row has 3/);
  });

  test('are held to a column of the same name', async () => {
    const sources = (value) => [file('x,y,K\n1,2,1.0\n', 'k=1/a.csv'), file(`x,y,K\n1,2,${value}\n`, 'k=2/a.csv')];
    expect(await rewriteText(sources('2'))).toBe('x,y,K,owner\n1,2,1.0,0\n1,2,2,1\n');
    await expect(rewriteText(sources('3'))).rejects.toThrow('line 2, column "K": holds "3", but its folder says "2"');
  });

  test('must be the same for every file', async () => {
    expect(await failure(under(['t/a=1', 't/a=1/b=2']))).toContain('t/a=1/a.parquet: lies in no folder b=');
    expect(await failure(under(['a=1/a=2']))).toContain('two folders with the key "a"');
    expect((await readItems(under(['a=1/b=2', 'b=3/a=4']))).rows).toBe(2);
  });

  test('are those that lead to the files, unless one file is named', async () => {
    const names = ['run=7/t/_y=1/m=1/a.csv', 'run=7/t/_y=1/m=2/a.csv'];
    const path = tree(Object.fromEntries([...names, 'run=7/t/_temporary/m=1/a.csv'].map((name) => [name, ROW])));
    const keysOf = async (source) => (await readItems(source)).columns.slice(2);
    for (const source of [path('run=7/t'), names.map(path), path('run=7/t/_y=1/m=1')])
      expect(await keysOf(source)).toEqual(['_y', 'm']);
    expect(await keysOf(path(names[0]))).toEqual([]);
  });

  test("are read from pyarrow's folders", async () => {
    const rows = (await asCsv(await readItems(new URL('hive', CASES)))).trim().split('\n');
    expect([...new Set(rows.map((row) => row.split(',').at(-2)))]).toEqual(['month', '1', '2']);
  });
});

test.each([
  ['Delta', '_delta_log/00.json', 'k=1'],
  ['Hudi', '.hoodie/hoodie.properties', '2020/01'],
  ['Iceberg', 'metadata/00001-9b1f0c52-6a0e-4d1c-8f3a-2e7d5c4b1a09.metadata.json', 'data/0101/k=1'],
])('a %s table is refused, wherever in it one starts', async (kind, log, folder) => {
  const path = tree({ [`t/${log}`]: '{}', [`t/${folder}/a.parquet`]: parquet, 't/own.csv': ROW });
  fs.symlinkSync(path(`t/${folder}`), path('link'), 'junction');
  for (const name of ['t', `t/${folder.split('/')[0]}`, `t/${folder}`, `t/${folder}/a.parquet`, 'link'])
    expect(await failure(path(name)), name).toContain(`${kind} table`);
  expect(() => filesOfTable('t', [log, `${folder}/a.parquet`])).toThrow(`${kind} table`);
  expect(await failure(path('t/own.csv'))).toBe('was read');
});

test('no row is read twice, through a link or an inner folder', async () => {
  const path = tree({ 'loop/k=1/a.csv': ROW, 'twice/a.csv': ROW, 'inner/a.csv': ROW, 'inner/parts/a.csv': ROW });
  fs.symlinkSync(path('loop'), path('loop/k=1/j=1'), 'junction');
  fs.symlinkSync(path('twice/a.csv'), path('twice/latest.csv'));
  expect(await failure(path('loop'))).toContain('would be read twice');
  expect(await failure(path('twice'))).toContain('is named twice');
  expect(await failure(path('inner'))).toContain('holds the folder parts');
});

test('numbers in names sort as numbers', async () => {
  const data = await readItems(new URL('dask-order', CASES));
  const files = Array.from({ length: data.rows }, (_, item) => /part\.(\d+)/.exec(data.placeOf(item))[1]);
  expect([...new Set(files)]).toEqual(['1', '2', '10']);
  const numbers = fc.uniqueArray(fc.bigInt(0n, 10n ** 25n));
  const property = fc.property(numbers, (values) => {
    const nameOf = (value) => `k=${String(value).padStart(Number(value % 5n), '0')}/a.csv`;
    expect(inNameOrder(values.map(nameOf))).toEqual(values.toSorted((a, b) => (a < b ? -1 : 1)).map(nameOf));
  });
  fc.assert(property, { seed: 1 });
});

describe('a path', () => {
  test('may be a URL or one of a list, which keeps its order', async () => {
    const path = tree({ 'a b.csv': ROW, 'c.csv': 'x,y\n3,4\n' });
    const url = pathToFileURL(path('a b.csv'));
    for (const second of [url, url.href, path('a b.csv')])
      expect([...(await readItems([path('c.csv'), second])).items.positions]).toEqual([3, 4, 1, 2]);
    expect(await failure([url, file(ROW)])).toContain('all paths, or all Blobs');
    expect(await failure(new URL('data:,x'))).toContain('the URL of a local file');
    expect(await failure(path('none.csv'))).toContain('no such file');
    expect(await failure(url, { skipInvalids: true })).toContain('did you mean skipInvalid?');
  });

  test.each([
    ['grows', (path) => fs.appendFileSync(path('a.csv'), '5,6\n')],
    ['is replaced by its like', (path) => fs.renameSync(path('b.csv'), path('a.csv'))],
  ])('whose file %s is noticed', async (_, change) => {
    const path = tree({ 'a.csv': ROW, 'b.csv': 'x,y\n3,4\n' });
    for (const name of ['a.csv', 'b.csv']) fs.utimesSync(path(name), 1e9, 1e9);
    const data = await readItems(path('a.csv'));
    change(path);
    await expect(asCsv(data)).rejects.toThrow('changed while it was being read');
  });

  // Windows would fill the gap.
  test.skipIf(process.platform === 'win32')('reaches past 4 GiB, where a Blob of the file loses its end', async () => {
    const path = tree({ 'a.parquet': parquet, 'a.csv': ROW });
    const footer = parquet.subarray(-8 - parquet.readUInt32LE(parquet.length - 8));
    fs.truncateSync(path('a.parquet'), 2 ** 32);
    fs.appendFileSync(path('a.parquet'), footer);
    expect([...(await readItems(path('a.parquet'))).items.positions]).toEqual([1, 2]);

    expect(await failure(await fs.openAsBlob(path('a.csv')))).toBe('was read');
    fs.truncateSync(path('a.csv'), 2 ** 32 + ROW.length);
    const blob = await fs.openAsBlob(path('a.csv'));
    // A Node that gets the size right finds the zeros.
    const problem = blob.size === ROW.length ? 'pass its path' : /neither|longer than the limit/;
    for (const source of [blob, file(blob)]) expect(await failure(source)).toMatch(problem);
  });
});

test("keys that number tiles give way to the rows' own places", async () => {
  const path = tree({ 'a/x=1/y=2/t.csv': 'lon,lat\n3,4\n', 'b/x=1/y=2/t.csv': 'n\n3\n' });
  expect([...(await readItems(path('a'))).items.positions]).toEqual([3, 4]);
  expect([...(await readItems(path('b'))).items.positions]).toEqual([1, 2]);
});
