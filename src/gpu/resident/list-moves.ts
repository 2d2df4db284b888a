// Lists the moved items on the device, and counts them by their pair of parts: compact, sort by pair, compact again.
import type { CheckedItems } from '../../core/backend.js';
import { jobOf } from '../columns.js';
import { SUMMARY } from '../layouts.js';
import { encodeParams, groupsFor } from '../params.js';
import type { Recorder } from '../recorder.js';
import type { RoundTrips } from '../round-trip.js';
import { SHADERS } from '../shaders.js';
import * as stages from '../stages.js';
import type { CheckedMoveTargets } from './check-call.js';
import { columnBehind, type OwnerChange } from './passes.js';
import type { ResidentMoves } from './types.js';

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

function recordCopies(recorder: Recorder, { item, from, to }: CheckedMoveTargets, movedCount: number): void {
  const { workspace, encoder } = recorder;
  const bytes = movedCount * 4;
  if (item) encoder.copyBufferToBuffer(workspace.buffer('listItems'), 0, item.buffer, item.offset, bytes);
  if (!from && !to) return;
  recorder.stage('split pairs', (dispatch) =>
    dispatch(SHADERS.movePairs, 'splitPairs', groupsFor(movedCount), { pairColumns: 'spareKeys' }),
  );
  if (from) encoder.copyBufferToBuffer(workspace.buffer('spareKeys'), 0, from.buffer, from.offset, bytes);
  if (to) encoder.copyBufferToBuffer(workspace.buffer('spareKeys'), bytes, to.buffer, to.offset, bytes);
}

export interface MoveListing {
  change: OwnerChange;
  partCount: number;
  movedCount: number;
}

export async function listMoves(
  trips: RoundTrips,
  items: CheckedItems,
  { change: { before, after, successors }, partCount, movedCount }: MoveListing,
  targets: CheckedMoveTargets,
): Promise<ResidentMoves['pairs']> {
  if (movedCount === 0) return { from: new Int32Array(0), to: new Int32Array(0), count: new Uint32Array(0) };
  const { workspace } = trips;
  const { job } = jobOf(items, 0, columnBehind(before));
  await trips.run({}, (recorder) => {
    stages.reserveFixed(workspace);
    stages.reserveBucketed(workspace, job.count);
    stages.reserveList(workspace, movedCount);
    workspace.reserve('keys', job.count * 8);
    const onlyBucketOne = Uint32Array.of(0b10);
    workspace.uploadAll({
      params: encodeParams(job, null, null),
      successors,
      marks: onlyBucketOne,
      summary: pairBits(successors.length, partCount),
    });
    const owners = { previousOwners: columnBehind(before).source, assigned: columnBehind(after).source };
    recorder.stage('flag moves', (dispatch) => dispatch(SHADERS.flagMoves, 'flagMoves', groupsFor(job.count), owners));
    stages.recordListMarked(recorder, job);
    recordCopies(recorder, targets, movedCount);
    stages.recordSort(recorder, movedCount);
    return {};
  });

  const likely = Math.min(movedCount, LIKELY_PAIRS * (partCount + successors.length));
  const first = await trips.run({}, (recorder) => {
    const ofMoved = { ...job, count: movedCount };
    workspace.upload('params', encodeParams(ofMoved, null, null));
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
