// The tests of --mpi that every MPI must pass, and their helpers.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { partRanksOf } from '../../src/entries/group.js';
import { seededRandom } from '../support/arbitraries.js';
import { mpiexec } from '../support/mpi.js';
import { withoutPlacement } from '../support/shards.js';

export const cli = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
export const HEADER = 'id,x,y,load\n';
const random = seededRandom(1);
const rowsOf = (count) =>
  Array.from(
    { length: count },
    (_, row) => `00${row},${row % 4 ? `${random()},${random()}` : '0.5,0.5'},${row % 5}.5\n`,
  ).join('');
const SHARDS = [rowsOf(700), '', rowsOf(2000)];
export const GOOD = Object.fromEntries(SHARDS.map((rows, rank) => [`shard-${rank}.csv`, HEADER + rows]));

export function folderWith(files) {
  const cwd = mkdtempSync(join(tmpdir(), 'curvecut-mpi-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    if (text !== undefined) writeFileSync(join(cwd, name), text);
  }
  return {
    cwd,
    read: (name) => readFileSync(join(cwd, name), 'utf8'),
    list: () => readdirSync(cwd, { recursive: true }).sort(),
  };
}

export const balance = (family, size, cwd, line) =>
  mpiexec(family, size, [cli, 'balance', '--mpi', '--parts', '16', ...line.split(' ')], { cwd });

export async function expectRefusal(family, files, line, message) {
  const { cwd, list, read } = folderWith({ ...GOOD, 'out-0.csv': 'earlier', ...files });
  const before = list();
  const { status, stdout, stderr } = await balance(family, 3, cwd, line);
  expect(stderr.match(/^error: .*/gm), `${status}: ${stdout}${stderr}`).toEqual([expect.stringMatching(message)]);
  expect([status, stdout]).toEqual([2, '']);
  expect([list(), read('out-0.csv')]).toEqual([before, 'earlier']);
}
export const USUAL = 'shard-{rank}.csv --out out-{rank}.csv --plan plan.json';

export function commandTests(family) {
  test('the outputs, joined, are those of one process for the joined files', async () => {
    const { cwd, read } = folderWith({ ...GOOD, 'all.csv': HEADER + SHARDS.join('') });
    const alone = [cli, ...'balance all.csv --parts 16 --out one.csv --plan one.json --json'.split(' ')];
    const { items, metrics, partLoads } = JSON.parse(execFileSync(process.execPath, alone, { cwd }));
    const { status, stdout, stderr } = await balance(
      family,
      3,
      cwd,
      'shard-{rank}.csv --out out-{rank:3}.csv --plan plan.json --json',
    );
    expect([status, stderr]).toEqual([0, '']);
    expect(JSON.parse(stdout)).toMatchObject({ ranks: 3, items, metrics, partLoads });
    const outputs = ['000', '001', '002'].map((rank) => read(`out-${rank}.csv`));
    expect(outputs.map((text, rank) => (rank > 0 ? text.slice(text.indexOf('\n') + 1) : text)).join('')).toBe(
      read('one.csv'),
    );
    expect(read('plan.json')).toBe(read('one.json'));
  });

  test('rebalance likewise gives what one process gives, and may save its plan over the previous one', async () => {
    const { cwd, read } = folderWith({ ...GOOD, 'all.csv': HEADER + SHARDS.join('') });
    const alone = (line) => execFileSync(process.execPath, [cli, ...line.split(' ')], { cwd, stdio: 'pipe' });
    alone('balance all.csv --parts 6 --no-load --out owned.csv --plan plan.json');
    const [header, ...rows] = read('owned.csv').split(/(?<=\n)/);
    // The shard with no rows has no owner column either.
    writeFileSync(join(cwd, 'shard-0.csv'), header + rows.slice(0, 700).join(''));
    writeFileSync(join(cwd, 'shard-2.csv'), header + rows.slice(700).join(''));
    const flags = '--previous plan.json --parts 7 --load load --json';
    const { items, metrics, moves, notices } = JSON.parse(
      alone(`rebalance owned.csv ${flags} --out one.part --plan one.json`),
    );
    const line = `rebalance shard-{rank}.csv --mpi ${flags} --out out-{rank}.part --plan plan.json`;
    const { status, stdout, stderr } = await mpiexec(family, 3, [cli, ...line.split(' ')], { cwd });
    expect(status, stderr).toBe(0);
    expect(moves.count).toBeGreaterThan(100);
    expect(JSON.parse(stdout)).toMatchObject({ ranks: 3, items, metrics, moves, notices });
    expect([0, 1, 2].map((rank) => read(`out-${rank}.part`)).join('')).toBe(read('one.part'));
    const plan = JSON.parse(read('plan.json'));
    expect(withoutPlacement(plan)).toEqual(JSON.parse(read('one.json')));
    expect([...partRanksOf({ size: 3 }, { plan })]).toEqual([0, 0, 1, 1, 2, 2, 0]);

    const reordered =
      'rebalance shard-{rank}.csv --mpi --previous plan.json --plan next.json --shares 6=1,5=1,4=1,3=1,2=1,1=1,0=1';
    expect(await mpiexec(family, 3, [cli, ...reordered.split(' ')], { cwd })).toMatchObject({ status: 0 });
    expect([...partRanksOf({ size: 3 }, { plan: JSON.parse(read('next.json')) })]).toEqual([0, 2, 2, 1, 1, 0, 0]);
  });

  test('a usage error is printed once', () =>
    expectRefusal(family, {}, `${USUAL} --colour`, /^error: unknown option '--colour'$/));

  test("a bad row on one rank ends all with that rank's message, and no output", () =>
    expectRefusal(
      family,
      { 'shard-2.csv': `${HEADER}a,1,2,3\nb,1,oops,3\n` },
      USUAL,
      /^error: rank 2: shard-2\.csv.*line 3.*oops/,
    ));

  test('a rank that cannot write takes back what the others have written', () =>
    expectRefusal(
      family,
      { 'shard-2.csv': 'x,y,load,owner\n1,2,3,4\n' },
      USUAL,
      /^error: rank 2: .*--overwrite-owner/,
    ));
}
