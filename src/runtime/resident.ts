// `balance` and `rebalance` for items in GPUBuffers. The tasks are those of any other call, and see only proxies.
import type { Backend, CheckedItems } from '../core/backend.js';
import { CurvecutError, throwIfAborted } from '../core/errors.js';
import { isRecord } from '../core/fields.js';
import type { RebalanceOptions } from '../core/rebalance-types.js';
import { runAsync, type Task } from '../core/task.js';
import type { BalanceOptions, Result } from '../core/types.js';
import type { GpuBackend, LoadOptions } from '../gpu/backend.js';
import { checkMoveTargets, checkPreviousColumn, checkResidentItems, type Outputs } from '../gpu/resident/check-call.js';
import type { MoveListing } from '../gpu/resident/list-moves.js';
import type { DevicePasses, OwnerChange } from '../gpu/resident/passes.js';
import { ResidentCall } from '../gpu/resident/resident-call.js';
import type {
  ResidentItems,
  ResidentRebalanceOptions,
  ResidentRebalanceResult,
  ResidentResult,
} from '../gpu/resident/types.js';
import type { ItemPasses } from '../partition/moves.js';
import { balanceTask } from '../spatial/balance-task.js';
import { rebalanceTask } from '../spatial/rebalance-task.js';

/** A call whose columns are checked, and that waits for its turn on the GPU. */
export interface ResidentJob<T> {
  items: CheckedItems;
  run(gpu: GpuBackend, signal: AbortSignal | undefined): Promise<T>;
}

/** The same backend, loading with these options. */
export const loadingWith = (gpu: GpuBackend, options: LoadOptions): Backend => ({
  name: gpu.name,
  load: (items) => gpu.load(items, options),
});

export const expectsFreshCurve = (options: BalanceOptions): boolean => options?.strategy !== 'boxes';

/** Beside places in arrays, a buffer for the owners would never be filled. */
export function refuseOwnersBuffer({ owners }: Partial<ResidentItems>): void {
  if (typeof owners?.buffer?.mapAsync !== 'function') return;
  throw new CurvecutError('INVALID_ITEMS', 'items.owners is a GPUBuffer, so the positions or keys must be in one too');
}

/** A target for the order asks the task for it. */
function askingForOrder<Options>(options: Options, { order }: Outputs): Options {
  return order && isRecord(options) ? { ...options, order: options.order || true } : options;
}

/** @param complete adds to the result, and may still read the caller's owners as they were */
async function finish<R extends Result, More>(
  call: ResidentCall,
  task: () => Task<R>,
  { order: wantsOrder }: { order?: boolean },
  signal: AbortSignal | undefined,
  complete: (result: R) => Promise<More>,
): Promise<Omit<R, 'owners' | 'order' | keyof More> & More & { order?: Uint32Array }> {
  try {
    const whole = await runAsync(task(), signal);
    const { owners, order, ...result } = whole;
    const more = { ...(await complete(whole)), ...(order && wantsOrder && { order: await call.readOrder(order) }) };
    throwIfAborted(signal);
    await call.publish(owners, order);
    return { ...result, ...more } as Awaited<ReturnType<typeof finish<R, More>>>;
  } finally {
    call.release();
  }
}

export function residentBalance(
  device: GPUDevice,
  given: ResidentItems,
  options: BalanceOptions,
): ResidentJob<ResidentResult> {
  const { items, outputs } = checkResidentItems(device, given);
  return {
    items,
    run(gpu, signal) {
      const call = new ResidentCall(gpu, items, outputs);
      const backend = loadingWith(gpu, { keep: call.keep, expectsFreshCurve: expectsFreshCurve(options) });
      const task = (): Task<Result> => balanceTask(backend, items, askingForOrder(options, outputs));
      return finish(call, task, options ?? {}, signal, async () => ({}));
    },
  };
}

/** The device's passes as the task asks for them. The moves are only noted here, and are listed after the task. */
class NotingPasses implements ItemPasses {
  listing: MoveListing | undefined;
  private readonly movedCounts = new Map<OwnerChange, number>();

  constructor(private readonly passes: DevicePasses) {}

  checkPrevious: ItemPasses['checkPrevious'] = (...args) => this.passes.checkPrevious(...args);
  countOutside: ItemPasses['countOutside'] = (...args) => this.passes.countOutside(...args);
  ownersOfMarked: ItemPasses['ownersOfMarked'] = (...args) => this.passes.ownersOfMarked(...args);

  async weighMoves(change: OwnerChange, loadScale: number | null): Promise<Float64Array> {
    const sums = await this.passes.weighMoves(change, loadScale);
    this.movedCounts.set(change, sums[2]);
    return sums;
  }

  async listMoves(change: OwnerChange, partCount: number): Promise<Awaited<ReturnType<ItemPasses['listMoves']>>> {
    const movedCount = this.movedCounts.get(change) ?? (await this.weighMoves(change, null))[2];
    this.listing = { change, partCount, movedCount };
    return { item: new Uint32Array(0), from: new Int32Array(0), to: new Int32Array(0), imports: [], exports: [] };
  }
}

export function residentRebalance(
  device: GPUDevice,
  given: ResidentItems,
  options: ResidentRebalanceOptions,
): ResidentJob<ResidentRebalanceResult> {
  const { items, outputs } = checkResidentItems(device, given);
  const targets = checkMoveTargets(items.count, options?.moves);
  const proxied = isRecord(options)
    ? { ...options, previous: checkPreviousColumn(device, items.count, options.previous) }
    : options;
  if (isRecord(proxied)) delete proxied.moves;
  return {
    items,
    run(gpu, signal) {
      const call = new ResidentCall(gpu, items, outputs);
      const passes = new NotingPasses(call.passes);
      const backend = loadingWith(gpu, { keep: call.keep });
      const task = () =>
        rebalanceTask(backend, items, askingForOrder(proxied as RebalanceOptions, outputs), undefined, passes);
      return finish(call, task, options ?? {}, signal, async ({ moves: { share, itemShare } }) => {
        const listing = passes.listing as MoveListing;
        return {
          moves: { count: listing.movedCount, share, itemShare, pairs: await call.listMoves(listing, targets) },
        };
      });
    },
  };
}
