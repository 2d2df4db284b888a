// `options.owners`. A call finds its owners in an array of our own, and they are copied to the caller's only once
// nothing can reject the call. So a failure changes nothing there, and the array may be that of `previous.owners`.

import type { Partition } from '../core/types.js';
import type { HostItems } from '../core/view.js';
import { allocateColumn, isShared, type Workspace } from './workspace.js';

/** Items that bring the target of their call to the CPU backend. */
export type TargetedItems = HostItems & { ownersTarget?: OwnersTarget };

/** The memory that the last call staged its owners in. Fresh memory would cost a page fault for each 1,024 items. */
let spare: WeakRef<ArrayBufferLike> | undefined;

export class OwnersTarget {
  private staged: { owners: Int32Array; workspace: Workspace } | undefined;

  /** @param given the option, which the task checks; undefined if the call is to return an array of its own */
  constructor(private readonly given: Int32Array | undefined) {}

  attachTo(items: HostItems): TargetedItems {
    return this.given === undefined ? items : { ...items, ownersTarget: this };
  }

  /** An array for the first owners that the call assigns, which are nearly always its last. Later ones get undefined. */
  stage(workspace: Workspace): Int32Array | undefined {
    if (this.staged) return undefined;
    const { count } = workspace;
    const isForHelpers = isShared(this.given) && isShared(workspace.i32);
    const kept = spare?.deref();
    const whole = kept && new Int32Array(kept);
    const fits = whole && whole.length >= count && isShared(whole) === isForHelpers;
    this.staged = { owners: fits ? whole.subarray(0, count) : allocateColumn(count, isForHelpers), workspace };
    spare = undefined;
    return this.staged.owners;
  }

  /** For a call that has succeeded. */
  deliver<Result extends Partition>(result: Result): Result {
    const { given, staged } = this;
    if (given === undefined) return result;
    if (staged?.owners !== result.owners) given.set(result.owners);
    else {
      staged.workspace.copyColumn(staged.owners, given);
      spare = new WeakRef(staged.owners.buffer);
    }
    return { ...result, owners: given };
  }
}
