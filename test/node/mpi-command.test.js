import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { describeMpi, mpiexec } from '../support/mpi.js';
import { balance, cli, commandTests, expectRefusal, folderWith, GOOD, HEADER, USUAL } from './command-tests.js';

describeMpi('MPICH', (family) => {
  commandTests(family);

  // What follows does not depend on the family.
  test.each([
    ['a missing shard', { 'shard-1.csv': undefined }, USUAL, /rank 1: cannot read shard-1\.csv/],
    ['a shard without the load column', { 'shard-2.csv': 'x,y\n1,2\n' }, USUAL, /disagree on loads/],
    [
      'bounds that do not fit one shard',
      { 'shard-1.csv': 'x,y,z\n' },
      `${USUAL} --bounds 0,0,1,1`,
      /rank 1: --bounds needs 6/,
    ],
    ['one input for all ranks', {}, 'shard-0.csv', /the input \(shard-0\.csv\) would be the same file on all 3 ranks/],
    ['one output for all ranks', {}, 'shard-{rank}.csv --out out.csv', /--out \(out\.csv\) would be the same file/],
    ["a plan in place of another rank's input", {}, 'shard-{rank}.csv --plan shard-2.csv', /would replace an input/],
  ])('refuses %s', (_, files, line, message) => expectRefusal(family, files, line, message));

  const HEADER_ON_FIRST = {
    'shard-0.csv': 'lat,lon\n1,50\n9,51\n',
    'shard-1.csv': 'Y,X\n',
    'shard-2.csv': '2,59\n8,58\n',
  };

  test('refuses shards whose columns would be chosen differently', () =>
    expectRefusal(family, HEADER_ON_FIRST, USUAL, /column for x: rank 0 has "lon", and rank 2 has .*--x 1 --y 2/));

  test('takes those shards once the columns are chosen by number', async () => {
    const { cwd, read } = folderWith({ ...HEADER_ON_FIRST, 'all.csv': 'lat,lon\n1,50\n9,51\n2,59\n8,58\n' });
    execFileSync(process.execPath, [cli, ...'balance all.csv --parts 16 --out one.part'.split(' ')], { cwd });
    const { status, stderr } = await balance(family, 3, cwd, 'shard-{rank}.csv --x 2 --y 1 --out out-{rank}.part');
    expect(status, stderr).toBe(0);
    expect([0, 1, 2].map((rank) => read(`out-${rank}.part`)).join('')).toBe(read('one.part'));
  });

  test.each([
    ['balance shard-{rank}.csv', 'say how many parts, as in --parts 16'],
    ['rebalance shard-{rank}.csv --previous absent.json', 'cannot read absent.json'],
    [
      'rebalance shard-{rank}.csv --previous plan-0.json --out plan-{rank}.json',
      '--out plan-0.json would replace an input',
    ],
  ])('%s is refused once', async (line, message) => {
    const { cwd } = folderWith({ ...GOOD, 'plan-0.json': readFileSync('test/fixtures/plan-v1.json') });
    const { status, stderr } = await mpiexec(family, 2, [cli, ...line.split(' '), '--mpi'], { cwd });
    expect([status, ...stderr.trim().split('\n')]).toEqual([
      2,
      expect.stringMatching(`^error: (rank \\d: )?${message}`),
    ]);
  });

  test("speaks once of the nodes that were left out, and lists every rank's part files", async () => {
    const nodes = JSON.stringify([1, 0].map((vcores) => ({ id: `n${vcores}`, total: { memory: 1024, vcores } })));
    const { cwd } = folderWith({ ...GOOD, 'nodes.json': nodes });
    const line = 'balance shard-{rank}.csv --mpi --nodes nodes.json --split parts-{rank} --json';
    const { stdout, stderr } = await mpiexec(family, 3, [cli, ...line.split(' ')], { cwd });
    expect(stderr.match(/^note: using 1 of 2 nodes/gm)).toHaveLength(1);
    const filled = JSON.parse(stdout).partFiles.filter(({ rows }) => rows > 0);
    expect(filled.map(({ file, rows }) => `${file} ${rows}`)).toEqual([
      'parts-0/part-0-n1.csv 700',
      'parts-2/part-0-n1.csv 2000',
    ]);
  });

  test('splits boxes with their rows in the order that one process gives them', async () => {
    const rows = Array.from({ length: 400 }, (_, row) => `${row},${row % 20},${Math.floor(row / 20)},1\n`);
    const shards = [0, 1].map((rank) => rows.filter((_, row) => row % 2 === rank));
    const { cwd, read } = folderWith(
      Object.fromEntries(shards.map((own, rank) => [`shard-${rank}.csv`, HEADER + own.join('')])),
    );
    const flags = '--parts 2 --strategy boxes --split';
    execFileSync(process.execPath, [cli, ...`balance shard-0.csv shard-1.csv ${flags} one`.split(' ')], { cwd });
    await mpiexec(family, 2, [cli, ...`balance shard-{rank}.csv --mpi ${flags} parts-{rank}`.split(' ')], { cwd });
    const idsIn = (folder) => read(`${folder}/part-1.csv`).match(/^\d+/gm);
    for (const rank of [0, 1]) expect(idsIn(`parts-${rank}`)).toEqual(idsIn('one').filter((id) => id % 2 === rank));
  });

  test('balances two costs as one process does, and rebalances by the tolerance in the plan', async () => {
    const { cwd, read } = folderWith(GOOD);
    const flags = '--load x --second-load load --second-tolerance 1.2 --json';
    const alone = [cli, ...`balance ${Object.keys(GOOD).join(' ')} --parts 16 --x x --y y ${flags}`.split(' ')];
    const { metrics, secondPartLoads } = JSON.parse(execFileSync(process.execPath, alone, { cwd }));
    const first = await balance(family, 3, cwd, `${USUAL} ${flags}`);
    expect(JSON.parse(first.stdout)).toMatchObject({ metrics, secondPartLoads, limitedBy: null });
    expect(metrics.secondImbalance).toBeGreaterThan(1.05);
    const line = 'rebalance out-{rank}.csv --mpi --previous plan.json --plan plan.json --json';
    const next = await mpiexec(family, 3, [cli, ...line.split(' ')], { cwd });
    expect(JSON.parse(next.stdout)).toMatchObject({ secondPartLoads, moves: { count: 0 } });
    expect(JSON.parse(read('plan.json')).reading.secondTolerance).toBe(1.2);
  });

  test('takes a tolerance', async () => {
    const { cwd } = folderWith(GOOD);
    const flags = '--load x --tolerance 3 --json';
    const alone = [cli, ...`balance ${Object.keys(GOOD).join(' ')} --parts 16 --x x --y y ${flags}`.split(' ')];
    const { metrics } = JSON.parse(execFileSync(process.execPath, alone, { cwd }));
    const { stdout } = await balance(family, 3, cwd, `${USUAL} ${flags}`);
    expect(JSON.parse(stdout)).toMatchObject({ metrics, stoppedEarly: true });
  });

  test('with no file, speaks of no sample', async () => {
    const { status, stderr } = await mpiexec(family, 1, [cli, 'balance', '--mpi']);
    expect([status, stderr]).toEqual([2, "error: --mpi needs files, such as 'shard-{rank}.csv'\n"]);
  });

  test('counts skipped rows, and warns of a shard that no rank read', async () => {
    const { cwd } = folderWith({ ...GOOD, 'shard-1.csv': `${HEADER}a,1,,3\n` });
    const { status, stdout, stderr } = await balance(family, 2, cwd, 'shard-{rank}.csv --skip-invalid');
    expect(status).toBe(0);
    expect(stdout).toMatch(/700 items, 1 skipped[\s\S]*ranks +2/);
    expect(stderr).toContain('warning: shard-2.csv was not read, since there are only 2 ranks');
  });
});
