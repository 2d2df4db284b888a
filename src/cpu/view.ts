import { type HostOrDevice, onHost } from '../core/columns.js';
import { countingSort } from '../core/counting-sort.js';
import { mergeIntervals } from '../core/intervals.js';
import type { LoadSummary } from '../core/loads.js';
import { temporary } from '../core/slab.js';
import { type Awaitable, inSlices, runSync, type Task } from '../core/task.js';
import type { CoveringItem, FoundKeys, ItemView, KeyRuns, PrefixRequest, Tie, TieLookUps } from '../core/view.js';
import type { OwnersTarget } from './owners-target.js';
import type { Workspace } from './workspace.js';

/** Each may bring a bucket or two of items. */
const RANGES_A_SLICE = 64;
const QUESTIONS_A_SLICE = 4096;

/** Marks the buckets that a request touches. */
function markRequest(workspace: Workspace, request: PrefixRequest): void {
  const [loads, curveIndices] = [mergeIntervals(request.loads), mergeIntervals(request.curveIndices)];
  loads.push(Infinity, Infinity);
  curveIndices.push(Infinity, Infinity);
  const byLoad = workspace.reserveQueries((loads.length + curveIndices.length) * 8);
  const byCurveIndex = byLoad + loads.length * 8;
  workspace.f64.set(loads, byLoad / 8);
  workspace.f64.set(curveIndices, byCurveIndex / 8);
  workspace.kernels.markIntervals(byLoad, byCurveIndex);
}

/** Stages some questions for a kernel that writes three arrays of answers, and copies those out. */
function* lookUp(
  workspace: Workspace,
  questions: Float64Array | BigUint64Array,
  mark: (questions: number, length: number) => void,
  answer: (questions: number, length: number, runStarts: number, runEnds: number, values: number) => void,
): Task<{ runStarts: Float64Array; runEnds: Float64Array; values: BigUint64Array }> {
  const { length, byteLength } = questions;
  const address = workspace.reserveQueries(4 * byteLength);
  workspace.u32.set(new Uint32Array(questions.buffer, questions.byteOffset, 2 * length), address / 4);
  yield* inSlices(length, (first, end) => mark(address + 8 * first, end - first), QUESTIONS_A_SLICE);
  yield* workspace.gatherMarked('sortMarked');
  const answerSome = (first: number, end: number): void => {
    const at = address + 8 * first;
    answer(at, end - first, at + byteLength, at + 2 * byteLength, at + 3 * byteLength);
  };
  yield* inSlices(length, answerSome, QUESTIONS_A_SLICE);
  const all = temporary(BigUint64Array, 3 * length);
  all.set(workspace.u64.subarray(address / 8 + length, address / 8 + 4 * length));
  return {
    runStarts: new Float64Array(all.buffer, all.byteOffset, length),
    runEnds: new Float64Array(all.buffer, all.byteOffset + byteLength, length),
    values: all.subarray(2 * length),
  };
}

function* listItems(workspace: Workspace, intervals: number[]): Task<{ keys: BigUint64Array; loads: BigUint64Array }> {
  markRequest(workspace, { loads: [], curveIndices: intervals });
  yield* workspace.gatherMarked('sortMarked');
  const count = intervals.reduce((sum, edge, at) => (at % 2 === 0 ? sum - edge : sum + edge), 0);
  const keys = workspace.reserveQueries(16 * count) / 8;
  const loads = keys + count;
  for (let at = 0, listed = 0; at < intervals.length; at += 2) {
    for (let from = intervals[at]; from < intervals[at + 1]; from += QUESTIONS_A_SLICE) {
      const length = Math.min(QUESTIONS_A_SLICE, intervals[at + 1] - from);
      workspace.kernels.listStretch(from, from + length, 8 * (keys + listed), 8 * (loads + listed));
      listed += length;
      if (length === QUESTIONS_A_SLICE) yield;
    }
  }
  return { keys: workspace.u64.slice(keys, loads), loads: workspace.u64.slice(loads, loads + count) };
}

/**
 * See wasm/assign.ts. It is no closure, whose compiled code V8 would drop with each collection and make again.
 * @param records the low word of each is its item
 */
function assignExceptions(
  owners: Int32Array,
  rangeOwners: Int32Array,
  stretches: Uint32Array,
  records: Uint32Array,
): void {
  for (let range = 0; range < rangeOwners.length; range++) {
    const owner = rangeOwners[range];
    for (let at = stretches[2 * range], end = stretches[2 * range + 1]; at < end; at++) owners[records[2 * at]] = owner;
  }
}

function* assignOwners(
  workspace: Workspace,
  starts: Float64Array,
  rangeOwners: Int32Array,
  into?: Int32Array,
): Task<Int32Array> {
  const [stretches, ownersAt] = workspace.place(starts, rangeOwners);
  workspace.kernels.planOwners(stretches, ownersAt, starts.length);
  yield* workspace.gatherMarked('sortMarked');
  const owners = yield* workspace.collectShared('lookUpOwners', into);
  const { u32 } = workspace;
  const records = u32.subarray(workspace.kernels.recordAt(0) >>> 2);
  const assignSome = (first: number, end: number): void =>
    assignExceptions(owners, rangeOwners.subarray(first, end), u32.subarray((stretches >>> 2) + 2 * first), records);
  yield* inSlices(starts.length, assignSome, RANGES_A_SLICE);
  return owners;
}

export function* sortAll(workspace: Workspace): Task<void> {
  workspace.kernels.markAll();
  yield* workspace.gatherMarked('sortMarked');
}

/** Items that are counted into buckets along the curve. A bucket is sorted only when a question touches it. */
export class CpuView implements ItemView {
  readonly total: bigint;
  readonly lightest: bigint;
  readonly heaviest: bigint;
  readonly fetchBudget = Infinity;
  readonly ties: TieLookUps = {
    fetch: (request) => this.fetchPrefixes(request),
    covering: (offset) => this.tieAt(this.workspace.kernels.findItem(offset)),
    at: (curveIndex) => this.tieAt(curveIndex),
  };
  /** Where in `u64` a look-up leaves its two prefixes, one after the other. */
  private readonly foundStart: number;

  constructor(
    readonly workspace: Workspace,
    readonly count: number,
    totals: LoadSummary,
    private readonly ownersTarget?: OwnersTarget,
  ) {
    this.total = totals.total;
    this.lightest = totals.lightest;
    this.heaviest = totals.heaviest;
    this.foundStart = workspace.kernels.FOUND_START.value / 8;
  }

  /** Found only if asked for, since it costs a pass over the items. */
  get lastLoad(): bigint {
    if (this.lightest === this.heaviest) return this.heaviest;
    const last = this.count - 1;
    runSync(this.gather({ loads: [], curveIndices: [last, last] }));
    return this.total - (this.prefixAt(last) as bigint);
  }

  get typicalLoad(): number | undefined {
    return this.workspace.kernels.typicalLoad() || undefined;
  }

  fetchPrefixes(request: PrefixRequest): Awaitable<void> {
    return this.workspace.run(this.gather(request));
  }

  private *gather(request: PrefixRequest): Task<void> {
    const { workspace } = this;
    markRequest(workspace, request);
    // About two buckets of each interval will be looked into. Threads can weigh so many more in the same time.
    const isNarrow =
      workspace.kernels.markedBuckets() <= workspace.threads * (request.loads.length + request.curveIndices.length);
    yield* workspace.gatherMarked(isNarrow ? 'weighMarked' : undefined);
  }

  itemCovering(offset: bigint): CoveringItem | undefined {
    const { kernels, u64 } = this.workspace;
    const curveIndex = kernels.findItem(offset);
    return curveIndex < 0 ? undefined : { curveIndex, start: u64[this.foundStart], end: u64[this.foundStart + 1] };
  }

  prefixAt(curveIndex: number): bigint | undefined {
    const { kernels, u64 } = this.workspace;
    return kernels.findPrefix(curveIndex) ? u64[this.foundStart] : undefined;
  }

  /** @param curveIndex -1 for an item that is not at hand */
  private tieAt(curveIndex: number): Tie | undefined {
    const { kernels } = this.workspace;
    const start = curveIndex < 0 ? -1 : kernels.findTieEdge(curveIndex, false);
    if (start < 0) return undefined;
    const end = kernels.findTieEdge(curveIndex, true);
    return { start, end, from: this.prefixAt(start) as bigint, to: this.prefixAt(end) as bigint };
  }

  estimatePrefixes(curveIndices: ArrayLike<number>): Float64Array {
    const { workspace } = this;
    const first = workspace.reserveQueries(8 * curveIndices.length) / 8;
    workspace.f64.set(curveIndices, first);
    workspace.kernels.estimatePrefixes(8 * first, curveIndices.length);
    return workspace.f64.slice(first, first + curveIndices.length);
  }

  keysAt(curveIndices: Float64Array): Awaitable<KeyRuns> {
    return this.workspace.run(this.findKeysAt(curveIndices));
  }

  private *findKeysAt(curveIndices: Float64Array): Task<KeyRuns> {
    const { workspace } = this;
    const { runStarts, runEnds, values } = yield* lookUp(
      workspace,
      curveIndices,
      (...questions) => workspace.kernels.markCurveIndices(...questions),
      (...addresses) => workspace.kernels.keysAt(...addresses),
    );
    return { runStarts, runEnds, keys: values };
  }

  findKeys(keys: BigUint64Array, withEnds = true): Awaitable<FoundKeys> {
    return this.workspace.run(this.findRuns(keys, withEnds));
  }

  private *findRuns(keys: BigUint64Array, withEnds: boolean): Task<FoundKeys> {
    const { workspace } = this;
    const { runStarts, runEnds, values } = yield* lookUp(
      workspace,
      keys,
      (...questions) => workspace.kernels.markKeys(...questions, withEnds),
      (...addresses) => workspace.kernels.findKeys(...addresses, withEnds),
    );
    return { runStarts, runEnds: withEnds ? runEnds : new Float64Array(), prefixes: values };
  }

  listItems(intervals: number[]): Awaitable<{ keys: BigUint64Array; loads: BigUint64Array }> {
    return this.workspace.run(listItems(this.workspace, intervals));
  }

  assign(starts: Float64Array, owners: Int32Array): Awaitable<Int32Array> {
    const { workspace } = this;
    return workspace.run(assignOwners(workspace, starts, owners, this.ownersTarget?.stage(workspace)));
  }

  order(firstBy?: HostOrDevice<Int32Array>): Awaitable<Uint32Array> {
    return this.workspace.run(this.listInOrder(firstBy));
  }

  private *listInOrder(firstBy?: HostOrDevice<Int32Array>): Task<Uint32Array> {
    yield* sortAll(this.workspace);
    const onCurve = new Uint32Array((yield* this.workspace.collectShared('writeOrder')).buffer);
    return firstBy ? yield* countingSort(onCurve, onHost(firstBy)) : onCurve;
  }
}
