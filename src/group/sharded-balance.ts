// Balancing items that are spread over a group.
//
// 1. Each rank checks its own shard and options, and one step compares them.
// 2. Each runs the ordinary task over a backend that stands for all shards. It gives every rank the same answers, so all
//    ask the same questions and reach the same cuts.
// 3. If a rank has to change its backend, as when its GPU fails, all start the task again.

import type { Backend } from '../backend/backend.js';
import { CurvecutError } from '../core/errors.js';
import { checkOptionKeys } from '../core/option-keys.js';
import { runAsync, type Task } from '../core/task.js';
import type { BalanceOptions, Items, PlanPart, Result } from '../core/types.js';
import type { CheckedItems, HostItems } from '../core/view.js';
import { createCpuBackend } from '../cpu/backend.js';
import { OwnersTarget } from '../cpu/owners-target.js';
import { MISPLACED_KEYS } from '../partition/options.js';
import type { RebalanceOptions, RebalanceResult } from '../partition/rebalance-types.js';
import { type Abortable, type Balancer, runOn } from '../runtime/balancer.js';
import { checkItemsFor } from '../space/sphere.js';
import { balanceTask, checkBalanceOptions } from '../spatial/balance-task.js';
import { rebalanceTask } from '../spatial/rebalance-task.js';
import { checkRebalanceOptions, REBALANCE_KEYS } from '../spatial/rebalancing/options.js';
import { describePlacement, partRanksOf, placeParts } from './exchange/placement.js';
import { describePlan, fingerprint } from './messaging/fingerprint.js';
import { type Group, Member } from './messaging/group.js';
import { agreeAndGather, type RankSettings, Restart, type Session } from './messaging/session.js';
import { shardedBackend } from './view/sharded-backend.js';

export interface ShardOptions extends Abortable {
  /** Keys and sorts this rank's shard; by default one CPU thread does. Ranks may differ. */
  balancer?: Balancer;
}

type TaskOn<R> = (local: Backend) => Task<R>;

/** The options that are left for the task, which refuses those that only the other call takes. */
function withoutShardOptions<Options extends ShardOptions>(options: Options): Options {
  checkOptionKeys(options, { ...REBALANCE_KEYS, balancer: true, signal: true }, MISPLACED_KEYS);
  const { balancer: _balancer, signal: _signal, ...rest } = options;
  return rest as Options;
}

/** An empty shard has no say in the loads, not even by the type of its array. */
function checkShard(items: Items, plan?: unknown): HostItems {
  const checked = checkItemsFor(plan, items);
  return checked.count > 0 ? checked : { ...checked, loads: undefined };
}

/** An empty shard must ask the questions that the others' second loads call for. */
function withAgreedSecondLoads(items: HostItems, agreed: RankSettings): HostItems {
  if (items.count > 0) return items;
  const kind = agreed.secondLoads ?? agreed['secondLoads of empty shards'];
  return { ...items, secondLoads: kind === 'loads' ? new Float64Array() : kind === 'count' ? kind : undefined };
}

function describeItems(items: CheckedItems): RankSettings {
  const bounds = items.positions && items.bounds;
  const secondLoads = typeof items.secondLoads === 'object' ? 'loads' : (items.secondLoads ?? 'none');
  return {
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

async function runOnBalancer<R extends Result>(
  session: Session,
  taskOn: TaskOn<R>,
  items: CheckedItems,
  balancer: Balancer,
): Promise<R> {
  // The call of a broken group has been rejected, and lets go of the GPU at its next step.
  if (holdingGpu.get(balancer)?.channel.isBroken === false) {
    throw new CurvecutError('INVALID_OPTION', 'the balancer is in another sharded call: give each rank its own');
  }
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
    if (balancer?.info?.reason === null) holdingGpu.set(balancer, session);
    const result = await runOn(balancer, items, undefined, (...choice) => (attempt = attemptOn(...choice)));
    if (result === undefined) throw session.shared;
    return result;
  } finally {
    // A balancer that is destroyed rejects at once, while the attempt may still be in a step.
    await attempt?.catch(() => {});
    if (holdingGpu.get(balancer) === session) holdingGpu.delete(balancer);
  }
}

/** Checks that the ranks agree on their items, parts and settings, and then runs the task on all shards as one. */
async function runSharded<R extends Result>(
  session: Session,
  { balancer }: ShardOptions,
  items: HostItems,
  parts: PlanPart[],
  settings: RankSettings,
  task: (backend: Backend, shard: HostItems, agreed: RankSettings) => Task<R>,
): Promise<R> {
  const all = { ...describeItems(items), parts: `${parts.length} parts ${fingerprint(parts)}`, ...settings };
  const { agreed, gathered: counts } = await agreeAndGather(session, all, [items.count]);
  const shard = withAgreedSecondLoads(items, agreed);
  const taskOn = (local: Backend): Task<R> => task(shardedBackend(session, local, counts), shard, agreed);
  const result = await (balancer === undefined
    ? runInStep(session, taskOn, createCpuBackend())
    : runOnBalancer(session, taskOn, shard, balancer));
  if (agreed.sphere) result.plan.sphere = true;
  return result;
}

/**
 * `balance` for items that are spread over a group, as if the shards were joined in rank order.
 * `owners` and `order` are those of this rank's items; the rest of the result is the same on every rank.
 */
export async function shardedBalance(
  group: Group,
  items: Items,
  options: BalanceOptions & ShardOptions,
): Promise<Result> {
  const target = new OwnersTarget(options?.owners);
  const outcome = await Member.of(group).session('shardedBalance', options?.signal, async (session) => {
    const checked = target.attachTo(checkShard(items));
    const own = withoutShardOptions(options);
    const { parts, strategy, ties, tolerance, secondTolerance } = checkBalanceOptions(own);
    const sphere = checked.positions && checked.sphere ? 'sphere' : undefined;
    const settings = { sphere, strategy, ties, tolerance: String(tolerance), secondTolerance: String(secondTolerance) };
    return runSharded(session, options, checked, parts, settings, (backend, shard) => balanceTask(backend, shard, own));
  });
  return target.deliver(outcome);
}

/**
 * `rebalance` likewise. `previous.owners` and the lists in `moves` are those of this rank's items.
 * A part that survives stays on its rank.
 */
export async function shardedRebalance(
  group: Group,
  items: Items,
  options: RebalanceOptions & ShardOptions,
): Promise<RebalanceResult> {
  const target = new OwnersTarget(options?.owners);
  const outcome = await Member.of(group).session('shardedRebalance', options?.signal, async (session) => {
    const checked = target.attachTo(checkShard(items, options?.previous?.plan));
    const own = withoutShardOptions(options);
    const { plan, previousOwners, parts, tolerance, restoreTo, secondTolerance, maxMoved, ties } =
      checkRebalanceOptions(checked, own);
    const placed = placeParts(group, options.previous.plan.parts, parts, options.parts === group.size);
    const settings = {
      'previous.plan': describePlan(plan),
      'previous.owners': checked.count === 0 ? undefined : previousOwners ? 'owners' : 'none',
      "the parts' ranks": describePlacement(partRanksOf(group, { parts: placed })),
      tolerance: String(tolerance),
      target: String(restoreTo),
      secondTolerance: String(secondTolerance),
      maxMoved: String(maxMoved),
      ties,
    };
    const result = await runSharded(session, options, checked, parts, settings, (backend, shard, agreed) => {
      // The task asks other questions without owners than with, and an empty shard must ask what the rest do.
      const owners = agreed['previous.owners'] === 'owners' ? (own.previous.owners ?? new Int32Array()) : undefined;
      return rebalanceTask(backend, shard, { ...own, previous: { plan: own.previous.plan, owners } });
    });
    return placed === parts ? result : { ...result, parts: placed, plan: { ...result.plan, parts: placed } };
  });
  return target.deliver(outcome);
}
