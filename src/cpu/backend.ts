import type { Backend, CheckedItems, LoadedItems, Survey } from '../core/backend.js';
import { findBadValue } from '../core/check-items.js';
import { sampleArrays } from '../core/sample.js';
import type { Frame } from '../core/types.js';
import { arrangeByFormula, arrangeKeys, arrangeOnCurve } from './arrange.js';
import { Lease, type Lender } from './lease.js';
import { type LoadTotals, roundLoads, takeLoads } from './loads.js';
import { findExtent } from './points.js';
import { borrowWorkspace, returnWorkspace } from './pool.js';
import { CpuView } from './view.js';
import type { Workspace } from './workspace.js';

export class CpuItems implements LoadedItems {
  readonly survey: Survey;
  /** The loads that the workspace holds: their totals, null if it holds none yet, and their scale. */
  private stored: { totals: LoadTotals | null; scale: number | null } = { totals: null, scale: null };

  constructor(
    private readonly lease: Lease,
    private readonly items: CheckedItems,
  ) {
    this.survey = lease.build((workspace) => this.takeIn(workspace));
  }

  private takeIn(workspace: Workspace): Survey {
    const { items } = this;
    const { count } = items;
    workspace.layOut(count, items.loads !== undefined);
    const extent = items.positions && count > 0 ? findExtent(workspace, items.positions, items.dimensions) : null;
    const { largestLoad, whole } = takeLoads(workspace, items.loads);
    if (extent === undefined || !Number.isFinite(largestLoad)) throw findBadValue(items);
    this.stored = { totals: whole, scale: null };
    return { count, extent, largestLoad, wholeTotal: whole?.total ?? null };
  }

  arrange(frame: Frame | null, loadScale: number | null, formula?: BigUint64Array): CpuView {
    const { items } = this;
    const ownFormula = formula?.slice();
    const step = (workspace: Workspace): LoadTotals => {
      workspace.layOut(items.count, items.loads !== undefined || loadScale !== null, formula !== undefined);
      if (loadScale !== this.stored.scale) {
        this.stored = { totals: roundLoads(workspace, items.loads, loadScale ?? 0), scale: loadScale };
      }
      if (this.stored.totals === null) throw findBadValue(items);
      if (!items.positions) arrangeKeys(workspace, items.keys);
      else if (ownFormula) arrangeByFormula(workspace, items.positions, frame as Frame, ownFormula);
      else arrangeOnCurve(workspace, items.positions, frame as Frame);
      return this.stored.totals;
    };
    return new CpuView(this.lease, items.count, this.lease.build(step, 1));
  }

  sample = (chosen: Float64Array) => sampleArrays(this.items, chosen);

  release(): void {
    this.lease.end();
  }
}

/** It never returns a promise, so tasks can run on it synchronously. */
export interface CpuBackend extends Backend {
  load(items: CheckedItems): CpuItems;
}

export function createCpuBackend(lender: Lender = { borrow: borrowWorkspace, giveBack: returnWorkspace }): CpuBackend {
  return {
    name: 'cpu',
    load(items) {
      const lease = new Lease(lender, items);
      try {
        return new CpuItems(lease, items);
      } catch (error) {
        lease.end();
        throw error;
      }
    },
  };
}
