// What a process can learn of the launcher that started it, without MPI, and where that launcher's library lies.
import { existsSync, readdirSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';

export type MpiFamily = 'MPICH' | 'Open MPI';

/** Intel MPI and MVAPICH are libmpi.so.12. Debian's libmpich.so.12 comes after it, so as not to hide them. */
const LIBRARY_NAMES: Record<MpiFamily, string[]> = {
  'Open MPI': ['libmpi.so.40', 'libmpi.40.dylib'],
  MPICH: ['libmpi.so.12', 'libmpich.so.12', 'libmpi.12.dylib'],
};

export const FAMILIES = Object.keys(LIBRARY_NAMES) as MpiFamily[];

export interface Launcher {
  /** As a message calls it. */
  name: string;
  /** The variable that says how many processes it started. */
  variable: string;
  size: number;
  rank: number;
  /** The families that it can start, the likelier first. */
  families: MpiFamily[];
}

export function findLauncher(): Launcher | undefined {
  const { env } = process;
  const launcher = (name: string, variable: string, rank: string, families: MpiFamily[]): Launcher | undefined =>
    env[variable] ? { name, variable, size: Number(env[variable]), rank: Number(env[rank] ?? 0), families } : undefined;
  // srun --mpi=pmi2 sets PMI_SIZE for either family. Only MPICH's own launcher adds MPI_LOCALNRANKS.
  const byPmi = env.MPI_LOCALNRANKS
    ? launcher("MPICH's launcher", 'PMI_SIZE', 'PMI_RANK', ['MPICH'])
    : launcher('the launcher', 'PMI_SIZE', 'PMI_RANK', ['MPICH', 'Open MPI']);
  return (
    launcher("Open MPI's launcher", 'OMPI_COMM_WORLD_SIZE', 'OMPI_COMM_WORLD_RANK', ['Open MPI']) ??
    byPmi ??
    launcher("Slurm's launcher", 'SLURM_STEP_NUM_TASKS', 'SLURM_PROCID', FAMILIES)
  );
}

/** The launchers, and the daemons by which they start ranks on each machine. */
const LAUNCHER_PROGRAM = /^(mpiexec|mpirun|hydra_|prte|orte)/;

/** The launcher among this process's ancestors, since a shell or npx may stand between. Only Linux shows them. */
function launchingProgram(): string | undefined {
  try {
    for (let pid = process.ppid; pid > 0; ) {
      const program = readlinkSync(`/proc/${pid}/exe`);
      if (LAUNCHER_PROGRAM.test(basename(program))) return program;
      pid = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
    }
  } catch {
    // There is no /proc, or the ancestor is another user's, as slurmstepd is.
  }
  return undefined;
}

function mpiexecOnPath(): string | undefined {
  const folders = process.env.PATH?.split(delimiter).filter(Boolean) ?? [];
  const program = folders.map((folder) => join(folder, 'mpiexec')).find(existsSync);
  return program && realpathSync(program);
}

/** Where an installation keeps the libraries that go with a program in its bin/. */
function libraryFoldersBeside(program: string): string[] {
  const lib = join(dirname(program), '../lib');
  // Intel MPI has lib/release, and Debian has one such as lib/x86_64-linux-gnu.
  const inner = existsSync(lib) ? readdirSync(lib).filter((name) => /^release$|-linux-gnu$/.test(name)) : [];
  const own = process.arch === 'x64' ? inner.filter((name) => !name.startsWith('i386')) : inner;
  return [`${lib}64`, lib, ...own.map((name) => join(lib, name))];
}

/**
 * The files to try, in order, for a library of these families. One that lies beside the launcher is the only candidate:
 * if it does not load, another in its place would hide the cause.
 */
export function libraryCandidates(families: readonly MpiFamily[]): string[] {
  const names = families.flatMap((family) => LIBRARY_NAMES[family]);
  const existingIn = (folders: string[]): string[] =>
    names.flatMap((name) => folders.map((folder) => join(folder, name))).filter(existsSync);
  // Under srun, or with no launcher, the mpiexec on the PATH shows which MPI the user has chosen.
  const program = launchingProgram() ?? mpiexecOnPath();
  const [beside] = program ? existingIn(libraryFoldersBeside(program)) : [];
  if (beside) return [beside];
  // The loader does not look in Homebrew's folders.
  return [...names, ...existingIn([join(process.env.HOMEBREW_PREFIX ?? '/opt/homebrew', 'lib'), '/usr/local/lib'])];
}
