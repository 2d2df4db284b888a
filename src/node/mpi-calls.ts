// Binds the calls that the transport needs.
import { CurvecutError } from '../core/errors.js';
import { safeFinalize } from './mpi-launcher.js';
import type { MpiLibrary } from './mpi-library.js';

/** Room for a request of any interface. */
export type MpiRequest = BigUint64Array;

/** MPI's calls on the world communicator, with bytes as the only data type. */
export interface MpiCalls {
  /** Gives this process's rank and the size of the world. */
  init(): [number, number];
  /** The request completes only once the message is being received. The bytes must be kept until then. */
  startSend(bytes: Uint8Array, to: number): MpiRequest;
  /** The sender and length of a message that has begun to arrive. */
  probe(): [number, number] | undefined;
  startReceive(bytes: Uint8Array, from: number): MpiRequest;
  startBarrier(): MpiRequest;
  isDone(request: MpiRequest): boolean;
  finalize(): void;
}

const TAG = 0;

/** What differs between the binary interfaces. */
interface Abi {
  /** The C type of a handle. */
  handleType: string;
  /** MPI_COMM_WORLD, MPI_BYTE and MPI_ERRORS_RETURN, as values or as the names of symbols. */
  handles: (number | string)[];
  anySource: number;
  /** Which of a status's 32-bit words is the sender. */
  sourceIndex: number;
  threadFunneled: number;
}

const ABIS: Record<MpiLibrary['abi'], Abi> = {
  MPICH: {
    handleType: 'int',
    handles: [0x44000000, 0x4c00010d, 0x54000001],
    anySource: -2,
    sourceIndex: 2,
    threadFunneled: 1,
  },
  'Open MPI': {
    handleType: 'void *',
    handles: ['ompi_mpi_comm_world', 'ompi_mpi_byte', 'ompi_mpi_errors_return'],
    anySource: -1,
    sourceIndex: 0,
    threadFunneled: 1,
  },
  standard: {
    handleType: 'uintptr_t',
    handles: [0x101, 0x247, 0x143],
    anySource: -1,
    sourceIndex: 0,
    threadFunneled: 1024,
  },
};

export function bindMpi(library: MpiLibrary): MpiCalls {
  const { handle } = library;
  const { handleType, handles, anySource, sourceIndex, threadFunneled } = ABIS[library.abi];
  const [world, byte, errorsReturn] = handles.map((value) =>
    typeof value === 'string' ? handle.symbol(value) : value,
  );
  const errorString = handle.func('int MPI_Error_string(int, void *, void *)');
  const bind = (name: string, parameters: string): ((...values: unknown[]) => void) => {
    const call = handle.func(`int ${name}(${parameters.replaceAll('handle', handleType)})`);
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
  const start = (call: (request: MpiRequest) => void): MpiRequest => {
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
      bind('MPI_Init_thread', 'void *, void *, int, void *')(null, null, threadFunneled, out);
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
    finalize: safeFinalize(library) ?? bind('MPI_Finalize', ''),
  };
}
