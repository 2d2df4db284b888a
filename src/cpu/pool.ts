// Workspaces for one thread, kept between calls.

import { runSync, type Task } from '../core/task.js';
import { compileKernels, kernelsText } from './kernels.js';
import { allocate, Workspace } from './workspace.js';

/** WebAssembly memory never shrinks, so a workspace larger than this is left to the garbage collector when idle. */
const KEPT_BYTES = 64 * 2 ** 20;
/** A call with two costs holds one workspace for each. */
export const KEPT_WORKSPACES = 2;

let plainModule: WebAssembly.Module | undefined;

function createWorkspace(): Workspace {
  plainModule ??= compileKernels(kernelsText);
  // V8 reserves 10 GiB of addresses for each memory, in place of bounds checks.
  const what = 'a WebAssembly memory; under `ulimit -v`, set NODE_OPTIONS=--disable-wasm-trap-handler';
  return new Workspace(
    plainModule,
    allocate(what, () => new WebAssembly.Memory({ initial: 1 })),
  );
}

const idle: { deref(): Workspace | undefined }[] = [];

/** An idle workspace if there is one, so that nested and interleaved calls each get their own. */
export function borrowWorkspace(): Workspace {
  return idle.pop()?.deref() ?? (idle.length > 0 ? borrowWorkspace() : createWorkspace());
}

export function returnWorkspace(workspace: Workspace): void {
  workspace.run = runSync;
  idle.push(workspace.f64.byteLength > KEPT_BYTES ? new WeakRef(workspace) : { deref: () => workspace });
  if (idle.length > KEPT_WORKSPACES) idle.shift();
}

export function withWorkspace<T>(use: (workspace: Workspace) => T): T {
  const workspace = borrowWorkspace();
  try {
    workspace.layOut(0, false);
    return use(workspace);
  } finally {
    returnWorkspace(workspace);
  }
}

/** `withWorkspace` for a task. */
export function* holdingWorkspace<T>(use: (workspace: Workspace) => Task<T>): Task<T> {
  const workspace = borrowWorkspace();
  try {
    workspace.layOut(0, false);
    return yield* use(workspace);
  } finally {
    returnWorkspace(workspace);
  }
}
