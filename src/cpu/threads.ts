// A CPU backend that gives large calls to a workspace with helper threads.

import { messageOf } from '../core/errors.js';
import type { HostItems } from '../core/view.js';
import { CpuBackend } from './backend.js';
import { KEPT_WORKSPACES } from './pool.js';
import { HELPER_SOURCE, MAX_THREADS, SharedWorkspace } from './shared-workspace.js';
import type { Workspace } from './workspace.js';

/** Starts a thread that calls the function in `source` with `data`. It must not keep the process alive. */
export type StartThread = (source: string, data: object, onFailure: (error: unknown) => void) => { terminate(): void };

/** With fewer items, waking a helper costs more than it saves. */
const THREADED_ITEMS = 50_000;

export class ThreadedBackend extends CpuBackend {
  /** The caller's included. */
  threads: number;
  /** Why the helpers were given up, if they were. */
  problem: string | undefined;
  /** Holding the workspaces that were last used keeps the garbage collector from taking large ones between calls. */
  private kept: Workspace[] = [];
  private readonly helpers: ReturnType<StartThread>[] = [];
  private shared: SharedWorkspace | undefined;
  private isSharedLent = false;

  /** Helpers start with the first call that is large enough. */
  constructor(
    threads: number,
    private readonly startThread: StartThread,
  ) {
    super();
    this.threads = Math.min(threads, MAX_THREADS);
  }

  /** Later calls run on the caller's thread alone. */
  stopHelpers(): void {
    this.threads = 1;
    this.shared = undefined;
    this.kept = [];
    for (const helper of this.helpers.splice(0)) helper.terminate();
  }

  protected override borrow(items: HostItems): Workspace {
    return this.borrowShared(items) ?? this.keep(super.borrow(items));
  }

  protected override giveBack(workspace: Workspace): void {
    if (workspace instanceof SharedWorkspace) this.isSharedLent = false;
    else super.giveBack(workspace);
  }

  private keep(workspace: Workspace): Workspace {
    if (!this.kept.includes(workspace)) this.kept = [workspace, ...this.kept].slice(0, KEPT_WORKSPACES);
    return workspace;
  }

  private borrowShared({ count }: HostItems): Workspace | undefined {
    if (this.threads === 1 || this.isSharedLent || count < THREADED_ITEMS) return undefined;
    if (!this.shared) this.startHelpers();
    this.isSharedLent = this.shared !== undefined;
    return this.shared;
  }

  private giveUp(error: unknown): void {
    if (this.threads > 1) this.problem = `a helper thread failed (${messageOf(error)}), so one thread is in use`;
    this.stopHelpers();
  }

  private startHelpers(): void {
    const giveUp = (error: unknown): void => this.giveUp(error);
    try {
      const shared = new SharedWorkspace(this.threads, giveUp);
      for (let thread = 1; thread < this.threads; thread++) {
        this.helpers.push(this.startThread(HELPER_SOURCE, { ...shared.helperData, thread }, giveUp));
      }
      this.shared = shared;
    } catch (error) {
      giveUp(error);
    }
  }
}
