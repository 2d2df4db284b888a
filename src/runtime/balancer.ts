import type { LocalBackend } from '../backend/backend.js';
import { checkItems, isResident } from '../core/check-items.js';
import { CurvecutError, expected, throwIfAborted } from '../core/errors.js';
import { checkOptionKeys, type OptionKeys } from '../core/option-keys.js';
import { pausing, runAsync, type Task, wait } from '../core/task.js';
import type { BalanceOptions, Items, Parts, Plan, PositionedItems, Positions, Result } from '../core/types.js';
import type { CheckedItems } from '../core/view.js';
import type { StartThread } from '../cpu/helpers.js';
import { OwnersTarget } from '../cpu/owners-target.js';
import { ThreadedBackend } from '../cpu/threads.js';
import { ghostsTask } from '../ghosts/ghosts-task.js';
import { checkGhostQuery, GHOST_KEYS } from '../ghosts/query.js';
import type { GhostOptions, Ghosts, Ownership } from '../ghosts/types.js';
import { type AdapterDescription, checkDevice, openDevice } from '../gpu/device.js';
import type {
  ResidentItems,
  ResidentRebalanceOptions,
  ResidentRebalanceResult,
  ResidentResult,
} from '../gpu/resident/types.js';
import { BALANCE_KEYS, MISPLACED_KEYS } from '../partition/options.js';
import type { RebalanceOptions, RebalanceResult } from '../partition/rebalance-types.js';
import { checkItemsTask } from '../space/sphere.js';
import { balanceTask } from '../spatial/balance-task.js';
import { rebalanceTask } from '../spatial/rebalance-task.js';
import { REBALANCE_KEYS } from '../spatial/rebalancing/options.js';
import { checkLocate } from './calls.js';
import { type Attempt, type BackendChoice, type CallTraits, Dispatcher } from './dispatcher.js';
import { GpuSlot } from './gpu-slot.js';
import { runResident } from './resident.js';
import {
  checkResidentGhostQuery,
  type ResidentGhostOptions,
  type ResidentOwnership,
  type ResidentPositions,
} from './resident-ghosts.js';
import { Turns } from './turns.js';

/** The options of `createBalancer`. */
export interface BalancerOptions {
  /**
   * 'auto' (the default) takes a hardware GPU where it proves faster than the CPU, and for items in GPUBuffers.
   * 'gpu' takes any adapter, or fails.
   */
  backend?: BackendChoice;
  /** A device to use in place of opening one. It is never destroyed. */
  device?: GPUDevice;
  /** CPU threads, the caller's included. Default 4; never more than there are cores. */
  threads?: number;
}

/** What a balancer was asked for, and what it found. */
export interface BalancerInfo {
  backend: BackendChoice;
  /** The adapter that was found, even one that `auto` turns down. */
  adapter: AdapterDescription | null;
  /** Why no GPU is in use, or null if one is. */
  reason: string | null;
  threads: number;
}

/** The option that stops a call, which then rejects with the code 'ABORTED'. */
export interface Abortable {
  signal?: AbortSignal;
}

/** Calls may overlap. Leave a call's input arrays unchanged until it settles. */
export interface Balancer {
  readonly info: BalancerInfo;
  /** Needs the `device` of the buffers. The owners are queued to land in `items.owners` before any later submission. */
  balance(items: ResidentItems, options: BalanceOptions & Abortable): Promise<ResidentResult>;
  /** As the function `balance`, with the same result. */
  balance(items: Items, options: BalanceOptions & Abortable): Promise<Result>;
  /** For items in GPU buffers. It needs a previous plan, and takes no sets, pins or margin. */
  rebalance(items: ResidentItems, options: ResidentRebalanceOptions & Abortable): Promise<ResidentRebalanceResult>;
  /** As the function `rebalance`, with the same result. */
  rebalance(items: Items, options: RebalanceOptions & Abortable): Promise<RebalanceResult>;
  /** As the function `locate`, with the same result. */
  locate(plan: Plan, places: Positions | BigUint64Array, options?: Abortable): Promise<Int32Array>;
  /** Needs the `device` of the buffers. The lists come in arrays, as they do for items in arrays. */
  findGhosts(
    items: ResidentPositions,
    ownership: ResidentOwnership,
    options: ResidentGhostOptions & Abortable,
  ): Promise<Ghosts>;
  /** As the function `findGhosts`, with the same result. */
  findGhosts(items: PositionedItems, ownership: Ownership, options: GhostOptions & Abortable): Promise<Ghosts>;
  /** Frees the device and the threads, and rejects pending calls. It may be called twice. */
  destroy(): void;
}

/** What differs between Node and a browser. */
export interface Platform {
  findGpu(): Promise<GPU | undefined>;
  /** 1 where threads cannot share memory. */
  usableCores(): number;
  startThread: StartThread;
}

/** The caller's thread copies ordinary arrays in, and cannot feed more helpers than this leaves. */
const DEFAULT_THREADS = 4;

/** Threads are not garbage collected, so those of a balancer that is dropped without `destroy` are stopped here. */
const abandoned = new FinalizationRegistry((cpu: ThreadedBackend) => cpu.destroy());

const BALANCER_KEYS: OptionKeys<BalancerOptions> = { backend: true, device: true, threads: true };

const SIGNAL_KEY: OptionKeys<Abortable> = { signal: true };

/** A balancer's field for `dispatcherOf`, which is no part of its public face. */
const DISPATCHER = Symbol('dispatcher');

export function dispatcherOf(balancer: Balancer | undefined): Dispatcher {
  const dispatcher = (balancer as { [DISPATCHER]?: Dispatcher })?.[DISPATCHER];
  if (dispatcher) return dispatcher;
  throw expected('INVALID_OPTION', 'balancer', 'a result of createBalancer', balancer);
}

/** Runs `attempt` on the backend that the balancer picks, and under `auto` again on the CPU if the GPU fails. */
export function runOn<T>(
  balancer: Balancer,
  items: CheckedItems,
  signal: AbortSignal | undefined,
  attempt: Attempt<T>,
  traits?: CallTraits,
): Promise<T> {
  return dispatcherOf(balancer).run(items, signal, attempt, traits);
}

/** The options' values are not checked yet. */
export function traitsOf(call: string, options: Partial<BalanceOptions & RebalanceOptions>): CallTraits {
  const plan = options.previous?.plan;
  const parts = options.parts ?? plan?.parts ?? (options.previous as { parts?: Parts } | undefined)?.parts;
  const kind = `${call} ${String(options.strategy)} ${plan?.tree !== undefined} ${options.order === true}`;
  return { kind, parts: typeof parts === 'number' ? parts : (parts?.length ?? 1), hasMargin: Boolean(options.margin) };
}

function checkOptions(options: BalancerOptions): BalancerOptions & { backend: BackendChoice } {
  checkOptionKeys(options, BALANCER_KEYS);
  const { backend = 'auto', device, threads } = options;
  if (!['auto', 'gpu', 'cpu'].includes(backend))
    throw expected('INVALID_OPTION', 'backend', 'auto, gpu or cpu', backend);
  if (device !== undefined) checkDevice(device);
  if (threads !== undefined && !(Number.isInteger(threads) && threads >= 1)) {
    throw expected('INVALID_OPTION', 'threads', 'a whole number from 1 up', threads);
  }
  return { backend, device, threads };
}

export async function createBalancerOn(platform: Platform, options: BalancerOptions = {}): Promise<Balancer> {
  const { backend: choice, device, threads = DEFAULT_THREADS } = checkOptions(options);
  const openOwn = async () => openDevice(platform.findGpu(), { allowSoftware: choice === 'gpu' });
  const gpu = choice === 'cpu' ? undefined : new GpuSlot(device ?? openOwn);
  if (!(await gpu?.open()) && choice === 'gpu') throw new CurvecutError('GPU_UNAVAILABLE', String(gpu?.problem));
  const cpu = new ThreadedBackend(Math.min(threads, platform.usableCores()), platform.startThread);
  const dispatcher = new Dispatcher(choice, cpu, gpu);
  const cpuTurns = new Turns();
  abandoned.register(dispatcher, cpu);

  const takesBuffers = (items: Items | ResidentItems): items is ResidentItems =>
    dispatcher.givenDevice !== undefined && isResident(items);

  const runTask = <T>(
    backend: LocalBackend,
    start: (on: LocalBackend) => Task<T>,
    signal: AbortSignal | undefined,
  ): Promise<T> => {
    const work = (): Promise<T> => {
      throwIfAborted(signal);
      return runAsync(start(backend === cpu ? cpu.until(signal) : backend), signal);
    };
    // Interleaved on one thread, calls would end no sooner, and each would need its own working memory.
    return backend === cpu ? cpuTurns.take(work) : work();
  };

  const attemptOf =
    <R extends Result>(taskOn: (backend: LocalBackend) => Task<R>): Attempt<R> =>
    async (backend, signal, reason) => {
      const result = await runTask(backend, taskOn, signal);
      const { problem } = cpu.helpers;
      return { ...result, backendReason: backend === cpu && problem ? `${reason}; ${problem}` : reason };
    };

  // Each call copies its options, since it may wait its turn while the caller changes the object for the next one.
  const balancer = {
    [DISPATCHER]: dispatcher,
    get info(): BalancerInfo {
      return {
        backend: choice,
        adapter: gpu?.adapter ?? null,
        reason: dispatcher.whyNoGpu(),
        threads: cpu.helpers.threads,
      };
    },
    async balance(given: Items | ResidentItems, options: BalanceOptions & Abortable): Promise<Result | ResidentResult> {
      checkOptionKeys(options, { ...BALANCE_KEYS, ...SIGNAL_KEY }, MISPLACED_KEYS);
      if (takesBuffers(given))
        return runResident(dispatcher, given, options, (backend, call) =>
          balanceTask(backend, call.items, call.options),
        );
      const { signal, ...own } = options;
      const target = new OwnersTarget(own.owners);
      const items = target.attachTo(checkItems(given));
      const attempt = attemptOf((backend) => balanceTask(backend, items, own));
      return target.deliver(await dispatcher.run(items, signal, attempt, traitsOf('balance', own)));
    },
    async rebalance(
      given: Items | ResidentItems,
      options: RebalanceOptions & ResidentRebalanceOptions & Abortable,
    ): Promise<RebalanceResult | ResidentRebalanceResult> {
      const movesKey = takesBuffers(given) && ({ moves: true } as const);
      checkOptionKeys(options, { ...REBALANCE_KEYS, ...SIGNAL_KEY, ...movesKey }, MISPLACED_KEYS);
      if (takesBuffers(given))
        return runResident(dispatcher, given, options, (backend, call) =>
          rebalanceTask(backend, call.items, call.options),
        );
      const { signal, ...own } = options;
      const target = new OwnersTarget(own.owners);
      const checked = pausing(signal)(checkItemsTask(own.previous?.plan, given));
      // With no wait, the call takes its turn before any that is made after it.
      const items = target.attachTo(checked instanceof Promise ? await checked : checked);
      const attempt = attemptOf((backend) => rebalanceTask(backend, items, own));
      return target.deliver(await dispatcher.run(items, signal, attempt, traitsOf('rebalance', own)));
    },
    async locate(plan: Plan, places: Positions | BigUint64Array, options: Abortable = {}) {
      checkOptionKeys(options, SIGNAL_KEY);
      const { signal } = options;
      const [items, table] = await runAsync(checkLocate(plan, places), signal);
      const attempt: Attempt<Int32Array> = (backend, own) =>
        runTask(backend, (on) => wait(on.locate(items, table)), own);
      const traits = { kind: 'locate', parts: 1 };
      return dispatcher.run(items, signal, attempt, traits);
    },
    async findGhosts(
      items: PositionedItems & ResidentPositions,
      ownership: Ownership & ResidentOwnership,
      options: GhostOptions & Abortable,
    ) {
      checkOptionKeys(options, { ...GHOST_KEYS, ...SIGNAL_KEY }, MISPLACED_KEYS);
      const own = { ...options };
      if (takesBuffers(items as Items)) {
        const query = await runAsync(checkResidentGhostQuery(device as GPUDevice, items, ownership, own), own.signal);
        return dispatcher.runOnGpu(query.items, own.signal, ({ backend, signal }) =>
          runAsync(ghostsTask(backend.openGhosts, query), signal),
        );
      }
      const query = await runAsync(checkGhostQuery(items, ownership, own), own.signal);
      const attempt: Attempt<Ghosts> = (backend, signal) =>
        runTask(backend, (on) => ghostsTask(on.openGhosts, query), signal);
      const traits = { kind: `findGhosts ${typeof own.radius}`, parts: query.plan.parts.length };
      return dispatcher.run(query.items, own.signal, attempt, traits);
    },
    destroy() {
      dispatcher.destroy();
      cpu.destroy();
    },
  };
  return balancer as Balancer;
}
