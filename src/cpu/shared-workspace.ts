// A workspace in shared memory, whose passes helper threads take part in. See wasm/threads.ts.
import sharedKernelsText from '../../wasm/threads.ts?wasm-shared';
import type { Helpers, Shift } from './helpers.js';
import { compileKernels, type Kernels, type TaskName } from './kernels.js';
import { HelperLedger } from './ledger.js';
import { isShared, type Pass, Workspace } from './workspace.js';

interface QueueKernels extends Kernels {
  publishTask(kernel: number, chunk: number, slot: number): void;
  touchSlot(slot: number, bytesAnItem: number): void;
  countUnclaimed(): number;
  claimTask(shift: number): number;
  endShift(): number;
  barWriting(): void;
  passOn: Kernels[TaskName];
  chunkIn(slot: number): number;
  finishTask(slot: number): void;
  busyFlagOf(slot: number): number;
}

const MAX_PAGES = 65536;
/** The busy flag of a task that the caller sleeps on. */
const AWAITED = 2;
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
export function mayBlock(flags: Int32Array): boolean {
  try {
    Atomics.wait(flags, 0, 1, 0);
    return true;
  } catch {
    return false;
  }
}

let sharedModule: WebAssembly.Module | undefined;

export class SharedWorkspace extends Workspace {
  declare readonly kernels: QueueKernels;
  private setUp: Shift['setUp'];
  /** All but the stage, which stays in the caller's cache. The first is the least likely to be in a helper's. */
  private readonly freeSlots: number[];
  private readonly backlog: number;
  private readonly kernelNames: string[];
  private readonly mayBlock: boolean;
  private readonly ledger = new HelperLedger();
  private shift = 0;
  /** Whether the helpers are on a shift here that has no arrays, which serves for any pass without them. */
  private isOnPlainShift = false;
  private isLost = false;

  /** @param index among the workspaces that have these helpers */
  constructor(
    private readonly helpers: Helpers,
    private readonly index: number,
  ) {
    const { threads } = helpers;
    sharedModule ??= compileKernels(sharedKernelsText);
    const memory = new WebAssembly.Memory({ initial: 1, maximum: MAX_PAGES, shared: true });
    const slots = SLOTS_A_THREAD * threads;
    super(sharedModule, memory, threads, slots);
    this.setUp = { module: sharedModule, memory };
    this.freeSlots = Array.from({ length: slots - 1 }, (_, slot) => this.kernels.slotAt(slot + 1));
    this.backlog = BACKLOG_A_HELPER * (threads - 1);
    this.kernelNames = Object.keys(this.kernels);
    this.mayBlock = mayBlock(this.i32);
  }

  protected override runTasks(name: TaskName, pass: Pass, first: number, until: number): number {
    if (pass.alone || !this.hasHelpers()) return super.runTasks(name, pass, first, until);
    return this.shareWithHelpers(name, pass, first, until);
  }

  override copyColumn(from: Int32Array, to: Int32Array): void {
    if (!(this.hasHelpers() && isShared(from) && isShared(to) && this.copyWithHelpers(from, to))) to.set(from);
  }

  /** False if a helper stalled, which is then barred from writing. */
  private copyWithHelpers(values: Int32Array, output: Int32Array): boolean {
    const tasks = Math.ceil(values.length / this.chunkItems);
    try {
      this.shareWithHelpers('passOn', { inputs: [{ values, perItem: 1, type: 'i32', at: 0 }], output, tasks });
    } catch (error) {
      if (!(error instanceof HelperStalled)) throw error;
    }
    this.helpers.dismiss();
    return !this.isLost;
  }

  private hasHelpers(): boolean {
    return this.helpers.threads > 1 && !this.ledger.areResting(performance.now());
  }

  private putHelpersOn(inputs: Shift['inputs'], output: Shift['output']): void {
    const isPlain = inputs.length === 0 && !output;
    if (isPlain && this.isOnPlainShift) return;
    this.helpers.dismiss();
    this.helpers.beginShift(
      { number: this.shift, workspace: this.index, setUp: this.setUp, inputs, output },
      this.endShift,
    );
    this.setUp = undefined;
    this.isOnPlainShift = isPlain;
  }

  private readonly endShift = (): void => {
    this.shift = this.kernels.endShift();
    this.isOnPlainShift = false;
  };

  /** Whichever thread runs a task copies its arrays that are in shared memory. Only the caller can reach the others. */
  private shareWithHelpers(name: TaskName | 'passOn', pass: Pass, first = 0, until = Infinity): number {
    const { kernels, freeSlots, ledger } = this;
    const { inputs = [], output, take } = pass;
    const sharedInputs = inputs.filter(({ values }) => isShared(values));
    const ownInputs = inputs.filter(({ values }) => !isShared(values));
    const [sharedOutput, ownOutput] = isShared(output) ? [output, undefined] : [undefined, output];
    this.putHelpersOn(sharedInputs, sharedOutput);

    const task = kernels[name];
    const run = (chunk: number, slot: number): void => {
      for (const input of sharedInputs) this.copyIn(input, chunk, slot);
      task(chunk, slot, 0);
      if (sharedOutput) this.copyOut(sharedOutput, chunk, slot);
    };
    const kernel = this.kernelNames.indexOf(name);
    const tasks = this.countTasks(pass);
    /** Tasks whose slots are in use, oldest first. */
    const open: { chunk: number; slot: number }[] = [];
    let takingMs = 0;
    const closeOldest = (): void => {
      const { chunk, slot } = open[0];
      this.workUntilDone(slot, run);
      open.shift();
      freeSlots.push(slot);
      if (!take && !ownOutput) return;
      const start = performance.now();
      if (ownOutput) this.copyOut(ownOutput, chunk, slot);
      take?.(chunk, slot);
      takingMs += performance.now() - start;
    };

    const passStart = performance.now();
    let quickestMs = Infinity;
    let chunk = first;
    try {
      for (; chunk < tasks && (chunk === first || performance.now() < until); chunk++) {
        while (open.length > 0 && (freeSlots.length === 0 || !this.isBusy(open[0].slot))) closeOldest();
        const isForHelpers = (chunk - first) % TIMED_EVERY !== FIRST_TIMED && kernels.countUnclaimed() < this.backlog;
        const staysOpen = isForHelpers || take || ownOutput;
        const slot = staysOpen ? freeSlots[0] : this.stage;
        const start = performance.now();
        for (const input of ownInputs) {
          if (isForHelpers && !input.stays) kernels.touchSlot(slot, input.perItem * this[input.type].BYTES_PER_ELEMENT);
          this.copyIn(input, chunk, slot);
        }
        if (isForHelpers) {
          kernels.publishTask(kernel, chunk, slot);
        } else {
          run(chunk, slot);
          if (chunk + 1 < tasks) quickestMs = Math.min(quickestMs, performance.now() - start);
        }
        if (staysOpen) open.push({ chunk, slot: freeSlots.shift() as number });
      }
    } finally {
      // Even after an error, no helper may be left writing.
      while (open.length > 0 && !this.isLost) closeOldest();
    }
    // Only chunks of items are alike enough for one to stand for all.
    const now = performance.now();
    if (pass.tasks === undefined) ledger.record((chunk - first) * quickestMs + takingMs - (now - passStart), now);
    return chunk;
  }

  private isBusy(slot: number): boolean {
    return Atomics.load(this.i32, this.kernels.busyFlagOf(slot) / 4) !== 0;
  }

  private workUntilDone(slot: number, run: (chunk: number, slot: number) => void): void {
    const { kernels } = this;
    while (this.isBusy(slot)) {
      const claimed = kernels.claimTask(this.shift);
      if (claimed === 0) break;
      run(kernels.chunkIn(claimed), claimed);
      kernels.finishTask(claimed);
    }
    if (this.isBusy(slot)) this.waitUntilDone(slot);
  }

  /** Sleeping frees this core for a helper that another process has pushed off its own. */
  private waitUntilDone(slot: number): void {
    const flag = this.kernels.busyFlagOf(slot) / 4;
    const start = performance.now();
    for (let waited = 0; this.isBusy(slot); waited = performance.now() - start) {
      if (waited > STALL_MS) {
        const error = new HelperStalled(`no answer in ${STALL_MS} ms`);
        this.isLost = true;
        this.kernels.barWriting();
        this.helpers.giveUp(error);
        throw error;
      }
      if (waited > SPIN_MS && this.mayBlock) {
        Atomics.compareExchange(this.i32, flag, 1, AWAITED);
        Atomics.wait(this.i32, flag, AWAITED, STALL_MS);
      }
    }
  }
}
