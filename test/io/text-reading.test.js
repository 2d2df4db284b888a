import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { MAX_LINE_LENGTH } from '../../src/core/limits.js';
import { readItems } from '../../src/entries/io.js';
import { file, numbersOf } from '../support/files.js';

const CLEAN = 'name,x,y,load\na,1.5,-2.25,3\n"b, c",10,20,1200\nd,0.125,7,0\n';
const NUMBERS = { positions: [1.5, -2.25, 10, 20, 0.125, 7], loads: [3, 1200, 0] };
const failure = (content, options, name) =>
  readItems(file(content, name), options).then(
    () => expect.unreachable(),
    ({ code, message }) => `${code} ${message}`,
  );

describe('a file as people save it gives the same items as a clean one', () => {
  test.each(
    Object.entries({
      clean: CLEAN,
      'byte-order mark': `\ufeff${CLEAN}`,
      CRLF: CLEAN.replaceAll('\n', '\r\n'),
      CR: CLEAN.replaceAll('\n', '\r'),
      'CR, with LF in a cell': CLEAN.replaceAll('\n', '\r').replace('b, c', 'b\nc'),
      'mixed line ends': CLEAN.replace('\n', '\r\n'),
      'no final line end': CLEAN.trim(),
      'blank rows': `\n${CLEAN.replaceAll('\n', '\n  \n')},,,\n`,
      title: `Survey of x, y and more\n\nexported,2024\n${CLEAN}`,
      'title padded by a spreadsheet': `Survey,,,\n,,,\n${CLEAN}`,
      'group names above the header': `,place,,\n${CLEAN}`,
      'semicolons and decimal commas': 'name;x;y;load\na;1,5;-2,25;3\nb, c;10;20;1200\nd;0,125;7;0\n',
      'sep line': 'sep=|\nname|x|y|load\na|1.5|-2.25|3\nb|10|20|1200\nd|0.125|7|0\n',
      tabs: 'name\tx\ty\tload\na\t1.5\t-2.25\t3\nb, c\t10\t20\t1200\nd\t0.125\t7\t0\n',
      'all quoted': '"x","y","load"\r\n"1.5","-2.25","3"\r\n"10","20","1200"\r\n"0.125","7","0"\r\n',
      spaces: 'name , x , y , load \n a, 1.5 , -2.25, "3"\n "b, c" , 10, 20, 1200\nd,\t0.125, 7, 0\n',
      'spaces, after a cell that ends in the delimiter':
        'name,x,y,load\n"a,",1.5,-2.25,3\n "b, c",10,20,1200\nd,0.125,7,0\n',
      'line break in a cell': CLEAN.replace('b, c', 'b\n1,2,3,4\n'),
      'trailing delimiters': CLEAN.replaceAll('\n', ',\n'),
      'trailing delimiter in the header only': CLEAN.replace('\n', ',\n'),
      'other names and order': 'WEIGHT,Latitude (deg),Lng\n3,-2.25,1.5\n1200,20,10\n0,7,0.125\n',
      'other spellings': 'x;y;load\n+15E-1;\u22122,25;3.\n1.0D+01;20;1\u00a0200\n.125;7;0e0\n',
      'commented header': '# made by hand\n# x y load\n1.5 -2.25 3\n# more\n  10   20\t1200\n0.125 7 0\n',
      gzip: gzipSync(CLEAN),
    }),
  )('%s', async (_, content) => {
    expect(await numbersOf(file(content))).toEqual(NUMBERS);
  });

  test.each([
    ['1.5,-2.25\n10,20\n', {}, [1.5, -2.25, 10, 20]],
    ['1,5;-2,25\n10,0;20,5\n', {}, [1.5, -2.25, 10, 20.5]],
    ['1,5 2,5\n3,5 4,5\n', {}, [1.5, 2.5, 3.5, 4.5]],
    ['A title\n1,2,3\n4,5,6\n', {}, [1, 2, 3, 4, 5, 6]],
    ['a,1,2\nb,3,4\n', {}, [1, 2, 3, 4]],
    ['1,2,3\n4,5,6\n', { load: '3' }, [1, 2, 4, 5]],
    ['7,1,2,3\n8,4,5,6\n', { x: '2', y: '3' }, [1, 2, 4, 5]],
    ['east,north,2020\n1,2,3\n', { x: '1', y: '2' }, [1, 2]],
    ['0,1\n5,6\n', { header: true, x: '0', y: '1' }, [5, 6]],
  ])('with no usual header: %j', async (content, options, positions) => {
    expect((await numbersOf(file(content), options)).positions).toEqual(positions);
  });

  test.each([
    ['2\nwater at 1 2 3\nO 1 2 3\nH 4 5 6\n'],
    ['2\n\nO 1 2 3\nH 4 5 6\n'],
    ['2\n1 2 3\n4 5 6\n'],
    ['1 2 3 255 0 0\n4 5 6 0 0 255\n'],
    ['1,2,3\n4,5,6\n'],
    ['X Y Z\n1 2 3\n4 5 6\n'],
  ])('.xyz: %j', async (content) => {
    expect((await numbersOf(file(content, 'in.XYZ'))).positions).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test('another encoding is an error until it is named', async () => {
    const latin = Buffer.from('x,y,h\xf6he \x80\n1,2,3\n', 'latin1');
    expect(await failure(latin)).toMatch(/neither UTF-8 text.*--encoding windows-1252/);
    expect((await readItems(file(latin), { encoding: 'windows-1252' })).columns[2]).toBe('höhe €');
    expect(await numbersOf(file(Buffer.from(`\ufeff${CLEAN}`, 'utf16le')), { encoding: 'utf-16le' })).toEqual(NUMBERS);
  });
});

describe('columns', () => {
  const used = async (header, options) => {
    const row = header.replace(/[^,]+/g, '1');
    const { x, y, z, load } = (await readItems(file(`${header}\n${row}\n`), options)).used;
    return [x, y, z, load];
  };

  test('are found by their usual names, and options override them', async () => {
    expect(await used('Z,Y,X,weight,Load')).toEqual(['X', 'Y', 'Z', 'Load']);
    expect(await used('x,y,z,load', { z: false, load: false })).toEqual(['x', 'y', undefined, undefined]);
    expect(await used('x,y,a,B,c', { x: 'A', y: 'b', load: '5' })).toEqual(['a', 'B', undefined, 'c']);
    expect(await used('x,y,z', { load: 'z' })).toEqual(['x', 'y', undefined, 'z']);
  });

  test('a height beside degrees is left out, with a notice', async () => {
    const data = await readItems(file('lon,lat,z\n1,2,3000\n'));
    expect([data.items.dimensions, data.notices]).toEqual([2, ['column "z" was not used; --z makes it a coordinate']]);
  });

  test('WKT counts by the centre of its box', async () => {
    const text = 'id,WKT\n1,"LINESTRING (0 0, 1 1, 10 4)"\n2,POINT (3 4)\n';
    expect((await numbersOf(file(text))).positions).toEqual([5, 2, 3, 4]);
  });

  test('an empty part of a split has no shape to show, and its geometry column is known by name', async () => {
    expect(await readItems(file('id,geom,owner\n'))).toMatchObject({ rows: 0, used: { x: 'geom', y: 'geom' } });
  });

  test.each([
    ['east,north\n1,2\n', {}, /found no coordinates.*the columns are "east", "north".*--x and --y/],
    ['x,y\n1,2\n', { load: 'mass' }, /--load "mass" is not a column; the columns are "x", "y"/],
    ['x,X,y\n1,2,3\n', {}, /columns 1 \("x"\) and 2 \("X"\) have the same name/],
    ['1,2,3,4\n', {}, /no column names.*--x 1 --y 2/],
  ])('no match is an error: %j', async (content, options, message) => {
    expect(await failure(content, options)).toMatch(message);
  });
});

describe('a value such as 1,234', () => {
  test.each([
    [
      'x,y,load\n0.5,1,"1,234"\n',
      /line 2, column "load": "1,234" is ambiguous.*--decimal comma.* 1\.234.*--decimal point.* 1234/,
    ],
    ['x;y;load\n1;2;5\n1;2;1,234\n', /line 3, column "load": "1,234" is ambiguous/],
    ['x;y;load\n1,5;2;1.234\n', /"1.234" is ambiguous/],
    ['x;y;load\n1;2;1.234\n', /"1.234" is ambiguous/],
  ])('is refused where the file does not settle it: %j', async (content, message) => {
    expect(await failure(content)).toMatch(message);
  });

  test.each([
    ['x;y;load\n1;2;1,234\n', { decimal: ',' }, [1.234]],
    ['x;y;load\n1;2;1,234\n', { decimal: '.' }, [1234]],
    ['x;y;load\n1;2;1,234\n1,5;2;1\n', {}, [1.234, 1]],
    ['x,y,load\n1,2,"1,234"\n1,2,"1,234,567"\n', {}, [1234, 1234567]],
    ['x;y;load\n1;2;1.234\n1;2;2.000,5\n', {}, [1234, 2000.5]],
    ['x,y,load\n1,2,1.234\n', {}, [1.234]],
  ])('is settled by the option or by other values: %j', async (content, options, loads) => {
    expect((await numbersOf(file(content), options)).loads).toEqual(loads);
  });
});

describe('a bad row', () => {
  const withRow = (row) => `title\n\nx,y,load,note\n1,2,3,"two\nlines"\n\n${row}\n4,5,6,ok\n`;

  test.each([
    [',2,3,a', 'line 7, column "x": the x coordinate is blank'],
    ['1,n/a,3,a', 'line 7, column "y": the y coordinate must be a finite number, got "n/a"'],
    ['0x10,2,3,a', 'line 7, column "x": the x coordinate must be a finite number, got "0x10"'],
    ['1e999,2,3,a', 'line 7, column "x": the x coordinate must be a finite number, got "1e999"'],
    ['1,2,-3,a', 'line 7, column "load": the load must not be negative, got -3'],
    ['1,2, ,a', 'line 7, column "load": the load is blank'],
    ['1,2,3', 'line 7: the row has 3 fields, and the header has 4, so column "note" is missing'],
    ['1,2,3,4,a', 'line 7: the row has 5 fields, and the header has 4; a value that holds "," needs quotes around it'],
  ])('%j is named, or skipped and counted', async (row, problem) => {
    expect(await failure(withRow(row))).toContain(`INVALID_FILE in.csv, ${problem}; --skip-invalid`);
    const data = await readItems(file(withRow(row)), { skipInvalid: true });
    expect([data.rows, data.skippedRows, [...data.items.positions]]).toEqual([3, [1], [1, 2, 4, 5]]);
    expect([data.placeOf(0), data.placeOf(1)]).toEqual(['line 4', 'line 8']);
    expect(data.notices.at(-1)).toBe(`1 invalid row has no owner; the first is ${problem}`);
  });

  test.each([
    ['abc,2\n3,4\n5,6\n', /line 1, column "column1"/],
    ['7\n3,4\n5,6\n', /line 1: the row is only "7", where 2 fields were expected/],
    ['name,x,y\na,1,2\nb,3,4\nTotal,4,6\n', /line 4: the row "Total" holds the totals/],
    ['x,y,n\n1,2,"open\n3,4,b\n', /line 2: a quote is never closed/],
    ['x,y,n\n1,2,a\n1,2,"5" pipe\n3,4,"b"\n', /line 3: text follows a closing quote.*--no-quotes/],
    ['', /is empty/],
    ['PK\x03\x04', /workbook/],
    [gzipSync(CLEAN).subarray(0, 30), /cannot be read as gzip/],
  ])('is never passed over: %#', async (content, message) => {
    expect(await failure(content)).toMatch(message);
  });

  test('a place called Total is an item', async () => {
    expect((await readItems(file('name,x,y\na,1,2\nb,3,4\nTotal,9,6\n'))).skippedRows).toEqual([]);
  });
});

test('a line may be as long as the limit, and no longer', async () => {
  const withLine = (length) => `x,y,n\n1,2,${'a'.repeat(length - 4)}\n`;
  expect((await readItems(file(withLine(MAX_LINE_LENGTH)))).rows).toBe(1);
  expect(await failure(withLine(MAX_LINE_LENGTH + 1))).toMatch(/^LIMIT_EXCEEDED.*16,777,216 characters/);
});

test('an endless line is refused without reading to its end', async () => {
  const slice = (start, end) => ({ arrayBuffer: async () => new Uint8Array(end - start).fill(97).buffer });
  await expect(readItems({ size: 2 ** 50, slice })).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
});

test('a zipped file is read across its members, and a source that fails half way is an error', async () => {
  const rows = (count) => gzipSync('1,2\n'.repeat(count), { level: 0 });
  const source = file(Buffer.concat([gzipSync('x,y\n'), rows(300_000), rows(5)]));
  expect((await readItems(source)).rows).toBe(300_005);
  const slice = (start, end) =>
    start ? { arrayBuffer: () => Promise.reject(new Error('disk gone')) } : source.slice(0, end);
  await expect(readItems({ size: source.size, slice })).rejects.toThrow('disk gone');
});

test('lines that were passed over are counted in a notice, unless the format has a place for them', async () => {
  const noticesOf = async (content, name) => (await readItems(file(content, name))).notices;
  expect(await noticesOf('Survey\n\nof 2024\nx,y\n1,2\n')).toEqual(['skipped 2 lines above the header']);
  expect(await noticesOf('H 1 2\nH 1 2 3\nH 4 5 6\n', 'in.xyz')).toEqual(['skipped 1 line above the data']);
  expect(await noticesOf('# scan\n1 2 3\n', 'in.xyz')).toEqual([]);
  expect(await noticesOf('1\nwater\nO 1 2 3\n', 'in.xyz')).toEqual([]);
});

test('one column cannot use a mark for both decimals and thousands', async () => {
  const mangled = 'lon;lat\n2.3522;48.856.613\n3.25;47.1234\n';
  expect(await failure(mangled)).toMatch(/line 2, column "lat": "48.856.613" sets off thousands.*--decimal point/);
  expect(await failure('x;y\n1,5;2\n1,234.5;3\n')).toMatch(/line 3, column "x".*--decimal comma/);
  expect((await readItems(file(mangled), { decimal: '.', skipInvalid: true })).skippedRows).toEqual([0]);
  expect((await numbersOf(file('x;y;load\n2.35;48.85;2.100.000\n'))).loads).toEqual([2_100_000]);
});

test('an unquoted delimiter is noticed even if the last cell is blank', async () => {
  expect(await failure('x,y,load,note\n1,2,3,\n1,2,1,234,\n')).toMatch(/line 3: the row has 5 fields.*needs quotes/);
  expect(await failure('x,y,load,\n1,2,3,\n1,2,1,234,\n')).toMatch(/line 3: the row has 5 fields/);
  expect((await numbersOf(file('x,y,load\n1,2,3\n1,2,4,\n'))).loads).toEqual([3, 4]);
});

test('columns are not guessed where another reading is as likely', async () => {
  expect(await failure('1 10 20 30\n2 11 21 31\n', {}, 'in.txt')).toMatch(/no column names.*--x 1 --y 2/);
  expect((await readItems(file('1 2 3\n', 'in.txt'))).notices).toEqual([expect.stringContaining('--load 3')]);
  expect(await failure('1,,3\n2,,4\n3,5,6\n')).toMatch(/line 1, column "column2": the y coordinate is blank/);
  expect((await readItems(file('long,longitude,latitude\n1,2,3\n'))).used.x).toBe('longitude');
});

test('an .xyz file that is cut short is refused', async () => {
  await expect(readItems(file('5\nwater\nO 1 2 3\nH 4 5 6\n', 'in.xyz'))).rejects.toThrow(
    'in.xyz, line 1: counts 5 atoms, but there are 2 rows',
  );
});
