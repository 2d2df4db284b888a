// Finds an MPI library and binds the calls that the transport needs. MPI has two binary interfaces, told apart here.
import type { LibraryHandle } from 'koffi';
import { CurvecutError, messageOf } from '../core/errors.js';

export type MpiFamily = 'MPICH' | 'Open MPI';

const LIBRARY_NAMES: Record<MpiFamily, string[]> = {
  'Open MPI': ['libmpi.so.40', 'libmpi.40.dylib'],
  MPICH: ['libmpich.so.12', 'libmpi.so.12', 'libmpi.12.dylib'],
};

/** Where each family's launcher says how many processes it started. */
const SIZE_VARIABLES: [string, MpiFamily][] = [
  ['OMPI_COMM_WORLD_SIZE', 'Open MPI'],
  ['PMI_SIZE', 'MPICH'],
];

export interface Launcher {
  variable: string;
  size: number;
  /** Undefined for Slurm's srun, which can start either. */
  family: MpiFamily | undefined;
}

export function findLauncher(): Launcher | undefined {
  const { env } = process;
  const [variable, family] = SIZE_VARIABLES.find(([name]) => env[name]) ?? ['SLURM_STEP_NUM_TASKS'];
  return env[variable] ? { variable, size: Number(env[variable]), family } : undefined;
}

export interface MpiLibrary {
  /** As it was given to the loader. */
  file: string;
  family: MpiFamily;
  /** The first line of the library's own description. */
  version: string;
  handle: LibraryHandle;
}

type Koffi = typeof import('koffi').default;

async function loadKoffi(): Promise<Koffi> {
  try {
    return (await import('koffi')).default;
  } catch (cause) {
    const message = 'MPI needs the optional package koffi, which did not load: run `npm install koffi`';
    throw new CurvecutError('MPI_UNAVAILABLE', message, { cause });
  }
}

/** Nothing is initialised. */
function open(koffi: Koffi, file: string): MpiLibrary {
  // UCX, which lies under many builds, tests its memory hooks by moving the heap's end without malloc's lock. If one of
  // V8's threads frees memory just then, the process crashes later. The hooks only help buffers that are used again.
  process.env.UCX_MEM_EVENTS ??= 'no';
  const handle = koffi.load(file);
  const [text, length] = [Buffer.alloc(8192), new Int32Array(1)];
  handle.func('int MPI_Get_library_version(void *, void *)')(text, length);
  const description = text.toString('utf8', 0, length[0]);
  // The MPICH interface is also that of Intel MPI, MVAPICH and Cray MPICH.
  const family = /Open MPI/.test(description) ? 'Open MPI' : /MPICH|MVAPICH|Intel/.test(description) ? 'MPICH' : null;
  const version = description.split(/[\n,\0]/)[0].replace(/\s+/g, ' ');
  if (family === null) throw new Error(`${version} is of neither the MPICH nor the Open MPI family`);
  return { file, family, version, handle };
}

function openFirst(koffi: Koffi, files: string[], failures: string[]): MpiLibrary | undefined {
  for (const file of files) {
    try {
      return open(koffi, file);
    } catch (error) {
      failures.push(`${file} (${messageOf(error)})`);
    }
  }
  return undefined;
}

const INSTALL_ADVICE = 'Install Open MPI or MPICH, or name the library in CURVECUT_MPI_LIBRARY';

/** The named library, or else one of the launcher's family. */
export async function openMpiLibrary(named = process.env.CURVECUT_MPI_LIBRARY): Promise<MpiLibrary> {
  const koffi = await loadKoffi();
  const family = findLauncher()?.family;
  const files = named ? [named] : family ? LIBRARY_NAMES[family] : Object.values(LIBRARY_NAMES).flat();
  const failures: string[] = [];
  const library = openFirst(koffi, files, failures);
  if (!library) {
    const wanted = family && !named ? `library of the launcher's family, ${family},` : 'MPI library';
    const tried = named ? failures[0] : files.join(', ');
    throw new CurvecutError('MPI_UNAVAILABLE', `no ${wanted} could be loaded: tried ${tried}. ${INSTALL_ADVICE}`);
  }
  // Open MPI's plug-ins need its symbols, and version 5 crashes at exit if it is unloaded: RTLD_NOW | GLOBAL | NODELETE.
  if (process.platform === 'linux') koffi.load(null).func('void *dlopen(const char *, int)')(library.file, 0x1102);
  return library;
}

export interface MpiReport {
  libraries: Omit<MpiLibrary, 'handle'>[];
  /** Why there is none, and how to get one. */
  problem?: string;
}

/** What `curvecut doctor` shows. It never rejects, and does not start MPI. */
export async function detectMpi(): Promise<MpiReport> {
  try {
    const koffi = await loadKoffi();
    const named = process.env.CURVECUT_MPI_LIBRARY;
    const failures: string[] = [];
    const libraries = (named ? [[named]] : Object.values(LIBRARY_NAMES))
      .flatMap((files) => openFirst(koffi, files, failures) ?? [])
      .map(({ file, family, version }) => ({ file, family, version }));
    if (libraries.length > 0) return { libraries };
    return { libraries, problem: `${named ? `could not load ${failures[0]}` : 'no library found'}. ${INSTALL_ADVICE}` };
  } catch (error) {
    return { libraries: [], problem: messageOf(error) };
  }
}

/** Room for a request of either family. */
export type Request = BigUint64Array;

/** MPI's calls on the world communicator, with bytes as the only data type. */
export interface MpiCalls {
  /** Gives this process's rank and the size of the world. */
  init(): [number, number];
  /** The request completes only once the message is being received. The bytes must be kept until then. */
  startSend(bytes: Uint8Array, to: number): Request;
  /** The sender and length of a message that has begun to arrive. */
  probe(): [number, number] | undefined;
  startReceive(bytes: Uint8Array, from: number): Request;
  startBarrier(): Request;
  isDone(request: Request): boolean;
  finalize(): void;
}

const TAG = 0;
const THREAD_FUNNELED = 1;

export function bindMpi({ family, handle }: MpiLibrary): MpiCalls {
  const isMpich = family === 'MPICH';
  const [world, byte, errorsReturn] = isMpich
    ? [0x44000000, 0x4c00010d, 0x54000001]
    : ['ompi_mpi_comm_world', 'ompi_mpi_byte', 'ompi_mpi_errors_return'].map((name) => handle.symbol(name));
  const [anySource, sourceIndex] = isMpich ? [-2, 2] : [-1, 0];
  const errorString = handle.func('int MPI_Error_string(int, void *, void *)');
  const bind = (name: string, parameters: string): ((...values: unknown[]) => void) => {
    const call = handle.func(`int ${name}(${parameters.replaceAll('handle', isMpich ? 'int' : 'void *')})`);
    return (...values) => {
      const code = call(...values);
      if (code === 0) return;
      const [text, length] = [Buffer.alloc(1024), new Int32Array(1)];
      errorString(code, text, length);
      throw new CurvecutError('MPI_FAILED', `${name} failed: ${text.toString('utf8', 0, length[0])}`);
    };
  };
  const [send, receive] = ['MPI_Issend', 'MPI_Irecv'].map((name) =>
    bind(name, 'void *, int, handle, int, int, handle, void *'),
  );
  const probe = bind('MPI_Iprobe', 'int, int, handle, void *, void *');
  const getCount = bind('MPI_Get_count', 'void *, handle, void *');
  const test = bind('MPI_Test', 'void *, void *, void *');
  const barrier = bind('MPI_Ibarrier', 'handle, void *');
  const [out, status] = [new Int32Array(1), new Int32Array(8)];
  const start = (call: (request: Request) => void): Request => {
    const request = new BigUint64Array(1);
    call(request);
    return request;
  };
  const ask = (name: string): number => {
    bind(name, 'handle, void *')(world, out);
    return out[0];
  };
  return {
    init() {
      bind('MPI_Init_thread', 'void *, void *, int, void *')(null, null, THREAD_FUNNELED, out);
      bind('MPI_Comm_set_errhandler', 'handle, handle')(world, errorsReturn);
      return [ask('MPI_Comm_rank'), ask('MPI_Comm_size')];
    },
    startSend: (bytes, to) => start((request) => send(bytes, bytes.length, byte, to, TAG, world, request)),
    probe() {
      probe(anySource, TAG, world, out, status);
      if (!out[0]) return undefined;
      getCount(status, byte, out);
      return [status[sourceIndex], out[0]];
    },
    startReceive: (bytes, from) => start((request) => receive(bytes, bytes.length, byte, from, TAG, world, request)),
    startBarrier: () => start((request) => barrier(world, request)),
    isDone(request) {
      test(request, out, status);
      return out[0] !== 0;
    },
    finalize: bind('MPI_Finalize', ''),
  };
}
