// What differs between installations: which library is loaded, and how a job ends where ranks share no memory.
import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { describeMpi, LAUNCHERS, mpiexec } from '../support/mpi.js';
import { expectEverythingToWork, expectToEndOverTcp } from './transport-tests.js';

const PRINT_LIBRARY = `
  await (await (await import('curvecut/group')).mpiTransport()).close();
  console.log(process.report.getReport().sharedObjects.filter((file) => /libmpi(ch)?\\.so/.test(file)).join());`;

for (const [name, { overTcp, isFromConda, program }] of Object.entries(LAUNCHERS)) {
  describeMpi(name, () => {
    test('ranks reduce, balance, migrate and look up over TCP', () => expectEverythingToWork(name, 3, overTcp));

    // Only Debian's MPICH has been seen to hang, and not every time.
    test.each(name === 'MPICH' ? [2, 2, 2, 2, 3, 3, 4, 4] : [2])('a job of %i ranks ends over TCP', (size) =>
      expectToEndOverTcp(name, size),
    );

    if (!isFromConda) {
      test.each([2, 5])('%i ranks reduce, balance, migrate and look up in shared memory', (size) =>
        expectEverythingToWork(name, size),
      );
      return;
    }

    test("its own library is loaded, though Debian's is on the PATH and a shell stands between", async () => {
      const through = ['sh', '-c', 'PATH=/usr/bin:/bin "$@"; exit $?', 'sh'];
      const { stdout, stderr } = await mpiexec(name, 1, ['--input-type=module', '-e', PRINT_LIBRARY], { through });
      expect(realpathSync(stdout.trim()), stderr).toContain(realpathSync(resolve(program, '../../lib')));
    });

    if (name !== 'MPICH 5') return;

    test('the standard binary interface works', () =>
      expectEverythingToWork(name, 3, { CURVECUT_MPI_LIBRARY: resolve(program, '../../lib/libmpi_abi.so.1') }));
  });
}
