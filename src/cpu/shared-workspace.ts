// A workspace in shared memory, whose passes helper threads take part in. See wasm/threads.ts.
import sharedKernelsText from '../../wasm/threads.ts?wasm-shared';
import type { Helpers, Shift } from './helpers.js';
import { compileKernels, type Kernels, type TaskName } from './kernels.js';
import { HelperLedger } from './ledger.js';
import { isShared, type Pass, type PassInput, Workspace } from './workspace.js';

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

/** A pass that is being shared with the helpers. */
interface RunningPass extends Pick<Pass, 'take'> {
  task: Kernels[TaskName];
  /** Its index among the module's exports. */
  kernel: number;
  tasks: number;
  sharedInputs: PassInput[];
  ownInputs: PassInput[];
  sharedOutput: Int32Array | undefined;
  ownOutput: Int32Array | undefined;
  /** Tasks whose slots are in use, oldest first. */
  open: { chunk: number; slot: number }[];
  /** What the caller took over the tasks' results, and over its quickest task. */
  takingMs: number;
  quickestMs: number;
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
    const { inputs = [], output, take } = pass;
    const running: RunningPass = {
      task: this.kernels[name],
      kernel: this.kernelNames.indexOf(name),
      tasks: this.countTasks(pass),
      sharedInputs: inputs.filter(({ values }) => isShared(values)),
      ownInputs: inputs.filter(({ values }) => !isShared(values)),
      sharedOutput: isShared(output) ? output : undefined,
      ownOutput: isShared(output) ? undefined : output,
      take,
      open: [],
      takingMs: 0,
      quickestMs: Infinity,
    };
    this.putHelpersOn(running.sharedInputs, running.sharedOutput);
    const start = performance.now();
    let next: number;
    try {
      next = this.beginTasks(running, first, until);
    } finally {
      // Even after an error, no helper may be left writing.
      while (running.open.length > 0 && !this.isLost) this.closeOldest(running);
    }
    // Only chunks of items are alike enough for one to stand for all.
    const now = performance.now();
    const aloneMs = (next - first) * running.quickestMs + running.takingMs;
    if (pass.tasks === undefined) this.ledger.record(aloneMs - (now - start), now);
    return next;
  }

  // These run for every task. The engine compiles them on the cores that the helpers need, so they are kept small and plain.

  /** Begins tasks from `first` on until a time, and gives the next. */
  private beginTasks(pass: RunningPass, first: number, until: number): number {
    const { kernels, freeSlots } = this;
    const { open, ownInputs } = pass;
    let chunk = first;
    for (; chunk < pass.tasks; chunk++) {
      while (open.length > 0 && (freeSlots.length === 0 || !this.isBusy(open[0].slot))) this.closeOldest(pass);
      const start = performance.now();
      if (start >= until && chunk > first) break;
      const isForHelpers = (chunk - first) % TIMED_EVERY !== FIRST_TIMED && kernels.countUnclaimed() < this.backlog;
      const staysOpen = isForHelpers || pass.take || pass.ownOutput;
      const slot = staysOpen ? freeSlots[0] : this.stage;
      for (let at = 0; at < ownInputs.length; at++) {
        const input = ownInputs[at];
        if (isForHelpers && !input.stays) kernels.touchSlot(slot, input.perItem * this[input.type].BYTES_PER_ELEMENT);
        this.copyIn(input, chunk, slot);
      }
      if (isForHelpers) {
        kernels.publishTask(pass.kernel, chunk, slot);
      } else {
        this.runTask(pass, chunk, slot);
        if (chunk + 1 < pass.tasks) pass.quickestMs = Math.min(pass.quickestMs, performance.now() - start);
      }
      if (staysOpen) open.push({ chunk, slot: freeSlots.shift() as number });
    }
    return chunk;
  }

  private runTask({ task, sharedInputs, sharedOutput }: RunningPass, chunk: number, slot: number): void {
    for (let at = 0; at < sharedInputs.length; at++) this.copyIn(sharedInputs[at], chunk, slot);
    task(chunk, slot, 0);
    if (sharedOutput) this.copyOut(sharedOutput, chunk, slot);
  }

  private closeOldest(pass: RunningPass): void {
    const { open, ownOutput, take } = pass;
    const { chunk, slot } = open[0];
    this.workUntilDone(pass, slot);
    open.shift();
    this.freeSlots.push(slot);
    if (!take && !ownOutput) return;
    const start = performance.now();
    if (ownOutput) this.copyOut(ownOutput, chunk, slot);
    take?.(chunk, slot);
    pass.takingMs += performance.now() - start;
  }

  private isBusy(slot: number): boolean {
    return Atomics.load(this.i32, this.kernels.busyFlagOf(slot) / 4) !== 0;
  }

  private workUntilDone(pass: RunningPass, slot: number): void {
    const { kernels } = this;
    while (this.isBusy(slot)) {
      const claimed = kernels.claimTask(this.shift);
      if (claimed === 0) break;
      this.runTask(pass, kernels.chunkIn(claimed), claimed);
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
