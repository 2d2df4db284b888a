import type { CheckedItems } from '../core/backend.js';
import type { Workspace } from './workspace.js';

/** Where a backend gets its workspaces. */
export interface Lender {
  borrow(items: CheckedItems): Workspace;
  giveBack(workspace: Workspace): void;
}

/** A helper thread took a task and never finished it. It may yet wake and write, so its workspace is lost. */
export class HelperStalled extends Error {}

type Step<T> = (workspace: Workspace) => T;

/** One call's workspace. If that is lost, it borrows another and repeats the steps that had filled the first. */
export class Lease {
  workspace: Workspace;
  private readonly steps: Step<unknown>[] = [];
  private isOver = false;

  constructor(
    private readonly lender: Lender,
    private readonly items: CheckedItems,
  ) {
    this.workspace = lender.borrow(items);
  }

  /** For work that later work does not depend on. */
  ask<T>(step: Step<T>): T {
    try {
      return step(this.workspace);
    } catch (error) {
      if (!(error instanceof HelperStalled)) throw error;
      this.workspace = this.lender.borrow(this.items);
      for (const earlier of this.steps) earlier(this.workspace);
      return step(this.workspace);
    }
  }

  /** @param builtOn how many of the earlier steps this one depends on; the rest are forgotten */
  build<T>(step: Step<T>, builtOn = this.steps.length): T {
    this.steps.length = builtOn;
    const result = this.ask(step);
    this.steps.push(step);
    return result;
  }

  end(): void {
    if (!this.isOver) this.lender.giveBack(this.workspace);
    this.isOver = true;
  }
}
