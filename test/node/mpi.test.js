import { afterEach, expect, test, vi } from 'vitest';
import { detectMpi, openMpiLibrary } from '../../src/node/mpi-library.js';
import { describeMpi, hasMpi, LAUNCHERS, mpiexec } from '../support/mpi.js';
import { expectEverythingToWork, expectToEndOverTcp, script, transportTests } from './transport-tests.js';

afterEach(() => vi.unstubAllEnvs());

describeMpi('MPICH', (family) => {
  transportTests(family);
  test('a job ends over TCP', () => expectToEndOverTcp(family, 2));

  test('with -pmi-port the ranks are one world', () => expectEverythingToWork(family, 2, {}, ['-pmi-port']));

  test.skipIf(!hasMpi('Open MPI'))("with -pmi-port, Open MPI's library is refused", async () => {
    const env = { CURVECUT_MPI_LIBRARY: LAUNCHERS['Open MPI'].library };
    const { status, stdout, stderr } = await mpiexec(family, 2, [script, 'everything'], {
      env,
      through: ['-pmi-port'],
    });
    expect([0, 'hung']).not.toContain(status);
    expect(stderr).toContain('MPI_MISMATCH');
    expect(stdout).not.toContain('"from"');
  });

  test("a program in between that closes the launcher's socket, as npx does, is refused with advice", async () => {
    const forward =
      "process.exitCode = child_process.spawnSync(process.argv[1], process.argv.slice(2), { stdio: 'inherit' }).status";
    const through = [process.execPath, '-e', forward];
    const { status, stderr } = await mpiexec(family, 2, [script, 'everything'], { through });
    expect([0, 'hung']).not.toContain(status);
    expect(stderr).toMatch(/PMI_FD=\d+.*npx.*node_modules\/\.bin\/curvecut/);
  });
});

test.each([
  [undefined, 'no'],
  ['yes', 'yes'],
])("UCX's memory hooks, if set to %s, are %s by the time a library loads", async (given, used) => {
  vi.stubEnv('UCX_MEM_EVENTS', given);
  await expect(openMpiLibrary('libabsent.so')).rejects.toThrow();
  expect(process.env.UCX_MEM_EVENTS).toBe(used);
});

test('a library that does not load is named, with advice', async () => {
  vi.stubEnv('CURVECUT_MPI_LIBRARY', 'libabsent.so');
  const message = expect.stringMatching(/libabsent\.so.*Install Open MPI or MPICH/);
  await expect(openMpiLibrary()).rejects.toMatchObject({ code: 'MPI_UNAVAILABLE', message });
  expect(await detectMpi()).toEqual({ libraries: [], problem: message });
});
