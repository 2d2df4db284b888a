import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe } from 'vitest';

/** `env` keeps all traffic in shared memory or on the loopback device, and `overTcp` puts it all on the latter. */
const MPICH = {
  flags: ['-launcher', 'fork', '-hosts', '127.0.0.1', '-iface', 'lo'],
  env: { UCX_TLS: 'self,sm', FI_PROVIDER: 'tcp', FI_TCP_IFACE: 'lo' },
  overTcp: { MPIR_CVAR_NOLOCAL: '1', UCX_TLS: 'tcp', UCX_NET_DEVICES: 'lo' },
};
const OPEN_MPI = {
  flags: ['--oversubscribe', ...(process.getuid?.() === 0 ? ['--allow-run-as-root'] : [])],
  env: { OMPI_MCA_pml: 'ob1', OMPI_MCA_btl: 'self,vader', OMPI_MCA_oob_tcp_if_include: 'lo' },
  overTcp: { OMPI_MCA_btl: 'self,tcp', OMPI_MCA_btl_tcp_if_include: 'lo' },
};

/** Debian's two, by their family's name, and conda-forge's two, which .ci/run installs where there is micromamba. */
export const LAUNCHERS = {
  MPICH: { ...MPICH, program: 'mpiexec.mpich', library: 'libmpich.so.12' },
  'Open MPI': { ...OPEN_MPI, program: 'mpiexec.openmpi', library: 'libmpi.so.40' },
  'MPICH 5': { ...MPICH, program: resolve('.cache/mpich5/bin/mpiexec'), isFromConda: true },
  'Open MPI 5': { ...OPEN_MPI, program: resolve('.cache/openmpi5/bin/mpiexec'), isFromConda: true },
};

export const LOOPBACK_ENV = { ...process.env, ...MPICH.env, ...OPEN_MPI.env };

const runs = (program) => spawnSync(program, ['--version']).status === 0;

export const hasMpi = (name) => runs(LAUNCHERS[name].program);

/** Declares the tests for one MPI. If it is missing they are skipped with a notice, but fail where CI can install it. */
export function describeMpi(name, declare) {
  const { program, isFromConda } = LAUNCHERS[name];
  const isPresent = hasMpi(name);
  const notice = `${name} tests are skipped: ${program} was not found; .ci/run shows how to install it`;
  if (!isPresent && process.env.CI && (!isFromConda || runs('micromamba'))) throw new Error(notice);
  if (!isPresent) process.stderr.write(`${notice}\n`);
  describe.skipIf(!isPresent)(name, () => declare(name));
}

/** Runs Node with these arguments on each rank, by way of the command `through` if there is one. */
export async function mpiexec(name, size, args, { env, cwd, through = [], timeout = 200_000 } = {}) {
  const { program, flags } = LAUNCHERS[name];
  const child = spawn(program, [...flags, '-n', String(size), ...through, process.execPath, ...args], {
    cwd,
    env: { ...LOOPBACK_ENV, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout,
  });
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { status: child.killed ? 'hung' : status, stdout, stderr };
}
