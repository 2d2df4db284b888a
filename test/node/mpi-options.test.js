// Under --mpi each flag does what it does in one process, and several files are shared among the ranks.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { seededRandom } from '../support/arbitraries.js';
import { describeMpi, mpiexec } from '../support/mpi.js';
import { cli, expectRefusal, folderWith } from './command-tests.js';

const random = seededRandom(2);
const whole = (limit) => Math.floor(random() * limit);
const tableOf = (rows) =>
  `lon,lat,load,bytes\n${Array.from({ length: rows }, () => `${15 * whole(24) - 180},${15 * whole(12) - 90},${1 + whole(9)},${1 + whole(3) ** 4}\n`).join('')}`;
const TABLES = { 'a0.csv': tableOf(300), 'b0.csv': tableOf(0), 'c1.csv': tableOf(500) };
const GROUPS = '--shares a=1@x,b=2@y,c=1@x,d=1@y,e=2@x';

describeMpi('MPICH', (family) => {
  function twoWays() {
    const { cwd, read } = folderWith({});
    mkdirSync(join(cwd, 'data'));
    for (const [name, text] of Object.entries(TABLES)) writeFileSync(join(cwd, 'data', name), text);
    const onRanks = (line) => mpiexec(family, 2, [cli, ...line.split(' '), '--mpi'], { cwd });
    /** Gives the plan, which it saves under that name. */
    async function expectAlike(command, inputs, flags, plan) {
      const alone = `${command} data ${flags} --json --out one.part --plan ${plan}`;
      const { items, metrics, moves } = JSON.parse(execFileSync(process.execPath, [cli, ...alone.split(' ')], { cwd }));
      const { status, stdout, stderr } = await onRanks(
        `${command} ${inputs} ${flags} --json --out out-{rank}.part --plan ranks.json`,
      );
      expect(status, stderr).toBe(0);
      expect(JSON.parse(stdout)).toMatchObject({ ranks: 2, items, metrics, ...(moves && { moves }) });
      expect([read('out-0.part') + read('out-1.part'), read('ranks.json')]).toEqual([read('one.part'), read(plan)]);
      return JSON.parse(read(plan));
    }
    return { cwd, onRanks, expectAlike };
  }

  test('boxes in groups, with ties together and a periodic axis, from a folder', async () => {
    const { expectAlike } = twoWays();
    const flags = `--strategy boxes ${GROUPS} --ties together --bounds -90,-90,90,90 --periodic x`;
    expect(await expectAlike('balance', 'data', flags, 'first.json')).toMatchObject({
      tree: expect.anything(),
      ties: 'together',
      frame: { periodic: expect.anything() },
    });
    await expectAlike('rebalance', 'data', '--previous first.json --load bytes', 'next.json');
  });

  test('a second load on the sphere, and a rebalance to a target, from several files', async () => {
    const { expectAlike } = twoWays();
    const files = 'data/c1.csv data/a0.csv data/b0.csv';
    const { reading } = await expectAlike('balance', files, '--sphere --second-load bytes --parts 5', 'first.json');
    expect(reading).toMatchObject({ sphere: true, secondLoad: 'bytes' });
    await expectAlike('rebalance', files, '--previous first.json --parts 6 --tolerance 1.2 --target 1.05', 'next.json');
  });

  test('several names with {rank} are one shard, and no output replaces a file in any of them', async () => {
    const { cwd, onRanks } = twoWays();
    for (const rank of [0, 1]) {
      mkdirSync(join(cwd, `in-${rank}`));
      writeFileSync(join(cwd, `in-${rank}`, 'rows.csv'), tableOf(10));
      writeFileSync(join(cwd, `more-${rank}.csv`), tableOf(5));
    }
    const line = 'balance in-{rank} more-{rank}.csv --parts 2';
    expect(JSON.parse((await onRanks(`${line} --json`)).stdout).items).toBe(30);
    const { status, stderr } = await onRanks(`${line} --plan in-1/rows.csv`);
    expect([status, stderr]).toEqual([2, expect.stringContaining('--plan in-1/rows.csv would replace an input')]);
  });

  test('ranks that see different files under one name are refused', async () => {
    const { cwd } = twoWays();
    mkdirSync(join(cwd, 'other/data'), { recursive: true });
    for (const name of Object.keys(TABLES)) writeFileSync(join(cwd, 'other/data', name), tableOf(1));
    const through = ['sh', '-c', '[ "$PMI_RANK" = 0 ] || cd other; exec "$@"', 'sh'];
    const { status, stderr } = await mpiexec(family, 2, [cli, 'balance', 'data', '--mpi', '-p', '2'], { cwd, through });
    expect([status, stderr]).toEqual([2, expect.stringMatching(/disagree on the input files.*need \{rank\}/)]);
  });

  test.each([
    ['shard-0.csv shard-2.csv', /there are 3 ranks for 2 files/],
    ['shard-{rank}.csv shard-2.csv', /the input \(shard-2\.csv\) would be the same file/],
  ])('%s is refused', (line, message) => expectRefusal(family, {}, line, message));
});
