// Balancing items that are spread over a group.
//
// 1. Each rank checks its own shard and options, and one step compares them.
// 2. Each runs the ordinary task over a backend that stands for all shards. It gives every rank the same answers, so all
//    ask the same questions and reach the same cuts.
// 3. If a rank has to change its backend, as when its GPU fails, all start the task again.
// 4. Once all ranks have succeeded, each writes to the caller's buffers or array of owners.

import type { Backend } from '../backend/backend.js';
import { isResident } from '../core/check-items.js';
import { DeviceColumn, type Owners } from '../core/columns.js';
import { CurvecutError } from '../core/errors.js';
import { checkOptionKeys } from '../core/option-keys.js';
import { pausing, runAsync, type Task } from '../core/task.js';
import type { BalanceOptions, Items, PlanPart, Result } from '../core/types.js';
import { type CheckedItems, type HostItems, isOnDevice } from '../core/view.js';
import { CpuBackend } from '../cpu/backend.js';
import { OwnersTarget } from '../cpu/owners-target.js';
import type {
  ResidentItems,
  ResidentRebalanceOptions,
  ResidentRebalanceResult,
  ResidentResult,
} from '../gpu/resident/types.js';
import { MISPLACED_KEYS } from '../partition/options.js';
import type { RebalanceOptions, RebalanceResult } from '../partition/rebalance-types.js';
import { type Abortable, type Balancer, dispatcherOf, runOn } from '../runtime/balancer.js';
import { checkResidentCall, type ResidentCall } from '../runtime/resident.js';
import { checkItemsTask } from '../space/sphere.js';
import { balanceTask, checkBalanceOptions } from '../spatial/balance-task.js';
import { type DeviceRebalanceResult, rebalanceTask } from '../spatial/rebalance-task.js';
import { checkRebalanceOptions, REBALANCE_KEYS } from '../spatial/rebalancing/options.js';
import { deviceOf, type Hold, type OnDevice, type Staged, writeOnSuccess } from './exchange/device-call.js';
import { describePlacement, partRanksOf, placeParts } from './exchange/placement.js';
import { describePlan, describePlanes, longFingerprint } from './messaging/fingerprint.js';
import { type Group, Member } from './messaging/group.js';
import { agreeAndGather, type RankSettings, Restart, type Session } from './messaging/session.js';
import { shardedBackend } from './view/sharded-backend.js';

/** What `shardedBalance` and `shardedRebalance` take beside the options of `balance` and `rebalance`. */
export interface ShardOptions extends Abortable {
  /** Keys and sorts this rank's shard; by default one CPU thread does. Ranks may differ. */
  balancer?: Balancer;
}

type TaskOn<R> = (local: Backend) => Task<R>;

/** A rank's checked items, the options that are left for the task, and the way to run a task on them. */
interface Shard extends Pick<ResidentCall, 'options'> {
  items: CheckedItems;
  run<R extends Result>(taskOn: TaskOn<R>): Promise<Staged<R>>;
}

/** An empty shard has no say in the columns, and must ask the questions that the others' call for. */
function withAgreedColumns(items: CheckedItems, agreed: RankSettings): CheckedItems {
  if (items.count > 0) return items;
  const kind = agreed.secondLoads ?? agreed['secondLoads of empty shards'];
  const none = isOnDevice(items) ? new DeviceColumn(undefined) : new Float64Array();
  const secondLoads = kind === 'loads' ? none : kind === 'count' ? kind : undefined;
  const [sets, pins] = [agreed.sets, agreed.pins].map((words) => (words === 'some' ? [] : undefined));
  if (isOnDevice(items) && (sets || pins)) {
    throw new CurvecutError(
      'INVALID_ITEMS',
      `${sets ? 'sets' : 'pins'} need items in arrays on every rank, not in GPUBuffers`,
    );
  }
  return { ...items, loads: undefined, secondLoads, sets, pins } as CheckedItems;
}

const noOwners = (items: CheckedItems): Owners => (isOnDevice(items) ? new DeviceColumn(undefined) : new Int32Array());

function describeItems(items: CheckedItems): RankSettings {
  const bounds = items.positions && items.bounds;
  const secondLoads = typeof items.secondLoads === 'object' ? 'loads' : (items.secondLoads ?? 'none');
  const [sets, pins] = [(items as HostItems).sets, (items as HostItems).pins].map((column) =>
    items.count === 0 ? undefined : column === undefined ? 'none' : 'some',
  );
  return {
    sphere: items.positions && items.sphere ? 'sphere' : undefined,
    sets,
    pins,
    'the items': items.positions ? `positions in ${items.dimensions} dimensions` : 'keys',
    bounds: bounds ? JSON.stringify(bounds) : 'none',
    periodic: (items.positions && items.periodic?.map((interval) => interval !== null).join()) ?? 'none',
    // Loads that are left out on one rank alone are a slip, not a wish that they be 1.
    loads: items.count === 0 ? undefined : items.loads ? 'loads' : 'none',
    secondLoads: items.count === 0 ? undefined : secondLoads,
    // These decide only if no rank has an item.
    'secondLoads of empty shards': items.count === 0 && secondLoads !== 'none' ? 'count' : undefined,
  };
}

/** Runs the task to the end on all ranks, again from the start whenever one of them has to change its backend. */
async function runInStep<R>(session: Session, taskOn: TaskOn<R>, local: Backend, signal?: AbortSignal): Promise<R> {
  for (;;) {
    try {
      const result = await runAsync(taskOn(local), signal);
      await session.checkpoint('the owners');
      return result;
    } catch (error) {
      if (!(error instanceof Restart)) throw error;
    }
  }
}

/** A GPU serves one call at a time, so two sharded calls that shared one could each wait for the other for ever. */
const holdingGpu = new WeakMap<Balancer, Session>();

async function withSoleUse<R>(
  session: Session,
  balancer: Balancer,
  mayUseGpu: boolean,
  work: () => Promise<R>,
): Promise<R> {
  // The call of a broken group has been rejected, and lets go of the GPU at its next step.
  if (holdingGpu.get(balancer)?.channel.isBroken === false) {
    throw new CurvecutError('INVALID_OPTION', 'the balancer is in another sharded call: give each rank its own');
  }
  try {
    if (mayUseGpu) holdingGpu.set(balancer, session);
    return await work();
  } finally {
    if (holdingGpu.get(balancer) === session) holdingGpu.delete(balancer);
  }
}

async function runOnBalancer<R extends Result>(
  session: Session,
  taskOn: TaskOn<R>,
  items: CheckedItems,
  balancer: Balancer,
): Promise<R> {
  let attempt: Promise<R | undefined> | undefined;
  const attemptOn = async (local: Backend, signal: AbortSignal | undefined, backendReason: string) => {
    try {
      if (attempt) await session.restart();
      return { ...(await runInStep(session, taskOn, local, signal)), backendReason };
    } catch (error) {
      // The balancer must not take another rank's GPU failure for its own.
      if (error === session.shared) return undefined;
      throw error;
    }
  };
  try {
    const result = await runOn(balancer, items, undefined, (...choice) => (attempt = attemptOn(...choice)));
    if (result === undefined) throw session.shared;
    return result;
  } finally {
    // A balancer that is destroyed rejects at once, while the attempt may still be in a step.
    await attempt?.catch(() => {});
  }
}

async function shardInArrays(
  session: Session,
  given: Items,
  options: Shard['options'],
  balancer?: Balancer,
): Promise<Shard> {
  const target = new OwnersTarget(options.owners);
  const items = target.attachTo(await runAsync(checkItemsTask(options.previous?.plan, given)));
  return {
    items,
    options,
    async run(taskOn) {
      const result = await (balancer === undefined
        ? runInStep(session, taskOn, new CpuBackend(pausing()))
        : withSoleUse(session, balancer, balancer?.info?.reason === null, () =>
            runOnBalancer(session, taskOn, items, balancer),
          ));
      return { result, write: async () => void Object.assign(result, target.deliver(result)) };
    },
  };
}

function shardInBuffers(session: Session, call: ResidentCall, balancer: Balancer, hold: Hold): Shard {
  return {
    ...call,
    run: <R>(taskOn: TaskOn<R>) =>
      withSoleUse(session, balancer, true, async () => {
        const { backend, reason } = hold(await dispatcherOf(balancer).leaseGpu());
        const outcome = { ...(await runInStep(session, taskOn, backend)), backendReason: reason };
        return call.stage<R>(backend, outcome as unknown as DeviceRebalanceResult);
      }),
  };
}

/** Steps 1 and 4 around the body. The task refuses the options that only the other call takes. */
function callOnShard<R>(
  group: Group,
  name: 'shardedBalance' | 'shardedRebalance',
  items: Items | ResidentItems,
  options: ShardOptions,
  body: (session: Session, shard: Shard) => Promise<Staged<R>>,
): Promise<R> {
  const member = Member.of(group);
  return writeOnSuccess<Session, R>(
    member.channel,
    (stage, commit) => member.session(name, options?.signal, stage, commit),
    async (session, hold) => {
      const movesKey = name === 'shardedRebalance' && isResident(items) && ({ moves: true } as const);
      checkOptionKeys(options, { ...REBALANCE_KEYS, balancer: true, signal: true, ...movesKey }, MISPLACED_KEYS);
      const { balancer, signal: _signal, ...own } = options;
      if (!isResident(items))
        return body(session, await shardInArrays(session, items as Items, own as Shard['options'], balancer));
      const call = checkResidentCall(deviceOf(balancer), items as ResidentItems, own);
      return body(session, shardInBuffers(session, call, balancer as Balancer, hold));
    },
  );
}

/**
 * Checks that the ranks agree on their items, parts and settings, and then runs the task on all shards as one.
 * @param task it is given items in either place as HostItems, and only hands them and their columns on
 */
async function runSharded<R extends Result>(
  session: Session,
  { items, run }: Shard,
  parts: PlanPart[],
  settings: RankSettings,
  task: (backend: Backend, shard: HostItems, agreed: RankSettings) => Task<R>,
): Promise<Staged<R>> {
  const all = {
    ...describeItems(items),
    parts: `${parts.length} parts ${await runAsync(longFingerprint(parts))}`,
    ...settings,
  };
  const { agreed, gathered: counts } = await agreeAndGather(session, all, [items.count]);
  const shard = { ...withAgreedColumns(items, agreed), ...(agreed.sphere && { sphere: true }) } as HostItems;
  return run((local) => task(shardedBackend(session, local, counts), shard, agreed));
}

/** For a shard in GPU buffers. Its owners are queued to land in `items.owners` before any later submission. */
export function shardedBalance(
  group: Group,
  items: ResidentItems,
  options: BalanceOptions & OnDevice & Abortable,
): Promise<ResidentResult>;
/**
 * `balance` for items that are spread over a group, as if the shards were joined in rank order.
 * `owners` and `order` are those of this rank's items; the rest of the result is the same on every rank.
 */
export function shardedBalance(group: Group, items: Items, options: BalanceOptions & ShardOptions): Promise<Result>;
export async function shardedBalance(
  group: Group,
  items: Items | ResidentItems,
  options: BalanceOptions & ShardOptions,
): Promise<ResidentResult> {
  return callOnShard(group, 'shardedBalance', items, options, async (session, checked) => {
    const own = checked.options;
    const { parts, strategy, ties, planes, tolerance, secondTolerance } = await runAsync(checkBalanceOptions(own));
    const settings = {
      strategy,
      ties,
      planes: describePlanes(planes),
      tolerance: String(tolerance),
      secondTolerance: String(secondTolerance),
    };
    return runSharded(session, checked, parts, settings, (backend, shard) => balanceTask(backend, shard, own));
  });
}

/** For a shard in GPU buffers. The `count` and `pairs` of its moves are those of this rank's items. */
export function shardedRebalance(
  group: Group,
  items: ResidentItems,
  options: ResidentRebalanceOptions & OnDevice & Abortable,
): Promise<ResidentRebalanceResult>;
/**
 * `rebalance` likewise. `previous.owners` and the lists in `moves` are those of this rank's items.
 * A part that survives stays on its rank.
 */
export function shardedRebalance(
  group: Group,
  items: Items,
  options: RebalanceOptions & ShardOptions,
): Promise<RebalanceResult>;
export async function shardedRebalance(
  group: Group,
  items: Items | ResidentItems,
  options: ShardOptions,
): Promise<RebalanceResult | ResidentRebalanceResult> {
  return callOnShard(group, 'shardedRebalance', items, options, async (session, checked) => {
    const own = checked.options;
    const request = await runAsync(checkRebalanceOptions(checked.items, own));
    const { plan, previousParts, previousOwners, parts, tolerance, restoreTo, secondTolerance, maxMoved, ties } =
      request;
    // The caller's own list, which may say where its parts are held.
    const listed = own.previous.plan?.parts ?? own.previous.parts;
    const placed = await runAsync(
      placeParts(group, Array.isArray(listed) ? listed : previousParts, request, own.parts === group.size),
    );
    const settings = {
      'previous.plan': plan
        ? await runAsync(describePlan(plan))
        : `none, and the parts ${await runAsync(longFingerprint(previousParts))}`,
      strategy: request.fresh ?? "the plan's",
      margin: String(request.margin),
      'previous.owners': checked.items.count === 0 ? undefined : previousOwners ? 'owners' : 'none',
      "the parts' ranks": describePlacement(partRanksOf(group, { parts: placed })),
      tolerance: String(tolerance),
      target: String(restoreTo),
      secondTolerance: String(secondTolerance),
      maxMoved: String(maxMoved),
      ties,
      planes: describePlanes(own.planes),
    };
    const staged = await runSharded(session, checked, parts, settings, (backend, shard, agreed) => {
      // The task asks other questions without owners than with, and an empty shard must ask what the rest do.
      const owners = agreed['previous.owners'] === 'owners' ? (own.previous.owners ?? noOwners(shard)) : undefined;
      return rebalanceTask(backend, shard, { ...own, previous: { ...own.previous, owners } });
    });
    const { result } = staged;
    if (placed !== parts) Object.assign(result, { parts: placed, plan: { ...result.plan, parts: placed } });
    return staged;
  });
}
