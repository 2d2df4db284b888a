// A balancer's helper threads, and the program that they run.
import { messageOf } from '../core/errors.js';
import type { PassInput } from './workspace.js';

/**
 * Starts a thread that calls the function in `source`, and gives each message to the function which that returns.
 * It must not keep the process alive.
 */
export type StartThread = (
  source: string,
  onFailure: (error: unknown) => void,
) => { postMessage(message: object): void; terminate(): void };

/** The message that begins a shift; see wasm/threads.ts. */
export interface Shift {
  number: number;
  /** Which of the balancer's workspaces has the queue. Its first shift also brings the workspace itself. */
  workspace: number;
  setUp?: { module: WebAssembly.Module; memory: WebAssembly.Memory };
  /** The arrays in shared memory that go with each task, as in a `Pass`. */
  inputs: PassInput[];
  output: Int32Array | undefined;
}

/**
 * It is text rather than a file, so that no bundler has to know of it. Its copies are `copyIn` and `copyOut`.
 *
 * A shared buffer is freed only when every thread has collected its own handle on it, and V8 sees no reason to collect
 * in a thread that allocates so little. A large array, which is never touched and so takes no memory, gives it one.
 */
const HELPER_SOURCE = `() => {
  const TYPES = { f32: Float32Array, f64: Float64Array, i32: Int32Array, u32: Uint32Array, u64: BigUint64Array };
  const workspaces = [];
  let timer;
  const collectGarbage = () => {
    timer = undefined;
    return new ArrayBuffer(2 ** 27);
  };
  return ({ number, workspace, setUp, inputs, output, thread }) => {
    if (setUp) workspaces[workspace] = [new WebAssembly.Instance(setUp.module, { env: setUp }).exports, setUp.memory];
    const [exports, memory] = workspaces[workspace];
    const kernels = Object.values(exports);
    const chunkItems = exports.CHUNK_ITEMS.value;
    const viewOf = (Type, address, length) => {
      // Growing by nothing brings this thread's buffer up to date.
      if (memory.buffer.byteLength < address + length * Type.BYTES_PER_ELEMENT) memory.grow(0);
      return new Type(memory.buffer, address, length);
    };
    for (let slot; (slot = exports.awaitTask(number)); ) {
      const chunk = exports.chunkIn(slot);
      for (const { values, perItem, type, at, stays } of inputs) {
        const first = chunk * chunkItems * perItem;
        const piece = values.subarray(first, first + chunkItems * perItem);
        viewOf(TYPES[type], at + (stays ? first * TYPES[type].BYTES_PER_ELEMENT : slot), piece.length).set(piece);
      }
      kernels[exports.kernelIn(slot)](chunk, slot, thread);
      if (output) {
        const piece = viewOf(Int32Array, slot, Math.min(chunkItems, output.length - chunk * chunkItems));
        try {
          if (exports.beginWriting()) output.set(piece, chunk * chunkItems);
        } finally {
          exports.endWriting();
        }
      }
      exports.finishTask(slot);
    }
    if (output || inputs.length > 0) timer ??= setTimeout(collectGarbage, 250);
  };
}`;

export class Helpers {
  /** Why they were given up, if they were. */
  problem: string | undefined;
  private readonly started: ReturnType<StartThread>[] = [];
  private endShift: (() => void) | undefined;

  /** @param threads the caller's included; 1 once the helpers are stopped */
  constructor(
    public threads: number,
    private readonly startThread: StartThread,
  ) {}

  /** Does nothing if they are running. */
  start(): void {
    while (this.started.length + 1 < this.threads) {
      this.started.push(this.startThread(HELPER_SOURCE, (error) => this.giveUp(error)));
    }
  }

  /** @param end ends this shift, when another begins or the helpers are dismissed */
  beginShift(shift: Shift, end: () => void): void {
    this.endShift = end;
    for (const [index, helper] of this.started.entries()) helper.postMessage({ ...shift, thread: index + 1 });
  }

  dismiss(): void {
    this.endShift?.();
    this.endShift = undefined;
  }

  /** Later passes run on the caller's thread alone. */
  stop(): void {
    this.threads = 1;
    this.dismiss();
    for (const helper of this.started.splice(0)) helper.terminate();
  }

  giveUp(error: unknown): void {
    if (this.threads > 1) this.problem = `a helper thread failed (${messageOf(error)}), so one thread is in use`;
    this.stop();
  }
}
