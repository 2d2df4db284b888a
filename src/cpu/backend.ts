import type { Backend, CheckedItems, LoadedItems, Survey } from '../core/backend.js';
import { findBadValue } from '../core/check-items.js';
import { sampleArrays } from '../core/sample.js';
import type { Frame } from '../core/types.js';
import { type KeyPositions, keyPositions } from './hilbert.js';
import { type LoadTotals, roundLoads, takeLoads } from './loads.js';
import { findExtent, stagePoints, useFrame } from './quantise.js';
import { CpuView } from './view.js';
import { borrowWorkspace, returnWorkspace, type Workspace } from './workspace.js';

/** Where a backend gets its memory, and who makes the keys in it. */
export interface Engine {
  borrow(): Workspace;
  giveBack(workspace: Workspace): void;
  keyPositions: KeyPositions;
}

export const singleThread: Engine = { borrow: borrowWorkspace, giveBack: returnWorkspace, keyPositions };

class CpuItems implements LoadedItems {
  readonly survey: Survey;
  private totals: LoadTotals | null;
  private loadScale: number | null = null;
  private isReleased = false;

  constructor(
    private readonly engine: Engine,
    private readonly workspace: Workspace,
    private readonly items: CheckedItems,
  ) {
    const { count } = items;
    workspace.layOut(count, items.loads !== undefined);
    const extent = items.positions && count > 0 ? findExtent(workspace, items.positions, items.dimensions) : null;
    const { largestLoad, whole } = takeLoads(workspace, items.loads, count);
    if (extent === undefined || !Number.isFinite(largestLoad)) throw findBadValue(items);
    this.totals = whole;
    this.survey = { count, extent, largestLoad, wholeTotal: whole?.total ?? null };
  }

  arrange(frame: Frame | null, loadScale: number | null, formula?: BigUint64Array): CpuView {
    const { workspace, items } = this;
    if (loadScale !== null && loadScale !== this.loadScale) this.scaleLoads(loadScale);
    if (this.totals === null) throw findBadValue(items);
    if (items.positions) {
      useFrame(workspace, frame as Frame);
      if (formula) return this.keyByFormulas(formula, new Int32Array(items.count));
      if (!this.engine.keyPositions(workspace, items.positions, items.dimensions)) throw findBadValue(items);
    }
    return this.createView();
  }

  private keyByFormulas(formulas: BigUint64Array, choices: Int32Array): CpuView {
    const { workspace, items } = this;
    const { kernels, stage, chunkItems } = workspace;
    if (!items.positions) throw new Error('only positions have cells');
    const staged = workspace.reserveQueries(chunkItems * 4 + formulas.byteLength);
    const table = staged + chunkItems * 4;
    workspace.u64.set(formulas, table / 8);
    workspace.forEachChunk(items.count, (first, length) => {
      stagePoints(workspace, items.positions, items.dimensions, first, length, stage);
      if (!kernels.quantise(stage, length * items.dimensions)) throw findBadValue(items);
      workspace.i32.set(choices.subarray(first, first + length), staged / 4);
      kernels.formulaKeys(stage, length, items.dimensions, staged, table, workspace.keys + first * 8);
    });
    return this.createView();
  }

  private createView(): CpuView {
    const { workspace, items } = this;
    let lastItem = 0;
    workspace.kernels.clearKeyRange();
    workspace.forEachChunk(items.count, (first, length) => {
      if (items.keys) workspace.u64.set(items.keys.subarray(first, first + length), workspace.keys / 8 + first);
      lastItem = workspace.kernels.extendKeyRange(first, length);
    });
    return new CpuView(workspace, items.count, this.totals as LoadTotals, lastItem, this.keyByFormulas.bind(this));
  }

  private scaleLoads(loadScale: number): void {
    const { count, loads } = this.items;
    // Another rank's fractions can call for a scale where this shard has no loads, or only whole ones.
    if (loads === undefined) this.workspace.layOut(count, true);
    const given = loads ?? new Float32Array(count).fill(1);
    const doubles = typeof given[0] === 'bigint' ? Float64Array.from(given as BigUint64Array, Number) : given;
    this.totals = roundLoads(this.workspace, doubles as ArrayLike<number>, loadScale);
    this.loadScale = loadScale;
  }

  sample = (chosen: Float64Array) => sampleArrays(this.items, chosen);

  release(): void {
    if (!this.isReleased) this.engine.giveBack(this.workspace);
    this.isReleased = true;
  }
}

/** It never returns a promise, so tasks can run on it synchronously. */
export function createCpuBackend(engine: Engine = singleThread): Backend {
  return {
    name: 'cpu',
    load(items) {
      const workspace = engine.borrow();
      try {
        return new CpuItems(engine, workspace, items);
      } catch (error) {
        engine.giveBack(workspace);
        throw error;
      }
    },
  };
}
