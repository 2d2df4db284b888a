import { setTimeout as sleep } from 'node:timers/promises';
import { deserialize, serialize } from 'node:v8';
import { isMainThread } from 'node:worker_threads';
import { CurvecutError } from '../core/errors.js';
import { checkLimit, MAX_MPI_MESSAGE_BYTES } from '../core/limits.js';
import type { Transport, TransportListener } from '../group/messaging/transport.js';
import { bindMpi, type MpiCalls, type Request } from './mpi-calls.js';
import { findLauncher } from './mpi-launcher.js';
import { openMpiLibrary } from './mpi-library.js';

export interface MpiOptions {
  /** The file name or path of libmpi. Default: CURVECUT_MPI_LIBRARY, or else the one beside the launcher. */
  library?: string;
}

/** MPI has no event to wait on. It is polled on every turn for this long after any traffic, and then on a timer. */
const SPIN_MS = 10;
const LONGEST_PAUSE_MS = 20;
/** How long a rank that gives up on the job lets its last messages drain. */
const FAREWELL_MS = 500;

interface Transfer {
  rank: number;
  bytes: Uint8Array;
  request: Request;
}

class MpiTransport implements Transport {
  private listener: TransportListener | undefined;
  private sends: Transfer[] = [];
  private receives: Transfer[] = [];
  private lastTraffic = 0;
  private cancelPoll: (() => void) | undefined;
  private isSpinning = false;
  private canSend = true;
  private canFinalize = true;
  closing: Promise<void> | undefined;

  constructor(
    private readonly mpi: MpiCalls,
    readonly rank: number,
    readonly size: number,
  ) {}

  send(to: number, message: unknown): void {
    if (!this.canSend) return;
    const bytes = serialize(message);
    checkLimit('bytes in one chunk', bytes.length, MAX_MPI_MESSAGE_BYTES);
    this.sends.push({ rank: to, bytes, request: this.mpi.startSend(bytes, to) });
    this.lastTraffic = performance.now();
    if (!this.isSpinning) this.schedule();
  }

  listen(listener: TransportListener): void {
    this.listener = listener;
    if (this.closing) listener.closed(this.rank);
    else this.schedule();
  }

  giveUpOn(): void {
    this.canFinalize = false;
  }

  close(): Promise<void> {
    this.closing ??= this.shutDown();
    return this.closing;
  }

  private schedule(): void {
    this.cancelPoll?.();
    if (this.closing || !this.listener) return;
    const poll = (): void => {
      try {
        this.progress();
        this.schedule();
      } catch (error) {
        this.canSend = this.canFinalize = false;
        this.listener?.closed(this.rank, error as Error);
      }
    };
    const quiet = performance.now() - this.lastTraffic;
    this.isSpinning = quiet < SPIN_MS;
    if (this.isSpinning) {
      const immediate = setImmediate(poll);
      this.cancelPoll = () => clearImmediate(immediate);
    } else {
      // The pause adds at most a fiftieth to a long wait. A group's call keeps the process alive; the poll does not.
      const timer = setTimeout(poll, Math.min(quiet / 50, LONGEST_PAUSE_MS)).unref();
      this.cancelPoll = () => clearTimeout(timer);
    }
  }

  private progress(): void {
    const { mpi } = this;
    for (let found = mpi.probe(); found; found = mpi.probe()) {
      // Not from Node's pool, nor small enough to live in V8's heap, where it could move.
      const bytes = Buffer.allocUnsafeSlow(found[1]);
      this.receives.push({ rank: found[0], bytes, request: mpi.startReceive(bytes, found[0]) });
    }
    const pending = this.sends.length + this.receives.length;
    this.sends = this.sends.filter(({ request }) => !mpi.isDone(request));
    // A short message may complete before a long one from the same rank, and must not overtake it.
    const heldUp = new Set<number>();
    this.receives = this.receives.filter(({ rank, bytes, request }) => {
      if (heldUp.has(rank) || !mpi.isDone(request)) return heldUp.add(rank);
      this.listener?.message(rank, deserialize(bytes));
      return false;
    });
    if (heldUp.size > 0 || this.sends.length + this.receives.length !== pending) this.lastTraffic = performance.now();
  }

  private async progressUntil(isDone: () => boolean): Promise<void> {
    for (this.progress(); !isDone(); this.progress()) await sleep(1);
  }

  private async meet(): Promise<void> {
    const request = this.mpi.startBarrier();
    await this.progressUntil(() => this.mpi.isDone(request));
  }

  /** MPI_Finalize needs every rank, and no message in flight. */
  private async shutDown(): Promise<void> {
    this.cancelPoll?.();
    // From the next tick `closing` is set, and sends no longer schedule polls.
    await undefined;
    this.listener?.closed(this.rank);
    if (!this.canFinalize) {
      // When this process exits without MPI_Finalize, the launcher ends the job, the silent rank included.
      // MPICH's would report success if the exit code did.
      process.exitCode ||= 1;
      const deadline = performance.now() + FAREWELL_MS;
      if (this.canSend) await this.progressUntil(() => this.sends.length === 0 || performance.now() > deadline);
      return;
    }
    // Until all have come, a rank that waits for this one must still be told that it has left.
    await this.meet();
    this.canSend = false;
    await this.progressUntil(() => this.sends.length === 0);
    await this.meet();
    await this.progressUntil(() => this.receives.length === 0);
    this.mpi.finalize();
  }
}

let started: Promise<MpiTransport> | undefined;

async function start(options: MpiOptions): Promise<MpiTransport> {
  const library = await openMpiLibrary(options.library).catch((error) => {
    started = undefined;
    throw error;
  });
  const mpi = bindMpi(library);
  const [rank, size] = mpi.init();
  const launcher = findLauncher();
  if (launcher && launcher.size !== size) {
    mpi.finalize();
    const started = `${launcher.name} started ${launcher.size} processes (${launcher.variable})`;
    throw new CurvecutError(
      'MPI_MISMATCH',
      `${started}, but ${library.file}, which is ${library.family}, sees a world of ${size}. Use the mpiexec that ` +
        "came with that library, or name the launcher's library in CURVECUT_MPI_LIBRARY",
    );
  }
  const transport = new MpiTransport(mpi, rank, size);
  process.once('beforeExit', () => void transport.close());
  return transport;
}

/**
 * Starts MPI and gives the transport over MPI_COMM_WORLD; without a launcher, that is a world of one. There is one for
 * the whole process. Closing it waits for the other ranks and finalises MPI, and a normal exit does that too.
 */
export async function mpiTransport(options: MpiOptions = {}): Promise<Transport> {
  if (!isMainThread) throw new CurvecutError('MPI_UNAVAILABLE', 'MPI can be used on the main thread only');
  started ??= start(options);
  const transport = await started;
  if (transport.closing)
    throw new CurvecutError('DESTROYED', 'the MPI transport is closed, and MPI cannot start twice');
  return transport;
}
