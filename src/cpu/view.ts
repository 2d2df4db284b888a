import type { CurveView, FoundKeys, KeyRuns, Outline, OutlineRequest } from '../core/backend.js';
import { mergeIntervals } from '../core/intervals.js';
import type { PartTotals } from '../core/ranges.js';
import { temporary } from '../core/slab.js';
import type { LoadTotals } from './loads.js';
import type { Workspace } from './workspace.js';

/** Counts the workspace's items into buckets along the curve, and sorts a bucket only when a question touches it. */
export class CpuView implements CurveView {
  readonly total: bigint;
  readonly lightest: bigint;
  readonly heaviest: bigint;
  readonly lastLoad: bigint;
  readonly outlineBudget = Infinity;

  constructor(
    private readonly workspace: Workspace,
    readonly count: number,
    totals: LoadTotals,
    lastItem: number,
    private readonly keyAgain: (formulas: BigUint64Array, choices: Int32Array) => CpuView,
  ) {
    const { kernels, loads, u64 } = workspace;
    this.total = totals.total;
    this.lightest = totals.lightest;
    this.heaviest = totals.heaviest;
    this.lastLoad = totals.lightest === totals.heaviest ? totals.heaviest : u64[loads / 8 + lastItem];
    kernels.planBuckets();
    kernels.countBuckets();
    kernels.scanBuckets();
  }

  /** Marks the buckets that a request touches. */
  private mark(request: OutlineRequest): { byLoad: number; byCurveIndex: number; most: number } {
    const { workspace } = this;
    const [loads, places] = [mergeIntervals(request.loads), mergeIntervals(request.curveIndices)];
    loads.push(Infinity, Infinity);
    places.push(Infinity, Infinity);
    const byLoad = workspace.reserveQueries((loads.length + places.length) * 8);
    const byCurveIndex = byLoad + loads.length * 8;
    workspace.f64.set(loads, byLoad / 8);
    workspace.f64.set(places, byCurveIndex / 8);
    return { byLoad, byCurveIndex, most: workspace.kernels.markOutline(byLoad, byCurveIndex) };
  }

  outline(request: OutlineRequest): Outline {
    const { workspace } = this;
    const { kernels, stage, chunkItems } = workspace;
    const { byLoad, byCurveIndex, most } = this.mark(request);
    kernels.sortMarked();
    const curveIndices = temporary(Float64Array, most);
    const prefixes = temporary(BigUint64Array, most);
    let size = 0;
    workspace.onOutline = (length) => {
      curveIndices.set(workspace.f64.subarray(stage / 8, stage / 8 + length), size);
      prefixes.set(workspace.u64.subarray(stage / 8 + chunkItems, stage / 8 + chunkItems + length), size);
      size += length;
    };
    kernels.writeOutline(byLoad, byCurveIndex);
    workspace.onOutline = undefined;
    return { curveIndices: curveIndices.subarray(0, size), prefixes: prefixes.subarray(0, size) };
  }

  get inPlace(): CurveView['inPlace'] {
    const { workspace } = this;
    const { kernels } = workspace;
    const found = kernels.FOUND.value / 8;
    return {
      request: (request) => {
        this.mark(request);
        kernels.gatherMarked();
      },
      itemCovering(offset) {
        const curveIndex = kernels.findItem(offset);
        return curveIndex < 0 ? undefined : { curveIndex, start: workspace.u64[found], end: workspace.u64[found + 1] };
      },
      prefixAt: (curveIndex) => (kernels.findPrefix(curveIndex) ? workspace.u64[found] : undefined),
    };
  }

  keysAt(curveIndices: Float64Array): KeyRuns {
    const address = this.workspace.reserveQueries(curveIndices.length * 32);
    this.workspace.f64.set(curveIndices, address / 8);
    this.workspace.kernels.keysAt(address, curveIndices.length);
    const [runStarts, runEnds, keys] = this.answers(curveIndices.length);
    return { runStarts, runEnds, keys };
  }

  findKeys(keys: BigUint64Array): FoundKeys {
    return this.searchKeys(keys, true);
  }

  findKeyStarts(keys: BigUint64Array): Omit<FoundKeys, 'runEnds'> {
    const { runStarts, prefixes } = this.searchKeys(keys, false);
    return { runStarts, prefixes };
  }

  private searchKeys(keys: BigUint64Array, withEnds: boolean): FoundKeys {
    const address = this.workspace.reserveQueries(keys.length * 32);
    this.workspace.u64.set(keys, address / 8);
    this.workspace.kernels.findKeys(address, keys.length, withEnds);
    const [runStarts, runEnds, prefixes] = this.answers(keys.length);
    return { runStarts, runEnds, prefixes };
  }

  private answers(length: number): [Float64Array, Float64Array, BigUint64Array] {
    const at = this.workspace.queries / 8 + length;
    const all = temporary(BigUint64Array, 3 * length);
    all.set(this.workspace.u64.subarray(at, at + 3 * length));
    const doubles = (first: number): Float64Array => new Float64Array(all.buffer, all.byteOffset + first * 8, length);
    return [doubles(0), doubles(length), all.subarray(2 * length)];
  }

  assign(starts: Float64Array, rangeOwners: Int32Array): Int32Array {
    const { workspace, count } = this;
    const { kernels, stage } = workspace;
    const ranges = starts.length;
    const address = workspace.reserveQueries(ranges * 16);
    const { f64, i32 } = workspace;
    f64.set(starts, address / 8);
    i32.set(rangeOwners, address / 4 + ranges * 2);
    kernels.bucketOwners(address, address + ranges * 8, ranges);
    const owners = workspace.collect(count, (first, length) => kernels.lookUpOwners(first, length, stage));

    // What is left are the items that follow a range's start within its bucket.
    const records = workspace.records / 4;
    for (let range = 0; range < ranges; range++) {
      const end = Math.min(f64[address / 8 + range], range + 1 < ranges ? starts[range + 1] : count);
      for (let at = starts[range]; at < end; at++) owners[i32[records + at * 2]] = rangeOwners[range];
    }
    return owners;
  }

  rekey(starts: Float64Array, formulas: BigUint64Array): CpuView {
    return this.keyAgain(formulas, this.assign(starts, Int32Array.from(starts.keys())));
  }

  order(): Uint32Array {
    const { kernels, stage } = this.workspace;
    kernels.markAll();
    kernels.sortMarked();
    const order = this.workspace.collect(this.count, (first, length) => kernels.writeOrder(first, length, stage));
    return new Uint32Array(order.buffer);
  }

  /** The totals and ties of any assignment, with each owner under `partCount`. */
  tally(owners: ArrayLike<number>, partCount: number): PartTotals & { tied: number } {
    const { workspace } = this;
    const { kernels } = workspace;
    kernels.markAll();
    kernels.sortMarked();
    const sums = workspace.reserveQueries(partCount * 16) / 8;
    const { f64, u64, i32 } = workspace;
    // The sort is done with its scratch space.
    const staged = kernels.scratch.value >>> 0;
    i32.set(owners, staged / 4);
    f64.fill(0, sums, sums + 2 * partCount);
    kernels.tallyOwners(staged, sums * 8, (sums + partCount) * 8);
    return {
      loads: u64.slice(sums, sums + partCount),
      counts: f64.slice(sums + partCount, sums + 2 * partCount),
      tied: kernels.countTiedOwners(staged),
    };
  }
}
