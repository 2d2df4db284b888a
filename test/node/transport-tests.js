// The tests of the transport that every MPI must pass.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { detectMpi } from '../../src/node/mpi-library.js';
import { hasMpi, LAUNCHERS, LOOPBACK_ENV, mpiexec } from '../support/mpi.js';

export const script = fileURLToPath(new URL('../support/group-rank.js', import.meta.url));
const reportsIn = (stdout) =>
  (stdout.match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line)).sort((a, b) => a.from - b.from);

export async function expectEverythingToWork(name, size, env, through) {
  const { status, stdout, stderr } = await mpiexec(name, size, [script, 'everything'], { env, through });
  expect(status, stderr).toBe(0);
  expect(reportsIn(stdout)).toEqual(Array.from({ length: size }, (_, from) => ({ from, size })));
}

export async function expectToEndOverTcp(name, size) {
  const options = { env: LAUNCHERS[name].overTcp, timeout: 60_000 };
  const { status, stdout, stderr } = await mpiexec(name, size, [script, 'straggler'], options);
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout.trim().split('\n')).toHaveLength(size);
  expect(reportsIn(stdout).map(({ sum }) => sum)).toEqual(Array(size).fill(size));
}

export function transportTests(family) {
  test.each([1, 3])('%i ranks reduce, balance, migrate and look up', (size) => expectEverythingToWork(family, size));

  test('a rank that is killed midway ends the job, and no rank gets a result', async () => {
    const { status, stdout, stderr } = await mpiexec(family, 3, [script, 'death']);
    // Which rank's end the launcher reports, and so its exit code, varies from run to run.
    expect([0, 'hung']).not.toContain(status);
    expect(stdout + stderr).toContain('rank 1 dies now');
    expect(reportsIn(stdout).filter(({ code }) => code === undefined)).toEqual([]);
  });

  test('a silent rank is named, and does not hold the job up', async () => {
    const { status, stdout } = await mpiexec(family, 3, [script, 'silence']);
    expect([0, 'hung']).not.toContain(status);
    expect(reportsIn(stdout)[0]).toMatchObject({ code: 'GROUP_TIMEOUT', rank: 2 });
  });

  test('a rank that ends early is named, and a program that never closes the transport exits cleanly', async () => {
    const { status, stdout, stderr } = await mpiexec(family, 3, [script, 'departure', 'without-close']);
    expect(status, stderr).toBe(0);
    const lost = { code: 'MEMBER_LOST', rank: 1 };
    expect(reportsIn(stdout)).toMatchObject([lost, { from: 1 }, lost]);
  });

  test.each([
    ['exitInCall', 'rank 1 exited in the middle of a call'],
    ['exitBetweenCalls', 'rank 1 died or left'],
  ])('%s with status 0 fails the job', async (scenario, message) => {
    const { status, stderr } = await mpiexec(family, 2, [script, scenario]);
    expect([0, 'hung']).not.toContain(status);
    expect(stderr).toContain(message);
  });

  test('a rank that calls process.exit(0) after its last call lets the others finish', async () => {
    const { status, stdout, stderr } = await mpiexec(family, 2, [script, 'exitAtTheEnd']);
    expect([status, reportsIn(stdout)], stderr).toEqual([0, [{ from: 0 }]]);
  });

  test('by default no wait for a busy rank times out', async () => {
    const { status, stdout, stderr } = await mpiexec(family, 2, [script, 'checkpoint']);
    expect([status, reportsIn(stdout).map(({ sum }) => sum)], stderr).toEqual([0, [2, 2]]);
  });

  test('a rank that ends without joining is named', async () => {
    const { stdout } = await mpiexec(family, 2, [script, 'neverJoins'], { timeout: 60_000 });
    expect(reportsIn(stdout)[0]).toMatchObject({ code: 'MEMBER_LOST', rank: 1 });
  });

  test.each([
    [{ libary: 'libmpi.so' }, 'options.libary is not an option; did you mean library?'],
    [{ library: 'libabsent.so' }, 'libabsent.so'],
  ])('%o on one rank fails the job', async (options, message) => {
    const program = `import { joinGroup, mpiTransport } from 'curvecut/group';
      const isSecond = (process.env.PMI_RANK ?? process.env.OMPI_COMM_WORLD_RANK) === '1';
      await joinGroup(await mpiTransport(isSecond ? ${JSON.stringify(options)} : {}));`;
    const { status, stderr } = await mpiexec(family, 2, ['--input-type=module', '-e', program], { timeout: 60_000 });
    expect([0, 'hung']).not.toContain(status);
    expect(stderr).toContain(message);
  });

  const other = family === 'MPICH' ? 'Open MPI' : 'MPICH';
  test.skipIf(!hasMpi(other))(`its launcher with the library of ${other} is an error`, async () => {
    const env = { CURVECUT_MPI_LIBRARY: LAUNCHERS[other].library };
    const { status, stdout, stderr } = await mpiexec(family, 2, [script, 'everything'], { env });
    expect([0, 'hung']).not.toContain(status);
    expect(stderr).toContain('MPI_MISMATCH');
    expect(stderr).toMatch(new RegExp(`${family}'s launcher started 2 processes.*which is ${other}`));
    expect(reportsIn(stdout)).toEqual([]);
  });

  test('without a launcher there is a world of one', () => {
    const env = { ...LOOPBACK_ENV, CURVECUT_MPI_LIBRARY: LAUNCHERS[family].library };
    const { status, stdout } = spawnSync(process.execPath, [script, 'everything'], { env, encoding: 'utf8' });
    expect([status, reportsIn(stdout)]).toEqual([0, [{ from: 0, size: 1 }]]);
  });

  test('it is detected without being started', async () => {
    const file = expect.stringContaining(LAUNCHERS[family].library);
    const version = expect.stringMatching(/\d\.\d/);
    expect((await detectMpi()).libraries).toContainEqual({ family, file, version });
  });
}
