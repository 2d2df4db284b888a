import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { describe } from 'vitest';

/** Debian's names for the two launchers. The settings keep all traffic in shared memory or on the loopback device. */
export const LAUNCHERS = {
  MPICH: {
    program: 'mpiexec.mpich',
    flags: ['-launcher', 'fork', '-hosts', '127.0.0.1', '-iface', 'lo'],
    env: { UCX_TLS: 'self,sm', FI_PROVIDER: 'tcp', FI_TCP_IFACE: 'lo' },
    library: 'libmpich.so.12',
  },
  'Open MPI': {
    program: 'mpiexec.openmpi',
    flags: ['--oversubscribe', ...(process.getuid?.() === 0 ? ['--allow-run-as-root'] : [])],
    env: { OMPI_MCA_pml: 'ob1', OMPI_MCA_btl: 'self,vader', OMPI_MCA_oob_tcp_if_include: 'lo' },
    library: 'libmpi.so.40',
  },
};

export const LOOPBACK_ENV = { ...process.env, ...LAUNCHERS.MPICH.env, ...LAUNCHERS['Open MPI'].env };

export const hasMpi = (family) => spawnSync(LAUNCHERS[family].program, ['--version']).status === 0;

/** Declares the tests for one family. If it is missing they are skipped with a notice, but fail under CI. */
export function describeMpi(family, declare) {
  const isPresent = hasMpi(family);
  const notice = `${family} tests are skipped: ${LAUNCHERS[family].program} was not found (on Debian, install mpich and openmpi-bin)`;
  if (!isPresent && process.env.CI) throw new Error(notice);
  if (!isPresent) process.stderr.write(`${notice}\n`);
  describe.skipIf(!isPresent)(family, () => declare(family));
}

/** Runs Node with these arguments on each rank. */
export async function mpiexec(family, size, args, { env, cwd } = {}) {
  const { program, flags } = LAUNCHERS[family];
  const child = spawn(program, [...flags, '-n', String(size), process.execPath, ...args], {
    cwd,
    env: { ...LOOPBACK_ENV, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: 200_000,
  });
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { status: child.killed ? 'hung' : status, stdout, stderr };
}
