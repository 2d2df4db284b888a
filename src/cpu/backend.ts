import type { ItemPasses, LoadHints, LocalBackend } from '../backend/backend.js';
import type { GhostInput, GhostKernels } from '../backend/ghost-kernels.js';
import { extentWithin, hostPasses, sampleArrays, surveyedPositions } from '../backend/host-passes.js';
import { findBadValue } from '../core/check-items.js';
import type { LoadSummary } from '../core/loads.js';
import { type Awaitable, type Run, runSync, type Task } from '../core/task.js';
import type { Box, Frame } from '../core/types.js';
import type { HostItems, LoadedItems, Survey } from '../core/view.js';
import type { OwnerTable } from '../space/plan.js';
import { arrangeKeys, arrangeOnCurve } from './arrange.js';
import { CpuBoxes, sortIntoClumps } from './boxes.js';
import { openGhostsOnCpu } from './ghosts.js';
import { roundLoads, takeLoads } from './loads.js';
import { locateOnCpu } from './locate.js';
import type { TargetedItems } from './owners-target.js';
import { findExtent } from './points.js';
import { borrowWorkspace, returnWorkspace } from './pool.js';
import { queryKernelsOf } from './query-kernels.js';
import { CpuView } from './view.js';
import type { Workspace } from './workspace.js';

/** With fewer items than this for each cut, a good part of them will be sorted. */
const ITEMS_A_CUT = 1000;

class CpuItems implements LoadedItems {
  survey!: Survey;
  /** The loads that the workspace holds: their totals, null if it holds none yet, and their scale. */
  private stored!: { totals: LoadSummary | null; scale: number | null };
  /** Whether the workspace holds the cells that the survey kept. */
  private hasCells = false;
  /** The frame of the cells that it holds for boxes, if any. Rebalancing opens boxes many times in one frame. */
  private boxFrame: Frame | undefined;
  /** Sorting the items for boxes writes over their loads. */
  private areLoadsSpent = false;
  private cutCount: number | undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly items: TargetedItems,
    readonly release: () => void,
  ) {}

  *takeIn({ curveFrame, sampleSize, cutCount }: LoadHints): Task<void> {
    const { workspace, items } = this;
    const { count } = items;
    workspace.layOut(count, items.loads !== undefined);
    this.cutCount = cutCount;
    let extent: Box | null | undefined = null;
    if (items.positions && count > 0) {
      // Items may lie outside their bounds, and their cells would then be of no use.
      this.hasCells = (curveFrame === 'fresh' || sampleSize !== undefined) && !items.bounds;
      extent = yield* findExtent(workspace, items.positions, items.dimensions, this.hasCells);
    }
    const { largestLoad, whole } = yield* takeLoads(workspace, items.loads);
    if (extent === undefined || !Number.isFinite(largestLoad)) throw findBadValue(items);
    this.stored = { totals: whole, scale: null };
    this.survey = { count, extent, sample: surveyedPositions(items), largestLoad, wholeTotal: whole?.total ?? null };
  }

  arrange(frame: Frame | null, loadScale: number | null): Awaitable<CpuView> {
    return this.workspace.run(this.putOnCurve(frame, loadScale));
  }

  *putOnCurve(frame: Frame | null, loadScale: number | null): Task<CpuView> {
    const { workspace, items } = this;
    const totals = yield* this.scaleLoads(loadScale);
    const { hasCells, cutCount = Infinity } = this;
    // After boxes, the curve is wanted only for the whole order.
    const hasFewCuts = !this.boxFrame && cutCount * ITEMS_A_CUT < items.count;
    [this.hasCells, this.boxFrame] = [false, undefined];
    if (items.positions) yield* arrangeOnCurve(workspace, items.positions, frame as Frame, hasCells, hasFewCuts);
    else yield* arrangeKeys(workspace, items.keys, hasFewCuts);
    return new CpuView(workspace, items.count, totals, items.ownersTarget);
  }

  openBoxes(frame: Frame, loadScale: number | null, axis: number): Awaitable<CpuBoxes> {
    return this.workspace.run(this.putInBox(frame, loadScale, axis));
  }

  private *putInBox(frame: Frame, loadScale: number | null, axis: number): Task<CpuBoxes> {
    const { workspace, items, cutCount = 1 } = this;
    if (frame !== this.boxFrame || loadScale !== this.stored.scale) {
      yield* this.scaleLoads(loadScale);
      this.areLoadsSpent = true;
      yield* sortIntoClumps(workspace, items.positions ?? [], frame, this.hasCells, cutCount);
      [this.hasCells, this.boxFrame] = [false, frame];
    }
    return new CpuBoxes(
      workspace,
      frame.dimensions,
      axis,
      this.stored.totals as LoadSummary,
      cutCount,
      items.ownersTarget,
    );
  }

  private *scaleLoads(loadScale: number | null): Task<LoadSummary> {
    const { workspace, items } = this;
    // Making room for loads moves the cells.
    if (items.loads === undefined && loadScale !== this.stored.scale) this.hasCells = false;
    workspace.layOut(items.count, items.loads !== undefined || loadScale !== null);
    if (loadScale !== this.stored.scale || this.areLoadsSpent) {
      const totals =
        loadScale === null
          ? (yield* takeLoads(workspace, items.loads)).whole
          : yield* roundLoads(workspace, items.loads, loadScale);
      [this.stored, this.areLoadsSpent] = [{ totals, scale: loadScale }, false];
    }
    if (this.stored.totals === null) throw findBadValue(items);
    return this.stored.totals;
  }

  sample = (chosen: Float64Array) => sampleArrays(this.items, chosen);
  extentWithin = (box: Box) => this.workspace.run(extentWithin(this.items.positions ?? [], box));
}

/** By default on the calling thread alone. */
export function* loadOnCpu(
  items: HostItems,
  hints: LoadHints = {},
  workspace = borrowWorkspace(),
  giveBack = returnWorkspace,
): Task<CpuItems> {
  let isBorrowed = true;
  const release = (): void => {
    if (isBorrowed) giveBack(workspace);
    isBorrowed = false;
  };
  try {
    const loaded = new CpuItems(workspace, items, release);
    yield* loaded.takeIn(hints);
    return loaded;
  } catch (error) {
    release();
    throw error;
  }
}

/** Where a backend gets the working memory for some items. */
export interface WorkspaceLender {
  borrow(items: HostItems): Workspace;
  giveBack(workspace: Workspace): void;
}

export const POOL: WorkspaceLender = { borrow: borrowWorkspace, giveBack: returnWorkspace };

/** For items in arrays. With `runSync` it never returns a promise, so tasks can run on it synchronously. */
export class CpuBackend implements LocalBackend {
  readonly name = 'cpu';
  readonly openGhosts = (input: GhostInput): GhostKernels =>
    openGhostsOnCpu(input, this.borrow(input.items), this.giveBack);

  constructor(
    private readonly run: Run,
    protected readonly lender = POOL,
  ) {}

  load(items: HostItems, hints?: LoadHints): Awaitable<CpuItems> {
    const workspace = this.borrow(items);
    // For the view's `findKeys`, which a plain `balance` never calls.
    queryKernelsOf(workspace);
    return this.run(loadOnCpu(items, hints, workspace, this.giveBack));
  }

  locate(items: HostItems, table: OwnerTable): Awaitable<Int32Array> {
    return this.run(locateOnCpu(items, table));
  }

  readonly passes = (items: HostItems): ItemPasses => hostPasses(items, this.run);

  private borrow(items: HostItems): Workspace {
    return Object.assign(this.lender.borrow(items), { run: this.run });
  }

  private readonly giveBack = (workspace: Workspace): void => this.lender.giveBack(workspace);
}

export const createCpuBackend = (): CpuBackend => new CpuBackend(runSync);
