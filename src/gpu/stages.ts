// The stages that the backend and the recorded balance both use, and the buffers between them.
//
//   survey -> keys -> buckets (a sorted sample, and the count and load between each two of it)
//          -> list (the items of marked buckets, or all) -> sort -> prefixes -> assign
import type { Box } from '../core/types.js';
import { curveTable } from '../space/curve.js';
import {
  BAND,
  CURVE_LEVELS,
  MAX_GROUPS,
  MERGE_PASSES,
  MERGE_RUN,
  PARAMS,
  SUMMARY,
  SURVEY,
  THREADS,
} from './layouts.js';
import { encodeBox, groupsFor, type ItemLayout, MAX_SAMPLE, sampleLength } from './params.js';
import type { BindingSource, Bindings, Dispatch, Recorder } from './recorder.js';
import { SHADERS } from './shaders.js';
import type { GpuWorkspace } from './workspace.js';

const RADIX_PASSES = 8;
/** Merging takes a quarter of the radix sort's dispatches, but its work grows with the runs that it merges at a time. */
export const LONGEST_MERGED = MERGE_RUN * 12 ** MERGE_PASSES;
const UNIFORM_ALIGNMENT = 256;
const MAX_STRIPES = 2 ** 18;
/** A bucket more than the sample has items, and an entry for the end. */
const MAX_BUCKET_ENTRIES = MAX_SAMPLE + 2;

/** No item is at or after this boundary. It pads an empty list, since a binding cannot be empty. */
export const NEVER = { key: 2n ** 64n - 1n, item: 2 ** 32 - 1 };

/** The sort leaves its spare buffers free, and the prefixes take them. */
export const PREFIX_BUFFERS = { scanLoads: 'spareKeys', scanCounts: 'spareItems' } as const;

/** The buffers whose size does not depend on the input. */
export function reserveFixed(workspace: GpuWorkspace): void {
  workspace.reserveAll({
    params: PARAMS.bytes,
    survey: MAX_GROUPS * SURVEY.bytes,
    reach: 3 * 16,
    bulkSurvey: MAX_GROUPS * SURVEY.bytes,
    summary: MAX_GROUPS * SUMMARY.bytes,
    listLength: 4,
    blockSums: MAX_GROUPS * 16,
    blockDigits: MAX_GROUPS * THREADS * 4,
    bandDigits: 2 * (MAX_GROUPS / BAND) * THREADS * 4,
    guide: (MAX_STRIPES + 1) * 4,
    bucketCounts: MAX_BUCKET_ENTRIES * 4,
    bucketLoads: MAX_BUCKET_ENTRIES * 8,
    marks: Math.ceil(MAX_BUCKET_ENTRIES / 32) * 4,
    unread: 3 * 16,
    unwritten: 8,
  });
}

export function reserveBucketed(workspace: GpuWorkspace, count: number): void {
  const words = Math.ceil(count / 32);
  workspace.reserve('bucketOf', words * 32 * 4);
  workspace.reserve('chosen', words * 4);
}

export function reserveList(workspace: GpuWorkspace, length: number): void {
  workspace.reserveAll({ listKeys: length * 8, spareKeys: length * 8, listItems: length * 4, spareItems: length * 4 });
}

export function reserveCuts(workspace: GpuWorkspace, cutCount: number): void {
  workspace.reserveAll({
    cutSlots: cutCount * 4,
    cutKeys: cutCount * 8,
    cutItems: cutCount * 4,
    runSlots: cutCount * 8,
  });
}

/** Leaves a Survey at the start of `survey`, or one of the items within `reach` at the start of `bulkSurvey`. */
export function recordSurvey(
  recorder: Recorder,
  { count }: ItemLayout,
  survey: 'survey' | 'bulkSurvey' = 'survey',
): void {
  recorder.stage(survey === 'survey' ? survey : 'survey bulk', (dispatch) => {
    const groups = groupsFor(count);
    dispatch(SHADERS.survey, survey === 'survey' ? 'surveyItems' : 'surveyWithin', groups, { survey });
    if (groups > 1) dispatch(SHADERS.survey, 'mergeSurveys', 1, { survey });
  });
}

/** Has the conclusion frame the bulk of the items. Where there are no strays, this reads only the sample. */
export function recordStrays(recorder: Recorder, layout: ItemLayout): void {
  recorder.stage('find strays', (dispatch) => dispatch(SHADERS.findStrays, 'findReach', 1));
  recorder.stage('survey bulk', (dispatch) =>
    dispatch(SHADERS.survey, 'surveyWithin', groupsFor(layout.count), { survey: 'bulkSurvey' }),
  );
}

/** Leaves in `outside` how many items lie outside each box, and gives the bytes that those counts take. */
export function recordOutside(recorder: Recorder, { count }: ItemLayout, boxes: Box[]): number {
  if (boxes.length === 0) return 0;
  const faces = BigUint64Array.from(boxes.flatMap(encodeBox));
  recorder.workspace.upload('boxes', faces);
  recorder.workspace.reserve('outside', boxes.length * 4);
  recorder.clear('outside');
  recorder.stage('count outside', (dispatch) =>
    dispatch(SHADERS.countOutside, 'countOutside', groupsFor(count), {
      boxes: recorder.head('boxes', faces.byteLength),
    }),
  );
  return boxes.length * 4;
}

/** Completes `params` from the survey, and sets `status`. */
export function recordConclusion(recorder: Recorder, bindings?: Bindings): void {
  recorder.stage('conclude survey', (dispatch) => dispatch(SHADERS.concludeSurvey, 'concludeSurvey', 1, bindings));
}

/** Fills `keys` with Hilbert keys or with the caller's own, unless those are used as they lie. */
export function recordKeys(recorder: Recorder, { count, dimensions, storeKeys }: ItemLayout): void {
  if (!storeKeys) return;
  recorder.stage('keys', (dispatch) => {
    if (dimensions === 0) return dispatch(SHADERS.copyKeys, 'copyKeys', groupsFor(count));
    const table = recorder.workspace.constant(`curve${dimensions}`, () =>
      curveTable(dimensions, CURVE_LEVELS[dimensions]),
    );
    dispatch(SHADERS.hilbertKeys, 'hilbertKeys', groupsFor(count), { curveTable: table });
  });
}

/** Leaves a Summary of the keys and loads at the start of `summary`. */
export function recordSummary(recorder: Recorder, layout: ItemLayout): void {
  recorder.stage('summary', (dispatch) => {
    const groups = groupsFor(layout.count);
    dispatch(SHADERS.summary, 'summarise', groups);
    if (groups > 1) dispatch(SHADERS.summary, 'mergeSummaries', 1);
  });
}

/** The bindings of one pass of a sort. An even number of passes ends in the list. */
function sortPass({ workspace }: Recorder, pass: number) {
  const { buffer } = workspace.constant('passIndices', () =>
    Uint32Array.from({ length: (RADIX_PASSES * UNIFORM_ALIGNMENT) / 4 }, (_, word) => (word * 4) / UNIFORM_ALIGNMENT),
  );
  const passIndex = { buffer, offset: pass * UNIFORM_ALIGNMENT, size: 16 };
  return pass % 2 === 0
    ? ({ passIndex, fromKeys: 'listKeys', fromItems: 'listItems', toKeys: 'spareKeys', toItems: 'spareItems' } as const)
    : ({
        passIndex,
        fromKeys: 'spareKeys',
        fromItems: 'spareItems',
        toKeys: 'listKeys',
        toItems: 'listItems',
      } as const);
}

/** Sorts the list, stably. Its likely length chooses the method and the number of workgroups, but any length is sorted. */
export function recordSort(recorder: Recorder, likelyLength: number, label = 'sort'): void {
  recorder.stage(label, (dispatch) => {
    if (likelyLength <= LONGEST_MERGED) {
      dispatch(SHADERS.mergeSort, 'sortRuns', groupsFor(likelyLength, MERGE_RUN), sortPass(recorder, 0));
      for (let pass = 1; pass <= MERGE_PASSES; pass++) {
        dispatch(SHADERS.mergeSort, 'mergeRuns', groupsFor(likelyLength, THREADS), sortPass(recorder, pass));
      }
      return;
    }
    for (let pass = 0; pass < RADIX_PASSES; pass++) {
      const bindings = sortPass(recorder, pass);
      dispatch(SHADERS.countDigits, 'countDigits', groupsFor(likelyLength), bindings);
      dispatch(SHADERS.radixSort, 'scatterDigits', groupsFor(likelyLength), bindings);
    }
  });
}

/** Builds the guide to the boundaries in `${list}Keys` and `${list}Items`, and gives the bindings for a search. */
function dispatchGuide(
  recorder: Recorder,
  dispatch: Dispatch,
  list: 'list' | 'cut',
  length: number,
): Record<'boundaryKeys' | 'boundaryItems' | 'guide', BindingSource> {
  const stripes = Math.min(2 ** Math.ceil(Math.log2(length * 16)), MAX_STRIPES);
  const bindings = {
    boundaryKeys: recorder.head(`${list}Keys`, length * 8),
    boundaryItems: recorder.head(`${list}Items`, length * 4),
    guide: recorder.head('guide', (stripes + 1) * 4),
  };
  dispatch(SHADERS.guide, 'buildGuide', groupsFor(stripes, THREADS), bindings);
  return bindings;
}

/**
 * Leaves the summary, the sorted sample in the list, each item's bucket in `bucketOf`, and the curve index and prefix at
 * the start of each bucket, and at the end, in `bucketCounts` and `bucketLoads`. With no sample it leaves only the first.
 */
export function recordBuckets(recorder: Recorder, layout: ItemLayout): void {
  const length = sampleLength(layout);
  if (length === 0) {
    recordSummary(recorder, layout);
    return;
  }
  recorder.stage('summary', (dispatch) => dispatch(SHADERS.summary, 'summarise', groupsFor(layout.count)));
  recorder.stage('sample', (dispatch) => dispatch(SHADERS.sample, 'listSample', groupsFor(length, THREADS)));
  recordSort(recorder, length, 'sort sample');
  recorder.stage('buckets', (dispatch) => {
    const search = dispatchGuide(recorder, dispatch, 'list', length);
    dispatch(SHADERS.buckets, 'fillBuckets', groupsFor(layout.count), search);
    const scan = {
      listLength: recorder.workspace.constant('noLimit', () => Uint32Array.of(2 ** 32 - 1)),
      scanLoads: 'bucketLoads',
      scanCounts: recorder.head('bucketCounts', (length + 2) * 4),
    } as const;
    const groups = groupsFor(length + 2);
    if (groups > 1) dispatch(SHADERS.scan, 'sumBlocks', groups, scan);
    dispatch(SHADERS.scan, 'scanBlocks', groups, scan);
  });
}

export function recordListAll(recorder: Recorder, layout: ItemLayout): void {
  recorder.stage('list', (dispatch) => dispatch(SHADERS.sample, 'listAll', groupsFor(layout.count)));
}

/** Lists the items of the buckets whose bit is set in `marks`. */
export function recordListMarked(recorder: Recorder, layout: ItemLayout, bindings?: Bindings): void {
  recorder.stage('compact', (dispatch) => {
    const groups = groupsFor(layout.count, 32 * THREADS);
    dispatch(SHADERS.compact, 'chooseItems', groups, bindings);
    dispatch(SHADERS.compact, 'listChosen', groups, bindings);
  });
}

/** For the sorted list: the prefix and the curve index just after each item, in PREFIX_BUFFERS. */
export function recordPrefixes(recorder: Recorder, layout: ItemLayout, capacity: number): void {
  recorder.stage('scan', (dispatch) => {
    const bucketOf = layout.bucketSize === 0 ? 'unread' : 'bucketOf';
    dispatch(SHADERS.weigh, 'weigh', groupsFor(capacity), { ...PREFIX_BUFFERS, bucketOf });
    dispatch(SHADERS.scan, 'scanBlocks', groupsFor(capacity), PREFIX_BUFFERS);
  });
}

/** Packs the sorted list's sums into `spareKeys`, `width` bytes each, and gives the bytes that they take. */
export function recordSums(recorder: Recorder, length: number, width: number): number {
  if (length * width === 0) return 0;
  recorder.workspace.constant('sumWidth', () => Uint32Array.of(width), width);
  recorder.stage('loads', (dispatch) =>
    dispatch(SHADERS.listSums, 'packSums', groupsFor(length), { packedSums: 'spareKeys' }),
  );
  return 4 * Math.ceil((length * width) / 4);
}

/** `cutsAtSlots` fills `cutKeys` and `cutItems` from `cutSlots`; `findRuns` fills `runSlots` from `cutKeys`. */
export function recordLookUp(recorder: Recorder, entryPoint: 'cutsAtSlots' | 'findRuns', cutCount: number): void {
  if (cutCount === 0) return;
  const cutKeys = recorder.head('cutKeys', cutCount * 8);
  recorder.stage('look up', (dispatch) =>
    dispatch(SHADERS.lookUp, entryPoint, groupsFor(cutCount, THREADS), { cutKeys }),
  );
}

/** Fills `owners` from `cutKeys`, `cutItems` and `rangeOwners`. There is at least one cut, if only NEVER. */
export function recordAssign(recorder: Recorder, layout: ItemLayout, cutCount: number, bindings?: Bindings): void {
  recorder.stage('assign', (dispatch) => {
    const search = dispatchGuide(recorder, dispatch, 'cut', cutCount);
    dispatch(SHADERS.assign, 'assign', groupsFor(layout.count), { ...search, ...bindings });
  });
}
