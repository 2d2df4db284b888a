// `balance` and `rebalance` for items in the caller's GPUBuffers.
//
// Needs: the buffers are on the balancer's device, and keep their values until the call settles.
// Leaves: if the call resolves, its owners, order and moves are queued to land in the caller's buffers. If it rejects,
// nothing has been written to those. The new owners may therefore replace the previous ones in the same column.
//
//   1. Check the caller's descriptors, before the call waits for its turn on the GPU.
//   2. Run the task that arrays run. The columns that it makes stay on the device, in the backend's own buffers.
//   3. Read back the order, if it is wanted as an array too.
//   4. Commit, after which an abort or `destroy` no longer rejects the call, and copy the columns in one submission.

import type { DeviceColumn } from '../core/columns.js';
import { expected } from '../core/errors.js';
import { checkWhole, isRecord, refuseSlips } from '../core/fields.js';
import { checkLimit, MAX_ITEMS } from '../core/limits.js';
import { checkOptionKeys, type OptionKeys } from '../core/option-keys.js';
import { runAsync } from '../core/task.js';
import type { BalanceOptions } from '../core/types.js';
import type { DeviceItems } from '../core/view.js';
import { ColumnChecker, checkTarget } from '../gpu/resident/check-columns.js';
import { type ColumnCopy, readColumn, writeOutputs } from '../gpu/resident/outputs.js';
import type {
  MoveTargets,
  ResidentItems,
  ResidentRebalanceOptions,
  ResidentRebalanceResult,
  ResidentResult,
} from '../gpu/resident/types.js';
import { balanceTask } from '../spatial/balance-task.js';
import { rebalanceTask } from '../spatial/rebalance-task.js';
import type { Dispatcher, GpuTurn } from './dispatcher.js';

const MOVE_KEYS: OptionKeys<MoveTargets> = { item: true, from: true, to: true };

interface CheckedBuffers {
  items: DeviceItems;
  ownersTarget: DeviceColumn;
  orderTarget: GPUBufferBinding | undefined;
}

function checkBuffers({ limits }: GPUDevice, given: ResidentItems): CheckedBuffers {
  const count = checkWhole('INVALID_ITEMS', 'count', given.count, 0);
  checkLimit('items', count, MAX_ITEMS);
  const recordedOnly = ['partLoads', 'partStarts', 'status'];
  refuseSlips('INVALID_ITEMS', 'items', given, recordedOnly, 'to read the result, or to use prepareBalance');
  refuseSlips('INVALID_ITEMS', 'items', given, ['moves'], 'the options of rebalance');
  const checker = new ColumnChecker(limits, count);
  return {
    items: checker.items(given),
    ownersTarget: checker.words('owners', given.owners),
    orderTarget: checkTarget('order', given.order, count * 4),
  };
}

function checkMoveTargets(count: number, moves: MoveTargets = {}): (GPUBufferBinding | undefined)[] {
  const { item, from, to } = moves ?? {};
  if (!isRecord(moves) || 'buffer' in moves || 'mapAsync' in moves)
    throw expected('INVALID_OPTION', 'moves', '{ item, from, to }, each { buffer }', moves);
  checkOptionKeys(moves, MOVE_KEYS, {}, 'moves');
  return Object.entries({ item, from, to }).map(([name, target]) => checkTarget(`moves.${name}`, target, count * 4));
}

/** A target for the order asks the task for it. A value that is no boolean is left for the task to refuse. */
const orderOption = (order: boolean | undefined, { orderTarget }: CheckedBuffers): boolean | undefined =>
  orderTarget && (order === undefined || order === false) ? true : order;

/** Steps 3 and 4. It gives what is to be added to the result. */
async function deliver(
  { backend, reason, commit }: GpuTurn,
  { items, ownersTarget, orderTarget }: CheckedBuffers,
  { owners, order }: { owners: DeviceColumn; order?: DeviceColumn },
  wantsOrderArray: boolean | undefined,
  moveCopies: ColumnCopy[] = [],
): Promise<{ backendReason: string; order?: Uint32Array }> {
  const read = order && wantsOrderArray ? { order: await readColumn(backend.results, order, items.count) } : {};
  commit();
  await writeOutputs(backend.results, items, owners, ownersTarget, [[order, orderTarget, items.count], ...moveCopies]);
  return { ...read, backendReason: reason };
}

export function balanceResident(
  dispatcher: Dispatcher,
  device: GPUDevice,
  given: ResidentItems,
  { signal, ...options }: BalanceOptions & { signal?: AbortSignal },
): Promise<ResidentResult> {
  const buffers = checkBuffers(device, given);
  const taskOptions = { ...options, order: orderOption(options.order, buffers) };
  return dispatcher.runOnGpu(buffers.items, signal, async (turn) => {
    const task = balanceTask(turn.backend, buffers.items, taskOptions);
    const { owners, order, ...result } = await runAsync(task, turn.signal);
    return { ...result, ...(await deliver(turn, buffers, { owners, order }, options.order)) };
  });
}

export function rebalanceResident(
  dispatcher: Dispatcher,
  device: GPUDevice,
  given: ResidentItems,
  { signal, moves: moveTargets, previous, ...options }: ResidentRebalanceOptions & { signal?: AbortSignal },
): Promise<ResidentRebalanceResult> {
  const buffers = checkBuffers(device, given);
  const { items } = buffers;
  const targets = checkMoveTargets(items.count, moveTargets);
  const checker = new ColumnChecker(device.limits, items.count);
  const before = previous?.owners === undefined ? undefined : checker.words('previous.owners', previous.owners);
  const taskOptions = {
    ...options,
    previous: previous && { ...previous, owners: before },
    order: orderOption(options.order, buffers),
  };
  return dispatcher.runOnGpu(items, signal, async (turn) => {
    const task = rebalanceTask(turn.backend, items, taskOptions);
    const { owners, order, moves, ...result } = await runAsync(task, turn.signal);
    const { item, from, to, ...totals } = moves;
    const copies = [item, from, to].map((column, index): ColumnCopy => [column, targets[index], moves.count]);
    return { ...result, moves: totals, ...(await deliver(turn, buffers, { owners, order }, options.order, copies)) };
  });
}
