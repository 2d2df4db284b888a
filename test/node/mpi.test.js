import { afterEach, expect, test, vi } from 'vitest';
import { detectMpi, openMpiLibrary } from '../../src/node/mpi-library.js';
import { describeMpi } from '../support/mpi.js';
import { expectToEndOverTcp, transportTests } from './transport-tests.js';

afterEach(() => vi.unstubAllEnvs());

describeMpi('MPICH', (family) => {
  transportTests(family);
  test('a job ends over TCP', () => expectToEndOverTcp(family, 2));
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
