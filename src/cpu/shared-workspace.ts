// A workspace in shared memory, whose passes helper threads take part in. See wasm/threads.ts.
import sharedKernelsBase64 from '../../wasm/threads.ts?wasm-shared';
import { compileKernels, type Kernels, type TaskName } from './kernels.js';
import { HelperLedger } from './ledger.js';
import { type Pass, Workspace } from './workspace.js';

interface QueueKernels extends Kernels {
  publishTask(kernel: number, chunk: number, slot: number): void;
  countUnclaimed(): number;
  claimTask(): number;
  chunkIn(slot: number): number;
  finishTask(slot: number): void;
  busyFlagOf(slot: number): number;
}

/** A helper thread's whole life. It is text rather than a file, so that no bundler has to know of it. */
export const HELPER_SOURCE = `({ module, memory, thread }) => {
  const { exports } = new WebAssembly.Instance(module, { env: { memory } });
  const kernels = Object.values(exports);
  for (;;) {
    const slot = exports.awaitTask();
    kernels[exports.kernelIn(slot)](exports.chunkIn(slot), slot, thread);
    exports.finishTask(slot);
  }
}`;

const MAX_PAGES = 65536;
/** So many tasks are kept waiting for each helper, to last while the caller does one itself. */
const BACKLOG_A_HELPER = 3;
const SLOTS_A_THREAD = 8;
/** The queue in wasm/threads.ts holds the slots of so many. */
export const MAX_THREADS = 32;
/** The caller keeps some tasks however quick the helpers are, to learn how long the pass would take it alone. */
const TIMED_EVERY = 32;
const FIRST_TIMED = 4;
/** A task takes about this long. A helper that takes longer has probably lost its core. */
const SPIN_MS = 0.1;
const STALL_MS = 2000;

/** A helper took a task and never finished it. It may yet wake and write, so its workspace is lost, and the call with it. */
export class HelperStalled extends Error {}

/** A browser's main thread may not. */
function mayBlock(flags: Int32Array): boolean {
  try {
    Atomics.wait(flags, 0, 1, 0);
    return true;
  } catch {
    return false;
  }
}

export class SharedWorkspace extends Workspace {
  declare readonly kernels: QueueKernels;
  /** What a helper needs, apart from its number. */
  readonly helperData: { module: WebAssembly.Module; memory: WebAssembly.Memory };
  /** The last is the one most lately used, and so the likeliest to be in cache. */
  private readonly freeSlots: number[];
  private readonly backlog: number;
  private readonly kernelNames: string[];
  private readonly mayBlock: boolean;
  private readonly ledger = new HelperLedger();
  private isLost = false;

  constructor(
    threads: number,
    private readonly onStall: (error: HelperStalled) => void,
  ) {
    const module = compileKernels(sharedKernelsBase64);
    const memory = new WebAssembly.Memory({ initial: 1, maximum: MAX_PAGES, shared: true });
    const slots = SLOTS_A_THREAD * threads;
    super(module, memory, threads, slots);
    this.helperData = { module, memory };
    this.freeSlots = Array.from({ length: slots }, (_, index) => this.kernels.slotAt(slots - 1 - index));
    this.backlog = BACKLOG_A_HELPER * (threads - 1);
    this.kernelNames = Object.keys(this.kernels);
    this.mayBlock = mayBlock(this.i32);
  }

  override share(name: TaskName, pass: Pass = {}): void {
    if (pass.alone || this.ledger.areResting(performance.now())) super.share(name, pass);
    else this.shareWithHelpers(name, pass);
  }

  private shareWithHelpers(name: TaskName, pass: Pass): void {
    const { kernels, freeSlots, ledger } = this;
    const task = kernels[name];
    const kernel = this.kernelNames.indexOf(name);
    const tasks = this.countTasks(pass);
    /** Tasks whose slots are in use, oldest first. */
    const open: { chunk: number; slot: number }[] = [];
    let takingMs = 0;
    const closeOldest = (): void => {
      const { chunk, slot } = open[0];
      this.workUntilDone(slot, task);
      open.shift();
      freeSlots.push(slot);
      if (!pass.take) return;
      const start = performance.now();
      pass.take(chunk, slot);
      takingMs += performance.now() - start;
    };

    const passStart = performance.now();
    let quickestMs = Infinity;
    try {
      for (let chunk = 0; chunk < tasks; chunk++) {
        while (open.length > 0 && (freeSlots.length === 0 || !this.isBusy(open[0].slot))) closeOldest();
        const slot = freeSlots[freeSlots.length - 1];
        const isForHelpers = chunk % TIMED_EVERY !== FIRST_TIMED && kernels.countUnclaimed() < this.backlog;
        const start = performance.now();
        pass.feed?.(chunk, slot);
        if (isForHelpers) {
          kernels.publishTask(kernel, chunk, slot);
        } else {
          task(chunk, slot, 0);
          if (chunk + 1 < tasks) quickestMs = Math.min(quickestMs, performance.now() - start);
        }
        if (isForHelpers || pass.take) open.push({ chunk, slot: freeSlots.pop() as number });
      }
    } finally {
      // Even after an error, no helper may be left writing.
      while (open.length > 0 && !this.isLost) closeOldest();
    }
    // Only chunks of items are alike enough for one to stand for all.
    const now = performance.now();
    if (pass.tasks === undefined) ledger.record(tasks * quickestMs + takingMs - (now - passStart), now);
  }

  private isBusy(slot: number): boolean {
    return Atomics.load(this.i32, this.kernels.busyFlagOf(slot) / 4) !== 0;
  }

  private workUntilDone(slot: number, task: Kernels[TaskName]): void {
    const { kernels } = this;
    while (this.isBusy(slot)) {
      const claimed = kernels.claimTask();
      if (claimed === 0) break;
      task(kernels.chunkIn(claimed), claimed, 0);
      kernels.finishTask(claimed);
    }
    if (this.isBusy(slot)) this.waitUntilDone(slot);
  }

  /** Sleeping frees this core for a helper that another process has pushed off its own. */
  private waitUntilDone(slot: number): void {
    const start = performance.now();
    for (let waited = 0; this.isBusy(slot); ) {
      if (waited > STALL_MS) {
        const error = new HelperStalled(`no answer in ${STALL_MS} ms`);
        this.isLost = true;
        this.onStall(error);
        throw error;
      }
      if (waited > SPIN_MS && this.mayBlock) Atomics.wait(this.i32, this.kernels.busyFlagOf(slot) / 4, 1, STALL_MS);
      waited = performance.now() - start;
    }
  }
}
