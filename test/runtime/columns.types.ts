// The type checker holds this file: each marked line must fail to compile, and the others must compile.
import type { Backend } from '../../src/backend/backend.js';
import { type Task, wait } from '../../src/core/task.js';
import { type CheckedItems, type DeviceItems, type ItemView, isOnDevice } from '../../src/core/view.js';
import { createCpuBackend } from '../../src/cpu/backend.js';
import type { OwnerChange } from '../../src/partition/moves.js';
import { balanceTask } from '../../src/spatial/balance-task.js';

export function* readsWhatMayBeOnAGpu(view: ItemView, items: CheckedItems, change: OwnerChange): Task<unknown[]> {
  const owners = yield* wait(view.assign(Float64Array.of(0), Int32Array.of(0)));
  const order = yield* wait(view.order());
  return [
    // @ts-expect-error: the owners may be on a GPU.
    owners[0],
    // @ts-expect-error: so they have no length.
    owners.length,
    // @ts-expect-error: the order may be too.
    order[0],
    // @ts-expect-error: and the positions.
    items.positions?.[0],
    // @ts-expect-error: and the loads.
    items.loads?.[0],
    // @ts-expect-error: and the previous owners.
    change.before[0],
    isOnDevice(items) ? undefined : items.loads?.[0],
  ];
}

export function* readsWhatIsOnAGpu(backend: Backend, items: DeviceItems): Task<unknown[]> {
  const { owners, partLoads } = yield* balanceTask(backend, items, { parts: 2 });
  return [
    // @ts-expect-error: the result's columns are where the items are.
    owners[0],
    // @ts-expect-error: the CPU cannot reach these items.
    createCpuBackend().load(items),
    partLoads[0],
  ];
}
