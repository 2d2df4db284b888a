// The boxes and time steps that LAMMPS dumps and Extended XYZ files declare.
import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { balance } from '../../src/entries/index.js';
import { readItems } from '../../src/entries/io.js';
import { scratch } from '../support/cli.js';
import { file, numbersOf, rewriteText } from '../support/files.js';

const UPRIGHT = 'pp pp pp\n-1 9\n0 20\n0 40';
/** The box from (1, 2, 3) with the edges (10, 0, 0), (-2, 20, 0) and (4, 6, 40), in both of LAMMPS's forms. */
const TILTED = ['xy xz yz pp pp pp\n-1 15 -2\n2 28 4\n3 43 6', 'abc origin pp pp pp\n10 0 0 1\n-2 20 0 2\n4 6 40 3'];

function dump({ step = 0, box = UPRIGHT, columns = 'x y z', atoms = ['1 2 3', '4 5 6'] } = {}) {
  const items = `ITEM: TIMESTEP\n${step}\nITEM: NUMBER OF ATOMS\n${atoms.length}\nITEM: BOX BOUNDS ${box}`;
  return `${items}\nITEM: ATOMS ${columns}\n${atoms.join('\n')}\n`;
}

const xyz = (comment) => file(`2\n${comment}\nH 1 2 3\nH 4 5 6\n`, 'a.xyz');
const dumpFile = (options, name = 'dump') => file(dump(options), name);
const failure = (source, options) => readItems(source, options).catch((error) => error.message);

async function boxOf(source, options) {
  const { periodic, bounds } = (await readItems(source, options)).items;
  return periodic && `${periodic.map(Number).join('')} ${bounds?.min} ${bounds?.max}`;
}

test.each([
  [{}, {}, '111 -1,0,0 9,20,40'],
  [{ box: UPRIGHT.replace('pp pp pp', 'pp fs pp') }, {}, '101 -1,2,0 9,5,40'],
  [{ box: UPRIGHT.replace('pp pp pp', 'ff ff ss') }, {}, undefined],
  [{ box: UPRIGHT.replace('pp pp pp', '') }, {}, undefined],
  [{ box: 'xy xz yz pp pp pp\n-1 9 0\n0 20 0\n0 40 0' }, {}, '111 -1,0,0 9,20,40'],
  [{ box: TILTED[0] }, {}, undefined],
  [{ box: TILTED[1] }, {}, undefined],
  [{ columns: 'xu yu zu' }, {}, '111 -1,0,0 9,20,40'],
  [{}, { periodic: false }, undefined],
  [{}, { periodic: [false, true, false] }, '010 1,0,3 4,20,6'],
  [{}, { z: false }, '11 -1,0 9,20'],
  [{}, { x: 'z', y: 'x' }, '11 0,-1 40,9'],
  [{ columns: 'x vx vy' }, { x: 'x', y: 'vx' }, '10 -1,2 9,5'],
  [{ columns: 'x vx vy' }, { x: 'vx', y: 'vy' }, undefined],
  [{}, { sphere: true }, undefined],
])('a dump with %j, read with %j, has the periodic box %s', async (contents, options, box) => {
  expect(await boxOf(dumpFile(contents), options)).toBe(box);
});

test.each([
  ['Lattice="7 0 0 0 8 0 0 0 9" Properties=species:S:1:pos:R:3', '111 0,0,0 7,8,9'],
  ['lattice = [[7, 0, 0], [4e-16, 8, 0], [0, 0, 9]] pbc=[T, False, T]', '101 0,2,0 7,5,9'],
  ['pbc="T T F" Lattice="7 0 0 0 8 0 0 0 0" Origin="-1 -2 0"', '110 -1,-2,3 6,6,6'],
  ['Lattice="7 0 0 0 8 0 0 0 9" pbc="F F F"', undefined],
  ['Lattice="7 0 0 1 8 0 0 0 9"', undefined],
  ['superlattice="7 0 0 0 8 0 0 0 9" lattice=fcc', undefined],
])('XYZ with %s has the periodic box %s', async (comment, box) => {
  expect(await boxOf(xyz(comment))).toBe(box);
});

test('a box that is broken, or cannot be periodic as asked, is refused', async () => {
  expect(await failure(dumpFile({ box: 'pp pp pp\n0 1\n0 1' }))).toContain('3 lines of 2 numbers');
  for (const source of [dumpFile({ box: TILTED[0] }), file('x,y\n1,2\n')])
    expect(await failure(source, { periodic: [true, true, false] })).toContain('--periodic needs --bounds');
});

describe('fractions', () => {
  const atoms = ['0 0 0', '0.5 0.25 1.5'];

  test.each([
    [UPRIGHT, 'xs ys zs', [-1, 0, 0, 4, 5, 60]],
    [UPRIGHT, 'xsu ysu zsu', [-1, 0, 0, 4, 5, 60]],
    ...TILTED.map((box) => [box, 'xs ys zs', [1, 2, 3, 11.5, 16, 63]]),
  ])('of %j in %s are scaled, and written as they were', async (box, columns, positions) => {
    const source = dumpFile({ box, columns, atoms });
    expect((await numbersOf(source)).positions).toEqual(positions);
    const [, second] = JSON.parse(await rewriteText(source, { format: 'json', read: { findTypes: true } }));
    expect(Object.values(second)).toEqual([0.5, 0.25, 1.5, 1]);
  });

  test('of a tilted box do not mix with lengths', async () => {
    const source = dumpFile({ box: TILTED[0], columns: 'xs y z' });
    expect(await failure(source, { x: 'xs', y: 'y' })).toContain('must all be fractions');
  });

  test('mean to a plan what they meant when it was made', async () => {
    const source = dumpFile({ columns: 'xs ys zs', atoms });
    const reading = JSON.parse(JSON.stringify((await readItems(source)).reading));
    const boxless = file(await rewriteText(source, { format: 'csv' }));
    expect((await numbersOf(boxless, { reading })).positions).toEqual([-1, 0, 0, 4, 5, 60]);
    const unscaled = { x: 'xs', y: 'ys', z: 'zs' };
    expect((await numbersOf(source, { reading: unscaled })).positions).toEqual([0, 0, 0, 0.5, 0.25, 1.5]);
    expect(await failure(boxless, { reading: { ...reading, box: {} } })).toContain('reading.box');
  });
});

describe('files of several steps', () => {
  const share = (step, x) => dump({ step, atoms: [`${x} 0 0`] });
  const xsOf = async (texts, snapshot) =>
    (
      await numbersOf(
        texts.map((text, at) => file(text, `dump.${at}`)),
        { snapshot },
      )
    ).positions.filter(Boolean);

  test('are frames, of which each may have several processors', async () => {
    const files = [share(0, 1), share(0, 2), share(100, 3), share(100, 4)];
    await expect(xsOf(files)).rejects.toThrow('is a trajectory of 2 frames, from step 0 to step 100; pick one');
    expect(await xsOf(files.slice(0, 2))).toEqual([1, 2]);
    expect(await xsOf(files, 2)).toEqual([3, 4]);
    await expect(xsOf(files, 3)).rejects.toThrow('has no --snapshot 3, since its last is 2');
    expect(await xsOf([files[0] + files[2], files[1] + files[3]], 2)).toEqual([3, 4]);
    await expect(xsOf([files[0] + files[2], files[1]], 2)).rejects.toThrow('dump.1: lacks --snapshot 2');
  });

  test('are told apart in XYZ by their times or boxes', async () => {
    expect(await failure([xyz('Time=0.0'), xyz('Time=0.5')])).toContain('is a trajectory of 2 frames');
    expect((await readItems([xyz('Atoms. Timestep: 0'), xyz('Atoms. Timestep: 9')], { snapshot: 2 })).rows).toBe(2);
    expect((await readItems([xyz('Time=1 rank=0'), xyz('Time=1.0 rank=1')])).rows).toBe(4);
    expect(await failure([7, 8].map((side) => xyz(`Lattice="${side} 0 0 0 8 0 0 0 9"`)))).toContain('another box');
  });
});

describe('the command', () => {
  const files = { a: dump(), wider: dump({ box: UPRIGHT.replace('-1 9', '-1 10') }), tilted: dump({ box: TILTED[0] }) };

  test.each([
    ['', ['-1,9', '0,20', '0,40'], ['-1,10', '0,20', '0,40']],
    ['--periodic x', ['-1,9', null, null], ['-1,10', null, null]],
    ['--no-periodic', undefined, undefined],
    ['--bounds 0,0,0,7,7,7', undefined, undefined],
    ['--bounds 0,0,0,7,7,7 --periodic y', [null, '0,7', null], [null, '0,7', null]],
  ])('with "%s" saves the box %j, and rebalances in %j', (flags, first, second) => {
    const { json, read } = scratch(files);
    const saved = () => JSON.parse(read('p')).frame.periodic?.map((axis) => axis && `${axis.min},${axis.max}`);
    json(`balance a -p 2 --plan p ${flags}`);
    expect(saved()).toEqual(first);
    expect(json('rebalance wider --previous p --plan p').notices).toEqual([]);
    expect(saved()).toEqual(second);
  });

  test('keeps an open plan open, and opens one whose box has tilted', () => {
    const { json, read } = scratch({ ...files, 'a.csv': 'x,y,z\n1,2,3\n4,5,6\n' });
    json('balance a.csv -p 2 --plan p');
    expect(json('rebalance a --previous p --plan p').notices).toEqual([expect.stringContaining('is not used')]);
    json('balance a -p 2 --plan q');
    expect(json('rebalance tilted --previous q --plan q').notices).toEqual([expect.stringContaining('not upright')]);
    for (const plan of ['p', 'q']) expect(JSON.parse(read(plan)).frame.periodic).toBeUndefined();
  });

  test("locates in the file's own box, unless the plan has another", () => {
    const atoms = ['0 1 1', '8 1 1'];
    const grown = dump({ box: UPRIGHT.replace('-1 9', '-1 10'), atoms: ['9.5 1 1', '11 1 1'] });
    const { json, path, read } = scratch({ a: dump({ atoms }), grown });
    const owners = () => json('locate grown --plan p -o o.part') && read('o.part');
    json('balance a -p 2 --strategy boxes --plan p');
    expect(owners()).toBe('1\n0\n');
    json('balance a -p 2 --strategy boxes --plan p --bounds -1,0,0,9,20,40 --periodic x');
    expect(owners()).toBe('0\n0\n');
    const open = balance({ positions: [0, 1, 1, 8, 1, 1], dimensions: 3 }, { parts: 2, strategy: 'boxes' });
    writeFileSync(path('p'), JSON.stringify(open.plan));
    expect(owners()).toBe('1\n1\n');
  });

  test('slices a long box of fractions across, and takes its bounds in lengths', () => {
    const atoms = Array.from({ length: 64 }, (_, at) => `${at % 2} ${(at >> 1) % 2} ${(at >> 2) / 16}`);
    const { run } = scratch({ a: dump({ box: 'ff ff pp\n0 10\n0 10\n0 160', columns: 'xs ys zs', atoms }) });
    const owners = run('balance a -p 8 --strategy boxes -o - --out-format part').stdout.trim().split('\n');
    expect(owners.map(Number)).toEqual(atoms.map((_, at) => at >> 3));
    expect(run('balance a -p 8 --bounds 0,0,0,1,1,1 --periodic z').stderr).toContain('--bounds look like fractions');
  });
});

test.each([
  ['xu yu z', [0.5, 0.5, 0.5]],
  ['x y zs', [0.5, 0.5, 20]],
  ['xs ys z', [4, 10, 0.5]],
])('a dump with %s has three coordinates', async (columns, positions) => {
  expect((await numbersOf(dumpFile({ columns, atoms: ['0.5 0.5 0.5'] }))).positions).toEqual(positions);
});

test('a NUL in a header does not hide a coordinate', async () => {
  const table = file('name,amount,colour,x,y,z\0\na,1,b,1,2,3\n');
  for (const source of [dumpFile({ columns: 'xs ys zs\0' }), table, xyz('Properties=species:S:1:pos:R:3\0')])
    expect(await failure(source)).toContain('has a NUL character in its header');
});

test('two splits of a dump read together, in its box', async () => {
  const { json, path } = scratch({ 'in.lammpstrj': dump({ columns: 'xs ys zs', atoms: ['0 0 0', '0.5 0.5 0.5'] }) });
  json('balance in.lammpstrj -p 2 --split one');
  json('balance in.lammpstrj --shares a=1,b=1,c=1 --split two');
  expect(json('balance one two -p 2 --overwrite-owner --out all.lammpstrj').items).toBe(4);
  const all = file(readFileSync(path('all.lammpstrj')));
  expect((await numbersOf(all)).positions).toEqual([-1, 0, 0, 4, 10, 20, -1, 0, 0, 4, 10, 20]);
  expect(await boxOf(all)).toBe('111 -1,0,0 9,20,40');
});
