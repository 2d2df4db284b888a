// An instance of the graph kernels with its memory, and the running of their passes on one thread or with helpers.
import kernelsText from '../../../wasm/graph/index.ts?wasm';
import sharedKernelsText from '../../../wasm/graph/threads.ts?wasm-shared';
import type { Task } from '../../core/task.js';
import type { Helpers, Shift } from '../../cpu/helpers.js';
import { compileKernels } from '../../cpu/kernels.js';
import { HelperLedger } from '../../cpu/ledger.js';
import { KEPT_WORKSPACES } from '../../cpu/pool.js';
import { HelperStalled, mayBlock } from '../../cpu/shared-workspace.js';
import { allocate } from '../../cpu/workspace.js';
import type { GraphKernels, PassName, QueueKernels } from './kernels.js';

const MAX_PAGES = 65536;
/** Chunks between two pauses. */
const CHUNKS_A_PAUSE = 32;
/** A helper that has not finished a task in this time is taken for lost. The longest task is a bisection. */
const STALL_MS = 30_000;

const modules = new Map<string, WebAssembly.Module>();

interface ArrayType<Values> {
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): Values;
}

export class GraphWorkspace {
  readonly kernels: GraphKernels;
  readonly threads: number;
  private readonly memory: WebAssembly.Memory;
  private readonly chunkItems: number;
  private readonly kernelNames: string[];
  private readonly maySleep: boolean;
  private readonly ledger = new HelperLedger();
  private setUp: Shift['setUp'];
  private shift = 0;
  private isOnShift = false;

  constructor(private readonly helpers?: Helpers) {
    const text = helpers ? sharedKernelsText : kernelsText;
    const module = modules.get(text) ?? compileKernels(text);
    modules.set(text, module);
    const limits = { initial: 1, maximum: MAX_PAGES, shared: helpers !== undefined };
    const memory = allocate('a WebAssembly memory', () => new WebAssembly.Memory(limits));
    this.memory = memory;
    this.kernels = new WebAssembly.Instance(module, { env: { memory } }).exports as unknown as GraphKernels;
    this.threads = helpers?.threads ?? 1;
    this.chunkItems = this.kernels.CHUNK_ITEMS.value;
    this.kernelNames = Object.keys(this.kernels);
    this.maySleep = mayBlock(new Int32Array(memory.buffer));
    this.setUp = { module, memory };
  }

  /** Any kernel that allocates may grow the memory, after which the view is of no use. */
  view<Values>(Type: ArrayType<Values>, address: number, length = this.kernels.itemCount()): Values {
    return new Type(this.memory.buffer, address >>> 0, length);
  }

  /** The current level's. */
  get owners(): Uint16Array {
    return this.view<Uint16Array>(Uint16Array, this.kernels.ownersAt());
  }

  /** Frees what the work allocates. */
  *scoped<T>(work: Task<T>): Task<T> {
    const top = this.kernels.stackTop();
    const result = yield* work;
    this.kernels.freeFrom(top);
    return result;
  }

  /** A pass over the current level's items, or so many, on any threads. */
  overItems(name: PassName, count = this.kernels.itemCount()): Task<void> {
    return this.share(name, Math.ceil(count / this.chunkItems), CHUNKS_A_PAUSE);
  }

  /** A pass over the current level's items, in order on the calling thread. */
  overItemsInOrder(name: PassName, count = this.kernels.itemCount()): Task<void> {
    return this.inOrder(name, Math.ceil(count / this.chunkItems), CHUNKS_A_PAUSE);
  }

  *inOrder(name: PassName, tasks: number, tasksAPause: number): Task<void> {
    const kernel = this.kernels[name];
    for (let task = 0; task < tasks; task++) {
      kernel(task, 0, 0);
      if ((task + 1) % tasksAPause === 0) yield;
    }
    yield;
  }

  /** If it does not run to its end, helpers may still be writing, and the workspace must not be used again. */
  *share(name: PassName, tasks: number, tasksAPause: number): Task<void> {
    const { helpers, ledger } = this;
    const start = performance.now();
    if (!helpers || helpers.threads === 1 || tasks < 2 || ledger.areResting(start))
      return yield* this.inOrder(name, tasks, tasksAPause);
    const kernels = this.kernels as QueueKernels;
    const kernel = kernels[name];
    this.putOnShift(helpers);
    kernels.publishPass(this.kernelNames.indexOf(name), tasks);
    let done = 0;
    for (let slot = kernels.claimTask(); slot !== 0; slot = kernels.claimTask()) {
      kernel(slot - 1, slot, 0);
      kernels.finishTask(slot);
      if (++done % tasksAPause === 0) yield;
    }
    const waitStart = performance.now();
    for (; !kernels.awaitPass(this.maySleep); yield) {
      if (helpers.threads > 1 && performance.now() - waitStart < STALL_MS) continue;
      const error = new HelperStalled('it left a task unfinished');
      helpers.giveUp(error);
      throw error;
    }
    const end = performance.now();
    ledger.record(((waitStart - start) * (tasks - done)) / (done || 1) - (end - waitStart), end);
    yield;
  }

  /** Another call may have taken the helpers since the last pass. */
  private putOnShift(helpers: Helpers): void {
    if (this.isOnShift) return;
    helpers.dismiss();
    const shift = { number: this.shift, workspace: KEPT_WORKSPACES, setUp: this.setUp, inputs: [], output: undefined };
    helpers.beginShift(shift, () => {
      this.shift = (this.kernels as QueueKernels).endShift();
      this.isOnShift = false;
    });
    this.setUp = undefined;
    this.isOnShift = true;
  }

  dismissHelpers(): void {
    if (this.isOnShift) this.helpers?.dismiss();
  }
}
