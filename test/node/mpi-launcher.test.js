import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { findLauncher, libraryCandidates, safeFinalize } from '../../src/node/mpi-launcher.js';
import { openMpiLibrary } from '../../src/node/mpi-library.js';
import { scratch } from '../support/cli.js';
import { onPosix } from '../support/posix.js';

afterEach(() => vi.unstubAllEnvs());

function setEnv(env) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
}

/** A prefix with these empty files, whose bin/ is the whole PATH. */
function install(...files) {
  const prefix = realpathSync(scratch().path('.'));
  for (const file of files) {
    mkdirSync(dirname(`${prefix}/${file}`), { recursive: true });
    writeFileSync(`${prefix}/${file}`, '');
  }
  setEnv({ PATH: `${prefix}/bin` });
  return prefix;
}

const SRUN_PMI2 = { PMI_SIZE: '4', PMI_RANK: '3', SLURM_STEP_NUM_TASKS: '4' };

test.each([
  ["Open MPI's mpiexec", { OMPI_COMM_WORLD_SIZE: '4', OMPI_COMM_WORLD_RANK: '3' }, ['Open MPI']],
  ["MPICH's mpiexec in a Slurm job", { ...SRUN_PMI2, SLURM_STEP_NUM_TASKS: '2', MPI_LOCALNRANKS: '2' }, ['MPICH']],
  ['srun --mpi=pmi2', SRUN_PMI2, ['MPICH', 'Open MPI']],
  ['srun --mpi=pmix', { SLURM_STEP_NUM_TASKS: '4', SLURM_PROCID: '3' }, ['Open MPI', 'MPICH']],
])('%s is known by its variables', (_, env, families) => {
  setEnv(env);
  expect(findLauncher()).toMatchObject({ size: 4, rank: 3, families });
});

onPosix.each([
  ['Intel MPI', 'lib/release/libmpi.so.12'],
  ['Open MPI', 'lib/libmpi.so.40'],
  ['Open MPI', 'lib64/libmpi.so.40'],
  ["Debian's MPICH", 'lib/x86_64-linux-gnu/libmpich.so.12'],
])('under srun --mpi=pmi2, %s on the PATH is found in %s', (_, library) => {
  const prefix = install('bin/mpiexec', library);
  setEnv(SRUN_PMI2);
  expect(libraryCandidates(findLauncher().families)).toEqual([`${prefix}/${library}`]);
});

onPosix('an mpiexec that is a link leads to its own installation', () => {
  const prefix = install('bin/other', 'Cellar/open-mpi/bin/mpiexec', 'Cellar/open-mpi/lib/libmpi.40.dylib');
  symlinkSync('../Cellar/open-mpi/bin/mpiexec', `${prefix}/bin/mpiexec`);
  expect(libraryCandidates(['Open MPI'])).toEqual([`${prefix}/Cellar/open-mpi/lib/libmpi.40.dylib`]);
});

onPosix("with no launcher the loader is asked, for Intel's name before Debian's, and then Homebrew's folder", () => {
  const prefix = install('lib/libmpi.12.dylib');
  setEnv({ HOMEBREW_PREFIX: prefix });
  const names = ['libmpi.so.12', 'libmpich.so.12', 'libmpi.12.dylib'];
  expect(libraryCandidates(['MPICH']).slice(0, 4)).toEqual([...names, `${prefix}/lib/libmpi.12.dylib`]);
});

onPosix("a library beside the launcher that does not load is reported, and the system's is not used", async () => {
  const prefix = install('bin/mpiexec', 'lib/libmpi.so.40');
  await expect(openMpiLibrary()).rejects.toThrow(`tried ${prefix}/lib/libmpi.so.40 (`);
});

test.each([
  ['4.0.2', 'ch4:ucx', '--with-pm=hydra', true],
  ['4.1', 'ch4:ucx', '', true],
  ['4.0.2', 'ch4:ucx', '--with-pmi=pmi2', false],
  ['4.0.2', 'ch4:ofi', '', false],
  ['4.10.0', 'ch4:ucx', '', false],
  ['5.0.2', 'ch4:ucx ofi', '', false],
])('MPICH %s on %s, built with %j, has its MPI_Finalize replaced: %s', (version, device, flags, isReplaced) => {
  setEnv({ PMI_FD: '6', PMI_SIZE: '2' });
  const description = `MPICH Version:\t${version}\nMPICH Device:\t${device}\nMPICH configure:\t${flags}\n`;
  expect(safeFinalize({ description }) !== undefined).toBe(isReplaced);
});
