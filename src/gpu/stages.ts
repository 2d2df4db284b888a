// The stages that the backend and the recorded balance both use, and the buffers between them.
//
//   survey -> keys -> buckets (a sorted sample, and the count and load between each two of it)
//          -> list (the items of marked buckets, or all) -> sort -> prefixes -> assign
import { curveTable } from '../space/curve.js';
import { BAND, CURVE_LEVELS, MAX_GROUPS, PARAMS, SUMMARY, SURVEY, THREADS } from './layouts.js';
import { groupsFor, type Job, MAX_SAMPLE, sampleLength } from './params.js';
import type { Bindings, Dispatch, Recorder } from './recorder.js';
import { SHADERS } from './shaders.js';
import type { Workspace } from './workspace.js';

const SORT_PASSES = 8;
const UNIFORM_ALIGNMENT = 256;
const MAX_GUIDE_CELLS = 2 ** 18;
/** A bucket more than the sample has items, and an entry for the end. */
const MAX_BUCKET_ENTRIES = MAX_SAMPLE + 2;

/** No item is at or after this boundary. It pads an empty list, since a binding cannot be empty. */
export const NEVER = { key: 2n ** 64n - 1n, item: 2 ** 32 - 1 };

/** The sort leaves its spare buffers free, and the prefixes take them. */
export const PREFIX_BUFFERS = { scanLoads: 'spareKeys', scanCounts: 'spareItems' } as const;

/** The buffers whose size does not depend on the input. */
export function reserveFixed(workspace: Workspace): void {
  const sizes = {
    params: PARAMS.bytes,
    survey: MAX_GROUPS * SURVEY.bytes,
    summary: MAX_GROUPS * SUMMARY.bytes,
    listLength: 4,
    blockSums: MAX_GROUPS * 16,
    blockDigits: MAX_GROUPS * THREADS * 4,
    bandDigits: 2 * (MAX_GROUPS / BAND) * THREADS * 4,
    guide: (MAX_GUIDE_CELLS + 1) * 4,
    bucketCounts: MAX_BUCKET_ENTRIES * 4,
    bucketLoads: MAX_BUCKET_ENTRIES * 8,
    marks: Math.ceil(MAX_BUCKET_ENTRIES / 32) * 4,
    // Stand-ins for bindings that a call does not use.
    unread: 8,
    unwritten: 8,
  };
  for (const [name, bytes] of Object.entries(sizes)) workspace.reserve(name, bytes);
}

export function reserveBucketed(workspace: Workspace, count: number): void {
  const words = Math.ceil(count / 32);
  workspace.reserve('bucketOf', words * 32 * 4);
  workspace.reserve('chosen', words * 4);
}

export function reserveList(workspace: Workspace, length: number): void {
  for (const name of ['listKeys', 'spareKeys']) workspace.reserve(name, length * 8);
  for (const name of ['listItems', 'spareItems']) workspace.reserve(name, length * 4);
}

function recordReduction(recorder: Recorder, job: Job, stage: 'survey' | 'hilbert', bindings: Bindings): void {
  recorder.stage(stage, (dispatch) => {
    const groups = groupsFor(job.count);
    dispatch(SHADERS[stage], stage, groups, bindings);
    if (groups > 1) dispatch(SHADERS[stage], 'mergePartials', 1, bindings);
  });
}

/** Leaves a Survey at the start of `survey`. */
export function recordSurvey(recorder: Recorder, job: Job): void {
  recordReduction(recorder, job, 'survey', { partials: 'survey' });
}

/** Fills `keys`, and leaves a Summary at the start of `summary`. */
export function recordKeys(recorder: Recorder, job: Job): void {
  const { dimensions } = job;
  const bindings: Bindings = { partials: 'summary', curveTable: 'unread' };
  if (dimensions !== 0) {
    const table = (): Uint16Array => curveTable(dimensions, CURVE_LEVELS[dimensions]);
    bindings.curveTable = recorder.workspace.constant(`curve${dimensions}`, table);
  }
  if (!job.storeKeys) bindings.keys = 'unwritten';
  recordReduction(recorder, job, 'hilbert', bindings);
}

/** Sorts the list, which has at most `capacity` entries. */
export function recordSort(recorder: Recorder, capacity: number, label = 'sort'): void {
  const { buffer } = recorder.workspace.constant('passIndices', () =>
    Uint32Array.from({ length: (SORT_PASSES * UNIFORM_ALIGNMENT) / 4 }, (_, word) => (word * 4) / UNIFORM_ALIGNMENT),
  );
  recorder.stage(label, (dispatch) => {
    for (let pass = 0; pass < SORT_PASSES; pass++) {
      const [from, to] = pass % 2 === 0 ? ['list', 'spare'] : ['spare', 'list'];
      const bindings = {
        passIndex: { buffer, offset: pass * UNIFORM_ALIGNMENT, size: 16 },
        fromKeys: `${from}Keys`,
        fromItems: `${from}Items`,
        toKeys: `${to}Keys`,
        toItems: `${to}Items`,
      };
      dispatch(SHADERS.radixSort, 'countDigits', groupsFor(capacity), bindings);
      dispatch(SHADERS.radixSort, 'scatterDigits', groupsFor(capacity), bindings);
    }
  });
}

function dispatchScan(dispatch: Dispatch, capacity: number, bindings: Bindings): void {
  const groups = groupsFor(capacity);
  if (groups > 1) dispatch(SHADERS.scan, 'sumBlocks', groups, bindings);
  dispatch(SHADERS.scan, 'scanBlocks', groups, bindings);
}

/** Builds the guide to the boundaries in `${list}Keys` and `${list}Items`, and gives the bindings for a search. */
function dispatchGuide(recorder: Recorder, dispatch: Dispatch, list: string, length: number): Bindings {
  const cells = Math.min(2 ** Math.ceil(Math.log2(length * 16)), MAX_GUIDE_CELLS);
  const bindings = {
    boundaryKeys: recorder.head(`${list}Keys`, length * 8),
    boundaryItems: recorder.head(`${list}Items`, length * 4),
    guide: recorder.head('guide', (cells + 1) * 4),
  };
  dispatch(SHADERS.guide, 'buildGuide', groupsFor(cells, THREADS), bindings);
  return bindings;
}

/**
 * Leaves the sorted sample in the list, each item's bucket in `bucketOf`, and the curve index and prefix at the start of
 * each bucket, and at the end, in `bucketCounts` and `bucketLoads`.
 */
export function recordBuckets(recorder: Recorder, job: Job): void {
  const length = sampleLength(job);
  recorder.clear('bucketCounts', (length + 2) * 4);
  recorder.clear('bucketLoads', (length + 2) * 8);
  recorder.stage('sample', (dispatch) => dispatch(SHADERS.sample, 'listSample', groupsFor(length, THREADS)));
  recordSort(recorder, length, 'sort sample');
  recorder.stage('buckets', (dispatch) => {
    const search = dispatchGuide(recorder, dispatch, 'list', length);
    dispatch(SHADERS.buckets, 'fillBuckets', groupsFor(job.count), search);
    dispatchScan(dispatch, length + 2, { scanLoads: 'bucketLoads', scanCounts: 'bucketCounts' });
  });
}

export function recordListAll(recorder: Recorder, job: Job): void {
  recorder.stage('list', (dispatch) => dispatch(SHADERS.sample, 'listAll', groupsFor(job.count)));
}

/** Lists the items of the buckets whose bit is set in `marks`. */
export function recordListMarked(recorder: Recorder, job: Job): void {
  recorder.stage('compact', (dispatch) => {
    const groups = groupsFor(job.count, 32 * THREADS);
    dispatch(SHADERS.compact, 'chooseItems', groups);
    dispatch(SHADERS.compact, 'listChosen', groups);
  });
}

/** For the sorted list: the prefix and the curve index just after each item, in PREFIX_BUFFERS. */
export function recordPrefixes(recorder: Recorder, job: Job, capacity: number): void {
  recorder.stage('scan', (dispatch) => {
    const bucketOf = job.bucketSize === 0 ? 'unread' : 'bucketOf';
    dispatch(SHADERS.weigh, 'weigh', groupsFor(capacity, THREADS), { ...PREFIX_BUFFERS, bucketOf });
    dispatchScan(dispatch, capacity, PREFIX_BUFFERS);
  });
}

/** Fills `owners` from `cutKeys`, `cutItems` and `rangeOwners`. There is at least one cut, if only NEVER. */
export function recordAssign(recorder: Recorder, job: Job, cuts: number): void {
  recorder.stage('assign', (dispatch) => {
    dispatch(SHADERS.assign, 'assign', groupsFor(job.count), dispatchGuide(recorder, dispatch, 'cut', cuts));
  });
}
