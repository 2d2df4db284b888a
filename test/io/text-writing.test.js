import { describe, expect, test } from 'vitest';
import { readItems, readOwners, splitParts, writeOwners } from '../../src/entries/io.js';
import { bytesOf, file, rewriteText } from '../support/files.js';

describe('the same rows come back with an owner', () => {
  test.each([
    ['zip,x,y\n00501,1.50,2\n"0E8", 3 ,4', 'zip,x,y,owner\n00501,1.50,2,0\n"0E8", 3 ,4,1\n'],
    ['\ufeffx;y;n\r\n1,5;2;"a\r\nb"\r\n\r\n3;4;é\r\n', '\ufeffx;y;n;owner\r\n1,5;2;"a\r\nb";0\r\n3;4;é;1\r\n'],
    ['Title\nx,y,\n1,2\n3,4,,\n', 'x,y,,owner\n1,2,,0\n3,4,,1\n'],
    ['1,2\n3,4\n', '1,2,0\n3,4,1\n'],
    ['x,y\n', 'x,y,owner\n'],
    ['x,y\r\r\n1,2\r\r\n', 'x,y,owner\r\n1,2,0\r\n'],
    ['WKT\n"LINESTRING (0 0, 1 1)"\n', 'WKT,owner\n"LINESTRING (0 0, 1 1)",0\n'],
    ['# x y\n1  2\n3  4\n', '# x y owner\n1  2 0\n3  4 1\n'],
  ])('%j', async (input, output) => {
    expect(await rewriteText(file(input))).toBe(output);
  });

  test('Extended XYZ declares its new column', async () => {
    const text = '1\nProperties=species:S:1:pos:R:3 pbc="T T T"\nO 1 2 3\n';
    expect(await rewriteText(file(text, 'in.xyz'))).toBe(text.replace('R:3', 'R:3:owner:I:1').replace('2 3', '2 3 0'));
  });

  test('in another dialect', async () => {
    expect(await rewriteText(file('x\ty\tn\n1,5\t2\ta "b"\n', 'in.tsv'), { format: 'csv' })).toBe(
      'x,y,n,owner\n"1,5",2,"a ""b""",0\n',
    );
    expect(await rewriteText(file('x,y,n\n1,2,\n'), { format: 'xyz' })).toBe('x y n owner\n1 2 NA 0\n');
    await expect(rewriteText(file('x,y,n\n1,2,a b\n'), { format: 'xyz' })).rejects.toThrow('cannot hold "a b"');
  });

  test('skipped rows stay, with no owner', async () => {
    const [source, read] = [file('x,y,n\n1,2,a\n,2,b\n1\n1,2,c,d\n3,4,e\n'), { skipInvalid: true }];
    expect(await rewriteText(source, { read })).toBe('x,y,n,owner\n1,2,a,0\n,2,b,\n1,,,\n1,2,"c,d",\n3,4,e,1\n');
    expect(await rewriteText(source, { read, format: 'part' })).toBe('0\n-1\n-1\n-1\n1\n');
  });
});

test('an existing owner column is replaced only on request', async () => {
  const source = file('Owner,x,y\nAnn,1,2\n');
  await expect(rewriteText(source)).rejects.toMatchObject({
    code: 'OUTPUT_CONFLICT',
    message: expect.stringContaining('--overwrite-owner'),
  });
  expect(await rewriteText(source, { overwriteOwner: true })).toBe('Owner,x,y\n0,1,2\n');
  expect(await rewriteText(source, { ownerColumn: 'part' })).toBe('Owner,x,y,part\nAnn,1,2,0\n');
  await expect(rewriteText(source, { ownerColumn: 'x', overwriteOwner: true })).rejects.toThrow('has a column "x"');
});

describe.each(['csv', 'tsv'])('formulas in %s', (format) => {
  const cells = ['=1+1', '+A1', '-2*3', '@SUM(A1)', ' =1', '+47 (0)22-10.00/1', '-2+3', '-5', '+1e3', '-', 'a=b'];
  const source = file(`x,y,=name\n${cells.map((cell) => `-1,2,${cell}\n`).join('')}`);
  const written = async (options) => {
    const text = await rewriteText(source, { format, ids: ['=id'], ...options });
    return text
      .trim()
      .split('\n')
      .map((line) => line.split(/[,\t]/).slice(2).join(' '));
  };

  test('are escaped in names, cells and ids, and counted by column', async () => {
    const notices = [];
    const lines = await written({ onNotice: (notice) => notices.push(notice) });
    expect(lines).toEqual(["'=name owner", ...cells.map((cell, at) => `${at < 5 ? "'" : ''}${cell} '=id`)]);
    expect(notices).toEqual([
      expect.stringMatching(/6 fields in column "=name".*--no-escape-formulas/),
      expect.stringContaining('11 fields in column "owner"'),
    ]);
  });

  test('are left alone on request', async () => {
    expect(await written({ escapeFormulas: false })).toEqual(['=name owner', ...cells.map((cell) => `${cell} =id`)]);
  });
});

describe('a partition needs no plan', () => {
  const partition = { owners: Int32Array.of(1, 0, 1), parts: ['a', 'b'].map((id) => ({ id, share: 1 })) };
  const read = () => readItems(file('x,y,n\n1,1,=a\n2,2,=b\n3,3,c\n'));
  async function split(assignment, options) {
    const texts = [];
    for await (const { stream } of splitParts(await read(), assignment, options))
      texts.push(String(await bytesOf(stream)));
    return texts;
  }

  test('to be written and read back', async () => {
    const bytes = await bytesOf(writeOwners(await read(), partition));
    expect(await readOwners(await readItems(file(bytes)), partition)).toEqual(partition.owners);
  });

  test("to be split, in the input's order unless it has its own, with one count for all parts", async () => {
    const notices = [];
    expect(await split(partition, { onNotice: (notice) => notices.push(notice) })).toEqual([
      "x,y,n,owner\n2,2,'=b,a\n",
      "x,y,n,owner\n1,1,'=a,b\n3,3,c,b\n",
    ]);
    expect(notices).toEqual([expect.stringContaining('2 fields in column "n"')]);
    expect((await split({ ...partition, order: Uint32Array.of(2, 1, 0) }))[1]).toMatch(/3,3.*\n1,1/);
    await expect(split({ ...partition, order: Uint32Array.of(2, 2, 0) })).rejects.toThrow("each item's index once");
  });

  test('but it needs parts, and known options', async () => {
    const data = await read();
    expect(() => writeOwners(data, { owners: partition.owners })).toThrow('{ owners, parts } or { owners, plan }');
    expect(() => writeOwners(data, partition, { ownerColum: 'a' })).toThrow('did you mean ownerColumn?');
    await expect(split(partition, { fromat: 'csv' })).rejects.toThrow('did you mean format?');
  });
});

test('owners that were written can be read back', async () => {
  const ids = ['a, b', '-c', '007'];
  const plan = { parts: ids.map((id) => ({ id, share: 1 })) };
  const text = await rewriteText(file('x,y\n1,1\n2,2\n3,3\n'), { ids });
  expect(await readOwners(await readItems(file(`${text}4,4,\n`)), plan)).toEqual(Int32Array.of(0, 1, 2, -1));
  await expect(readOwners(await readItems(file(`${text}4,4,7\n`)), plan)).rejects.toThrow(
    'line 5, column "owner": "7"',
  );
  expect(await readOwners(await readItems(file('x,y\n1,1\n')), plan)).toBeUndefined();
});

test('owners that do not fit the dataset are refused', async () => {
  const data = await readItems(file('x,y\n1,2\n'));
  const plan = { parts: [{ id: '0', share: 1 }] };
  expect(() => writeOwners(data, { owners: new Int32Array(2), plan })).toThrow('owners.length must be');
  expect(() => writeOwners(data, { owners: Int32Array.of(1), plan })).toThrow(
    'owners[0] must be a part index from 0 to 0',
  );
});

test('a quoted formula that starts like a number is escaped', async () => {
  expect(await rewriteText(file('x,y,n\n"-1",2,"-1,A1"\n'))).toBe(`x,y,n,owner\n-1,2,"'-1,A1",0\n`);
});

test('Extended XYZ is read by its declared columns, so its owners can be read back and replaced', async () => {
  const head = '2\nProperties=Z:I:1:pos:R:3:owner:I:1:forces:R:2 pbc="T T T"\n';
  const source = file(`${head}8 5 6 7 1 0 0\n1 2 3 4 0 0 0\n`, 'in.extxyz');
  const data = await readItems(source);
  expect([[...data.items.positions], data.notices]).toEqual([[5, 6, 7, 2, 3, 4], []]);
  expect(data.columns).toEqual(['Z_1', 'x', 'y', 'z', 'owner', 'forces_1', 'forces_2']);
  expect(await readOwners(data, { parts: [{ id: '0' }, { id: '1' }] })).toEqual(Int32Array.of(1, 0));
  await expect(rewriteText(source)).rejects.toThrow('--overwrite-owner');
  expect(await rewriteText(source, { ids: ['a', 'b'], overwriteOwner: true })).toBe(
    `${head.replace('owner:I', 'owner:S')}8 5 6 7 a 0 0\n1 2 3 4 b 0 0\n`,
  );
});

test('a formula stays inside its cell, where a spreadsheet would divide the row otherwise', async () => {
  expect(await rewriteText(file('x,y,n\n1,2,a\r=1+1\n3,4, "a,=1+1,b"\n'))).toBe(
    'x,y,n,owner\n1,2,"a\r=1+1",0\n3,4,"a,=1+1,b",1\n',
  );
});

test('tabs in a file of no known name make it TSV', async () => {
  const source = file('x\ty\n1\t2\n', 'in.txt');
  expect(await rewriteText(source)).toBe('x\ty\towner\n1\t2\t0\n');
  expect(await rewriteText(source, { format: 'csv' })).toBe('x,y,owner\n1,2,0\n');
});

test('.xyz refuses a row that would be read back as a comment', async () => {
  await expect(rewriteText(file('colour,x,y\n#f00,1,2\n'), { format: 'xyz' })).rejects.toThrow('make it a comment');
});
