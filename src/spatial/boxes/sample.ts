// The sample on which axes and splits are chosen. It shapes the tree, while the planes are placed on all the items.
// The work on it is done by the CPU's kernels, whichever backend has the items, so its choices are the same everywhere.
import type { Task } from '../../core/task.js';
import type { Dimensions } from '../../core/types.js';
import { holdingWorkspace } from '../../cpu/pool.js';
import type { Workspace } from '../../cpu/workspace.js';
import { wholeGrid } from '../../space/box-tree.js';
import { type Plane, planeBefore } from '../../space/planes.js';
import * as TUNING from './tuning.js';

/** What is known of each sampled item. */
export interface SampledItems {
  dimensions: Dimensions;
  /** Three numbers an item. */
  cells: Int32Array;
  /** In any unit; undefined if they are all equal. */
  loads: Float32Array | undefined;
  spacings: Float32Array;
  /** The share of all items that were sampled, and that of the heavy ones. */
  coverage: number;
  heavyCoverage: number;
}

/** A way to divide a box: how many units go to the lower side, and what share of the load. */
export interface Trial {
  units: number;
  fraction: number;
}

/** The kernels that hold a sample, and where in `f64` they take trials and give prices. */
interface Lists {
  workspace: Workspace;
  dimensions: Dimensions;
  trials: number;
  prices: number;
}

/** The sampled items of one box: a stretch of the lists in wasm/box-sample.ts. */
export class BoxSample {
  constructor(
    private readonly lists: Lists,
    private readonly from: number,
    private readonly to: number,
  ) {}

  get count(): number {
    return this.to - this.from;
  }

  /** The samples of a plane's two sides. They take this one's place until it is sorted again. */
  part({ axis, cell, ordinal }: Plane): [BoxSample, BoxSample] {
    const { lists, from, to } = this;
    const middle = lists.workspace.kernels.partSample(from, to, axis, cell[0], cell[1], cell[2], ordinal > 0);
    return [new BoxSample(lists, from, middle), new BoxSample(lists, middle, to)];
  }

  sort(): this {
    const [lastCell] = wholeGrid(this.lists.dimensions).high;
    this.lists.workspace.kernels.sortSample(this.from, this.to, 32 - Math.clz32(lastCell));
    return this;
  }

  /**
   * The cheapest of at most 12 rising trials across any axis, with its plane and the edges that it cuts. It needs an item.
   * The `bulk` is the layers on that axis between which at least the middle three quarters of the load lie.
   */
  cheapest(trials: Trial[], units: number): { trial: number; plane: Plane; edges: number; bulk: [number, number] } {
    const { kernels, f64 } = this.stage(trials);
    const { prices } = this.lists;
    kernels.priceSplits(this.from, this.to, trials.length, units);
    const plane = planeBefore(f64[prices] | 0, f64[prices + 2] | 0);
    return { trial: f64[prices + 1] | 0, plane, edges: f64[prices + 3], bulk: [f64[prices + 4], f64[prices + 5]] };
  }

  /** The edges that a plane cuts, and a forecast of all that dividing the box afresh would. It needs an item. */
  measure({ axis, cell }: Plane, trial: Trial, units: number): { own: number; forecast: number } {
    const { kernels, f64 } = this.stage([trial]);
    const { prices } = this.lists;
    kernels.measureSplit(this.from, this.to, axis, cell[axis], units);
    return { own: f64[prices], forecast: f64[prices + 1] };
  }

  /** Gives the kernels some trials. */
  private stage(trials: Trial[]): Workspace {
    const { workspace, trials: first } = this.lists;
    for (let at = 0; at < trials.length; at++) {
      workspace.f64[first + 2 * at] = trials[at].fraction;
      workspace.f64[first + 2 * at + 1] = trials[at].units;
    }
    return workspace;
  }
}

/** Runs `use` on the sample of the whole space, which ends with it. */
export function withSample<T>(items: SampledItems, use: (sample: BoxSample) => Task<T>): Task<T> {
  const { dimensions, cells, loads, spacings, coverage, heavyCoverage } = items;
  const count = spacings.length;
  return holdingWorkspace(function* (workspace) {
    const { kernels } = workspace;
    const listBytes = (dimensions + 1) * count * kernels.ENTRY_BYTES.value;
    kernels.listSample(count, dimensions, ...workspace.place(cells, spacings, loads ?? 4 * count, listBytes, count));
    yield;
    const chance = TUNING.noise * Math.sqrt(1 - coverage);
    // A heavy item in the sample is where the plane will fall only as far as the sample is complete.
    kernels.describeSample(loads !== undefined, chance, TUNING.smoothing, TUNING.imbalancePrice * heavyCoverage);
    const lists = { workspace, dimensions, trials: kernels.TRIALS.value / 8, prices: kernels.PRICES.value / 8 };
    const sample = new BoxSample(lists, 0, count).sort();
    yield;
    return yield* use(sample);
  });
}
