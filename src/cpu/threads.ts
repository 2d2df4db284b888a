// A CPU backend whose helper threads share the making of keys, the costliest stage. See wasm/threads.ts.
import sharedKernelsBase64 from '../../wasm/threads.ts?wasm-shared';
import type { Backend, CheckedItems, LoadedItems } from '../core/backend.js';
import { messageOf } from '../core/errors.js';
import { createCpuBackend, singleThread } from './backend.js';
import type { KeyPositions } from './hilbert.js';
import { compileKernels, type Kernels } from './kernels.js';
import { stagePoints } from './quantise.js';
import { Workspace } from './workspace.js';

/** Starts a thread that calls the function in `source` with `data`. It must not keep the process alive. */
export type StartThread = (source: string, data: object, onFailure: (error: unknown) => void) => { terminate(): void };

interface RingKernels extends Kernels {
  nextSlot(): number;
  publishSlot(length: number, dimensions: number, keys: number): void;
  drainSlots(): number;
}

/** Text rather than a file, so that no bundler has to know of it. */
const HELPER_SOURCE =
  '({ module, memory }) => new WebAssembly.Instance(module, { env: { memory }, outline: { takeOutline() {} } }).exports.serve()';

/** With fewer points, waking a helper costs more than it saves. */
const THREADED_ITEMS = 50_000;
/** A slot takes well under a millisecond. */
const STALL_MS = 2000;
const MAX_PAGES = 65536;

class HelperStalled extends Error {}

/** Spins, since a browser's main thread may not block, and the wait is short. */
function untilNonZero(poll: () => number): number {
  let deadline: number | undefined;
  for (;;) {
    const isLate = deadline !== undefined && performance.now() > deadline;
    const value = poll();
    if (value !== 0) return value;
    if (isLate) throw new HelperStalled(`no answer in ${STALL_MS} ms`);
    deadline ??= performance.now() + STALL_MS;
  }
}

const keyPositionsTogether: KeyPositions = (workspace, positions, dimensions) => {
  const { nextSlot, publishSlot, drainSlots } = workspace.kernels as RingKernels;
  workspace.forEachChunk(positions.length / dimensions, (first, length) => {
    stagePoints(workspace, positions, dimensions, first, length, untilNonZero(nextSlot));
    publishSlot(length, dimensions, workspace.keys + first * 8);
  });
  return untilNonZero(drainSlots) > 0;
};

export class ThreadedBackend implements Backend {
  readonly name = 'cpu';
  /** Why the helpers were given up, if they were. */
  problem: string | undefined;
  /** Holding the workspace that was last used keeps the garbage collector from taking a large one between calls. */
  kept: Workspace | undefined;
  private readonly alone = createCpuBackend({ ...singleThread, borrow: () => (this.kept = singleThread.borrow()) });
  private readonly helpers: ReturnType<StartThread>[] = [];
  private together: Backend | undefined;
  private isBusy = false;

  /** @param threads the caller's included; helpers start with the first call that is large enough */
  constructor(
    public threads: number,
    private readonly startThread: StartThread,
  ) {}

  load(items: CheckedItems): LoadedItems {
    const canShare = this.threads > 1 && !this.isBusy && items.positions && items.count >= THREADED_ITEMS;
    const together = canShare && (this.together ?? this.startHelpers());
    if (!together) return this.alone.load(items) as LoadedItems;
    let loaded = together.load(items) as LoadedItems;
    return {
      survey: loaded.survey,
      arrange: (...how) => {
        try {
          return loaded.arrange(...how);
        } catch (error) {
          if (!(error instanceof HelperStalled)) throw error;
          // The helper may yet wake and write, so its memory is abandoned.
          this.giveUp(error);
          loaded = this.alone.load(items) as LoadedItems;
          return loaded.arrange(...how);
        }
      },
      sample: (chosen) => loaded.sample(chosen),
      release: () => loaded.release(),
    };
  }

  /** Later calls run on the caller's thread alone. */
  stopHelpers(): void {
    this.threads = 1;
    this.together = this.kept = undefined;
    for (const helper of this.helpers.splice(0)) helper.terminate();
  }

  private giveUp(error: unknown): void {
    if (this.threads > 1) this.problem = `a helper thread failed (${messageOf(error)}), so one thread is in use`;
    this.stopHelpers();
  }

  private startHelpers(): Backend | undefined {
    try {
      const module = compileKernels(sharedKernelsBase64);
      const memory = new WebAssembly.Memory({ initial: 1, maximum: MAX_PAGES, shared: true });
      const workspace = new Workspace(module, memory);
      while (this.helpers.length < this.threads - 1) {
        this.helpers.push(this.startThread(HELPER_SOURCE, { module, memory }, (error) => this.giveUp(error)));
      }
      this.together = createCpuBackend({
        borrow: () => {
          this.isBusy = true;
          return workspace;
        },
        giveBack: () => {
          this.isBusy = false;
        },
        keyPositions: keyPositionsTogether,
      });
    } catch (error) {
      this.giveUp(error);
    }
    return this.together;
  }
}
