// Lists the moved items on the device, and counts them by their pair of parts: compact, sort by pair, compact again.

import { DeviceColumn, onDevice } from '../core/columns.js';
import type { DeviceItems } from '../core/view.js';
import type { DeviceMoves, OwnerChange } from '../partition/moves.js';
import type { MovePairs } from '../partition/rebalance-types.js';
import { layoutOf, sourceOf } from './columns.js';
import { SUMMARY } from './layouts.js';
import { encodeParams, groupsFor, type ItemLayout } from './params.js';
import type { Recorder } from './recorder.js';
import type { ResultTrips, RoundTrips } from './round-trip.js';
import { SHADERS } from './shaders.js';
import * as stages from './stages.js';

/** So many pairs a part are read back with their number. Any more take another wait. */
const LIKELY_PAIRS = 8;

/** In place of a summary: the sort looks only at the bits in which keys differ, and these are all that can. */
function pairBits(previousCount: number, partCount: number): Uint32Array {
  const masks = [partCount, previousCount].map((count) => 2 ** (32 - Math.clz32(count - 1)) - 1);
  const words = new Uint32Array(SUMMARY.bytes / 4);
  words.set(masks, SUMMARY.at.ones);
  words.set(masks, SUMMARY.at.zeros);
  return words;
}

/** Copies the list, in input order, into columns of its own. */
function recordColumns(recorder: Recorder, results: ResultTrips, count: number): Omit<DeviceMoves, 'pairs'> {
  const [item, from, to] = [results.newColumn(count), results.newColumn(count), results.newColumn(count)];
  const bytes = count * 4;
  recorder.stage('split pairs', (dispatch) =>
    dispatch(SHADERS.movePairs, 'splitPairs', groupsFor(count), { pairColumns: 'spareKeys' }),
  );
  recorder.copy('listItems', sourceOf(item), bytes);
  recorder.copy('spareKeys', sourceOf(from), bytes);
  recorder.copy({ buffer: recorder.workspace.buffer('spareKeys'), offset: bytes }, sourceOf(to), bytes);
  return { count, item, from, to };
}

export async function listMoves(
  trips: RoundTrips,
  results: ResultTrips,
  items: DeviceItems,
  { before, after, successors }: OwnerChange,
  partCount: number,
  movedCount: number,
): Promise<DeviceMoves> {
  const none = new DeviceColumn(undefined);
  let columns = { count: 0, item: none, from: none, to: none };
  if (movedCount === 0)
    return { ...columns, pairs: { from: new Int32Array(), to: new Int32Array(), count: new Uint32Array() } };
  const { workspace } = trips;
  const { layout } = layoutOf(items, 0, onDevice(before));
  await trips.run({}, (recorder) => {
    stages.reserveFixed(workspace);
    stages.reserveBucketed(workspace, layout.count);
    stages.reserveList(workspace, movedCount);
    workspace.reserve('keys', layout.count * 8);
    const onlyBucketOne = Uint32Array.of(0b10);
    workspace.uploadAll({
      params: encodeParams(layout, null, null),
      successors,
      marks: onlyBucketOne,
      summary: pairBits(successors.length, partCount),
    });
    const owners = { previousOwners: sourceOf(onDevice(before)), assigned: sourceOf(onDevice(after)) };
    recorder.stage('flag moves', (dispatch) =>
      dispatch(SHADERS.flagMoves, 'flagMoves', groupsFor(layout.count), owners),
    );
    stages.recordListMarked(recorder, layout);
    columns = recordColumns(recorder, results, movedCount);
    stages.recordSort(recorder, movedCount);
    return {};
  });
  const likely = Math.min(movedCount, LIKELY_PAIRS * (partCount + successors.length));
  return { ...columns, pairs: await readPairs(trips, { ...layout, count: movedCount }, likely) };
}

/** Counts the runs of equal pairs in the sorted list. */
async function readPairs(trips: RoundTrips, ofMoved: ItemLayout, likely: number): Promise<MovePairs> {
  const movedCount = ofMoved.count;
  const first = await trips.run({}, (recorder) => {
    trips.workspace.upload('params', encodeParams(ofMoved, null, null));
    recorder.stage('flag pairs', (dispatch) =>
      dispatch(SHADERS.movePairs, 'flagNewPairs', groupsFor(movedCount), { pairColumns: 'spareKeys' }),
    );
    stages.recordListMarked(recorder, ofMoved);
    return { listLength: 4, listKeys: likely * 8, listItems: likely * 4 };
  });
  const [length] = new Uint32Array(first.listLength);
  const read = length <= likely ? first : await trips.run({}, () => ({ listKeys: length * 8, listItems: length * 4 }));
  const [pairs, starts] = [new Int32Array(read.listKeys), new Uint32Array(read.listItems, 0, length)];
  return {
    from: new Int32Array(length).map((_, pair) => pairs[2 * pair + 1]),
    to: new Int32Array(length).map((_, pair) => pairs[2 * pair]),
    count: starts.map((start, pair) => (starts[pair + 1] ?? movedCount) - start),
  };
}
