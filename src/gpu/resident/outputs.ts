// How a balancer's results on the device reach the caller.

import type { DeviceColumn } from '../../core/columns.js';
import type { DeviceItems } from '../../core/view.js';
import { layoutOf, sourceOf } from '../columns.js';
import { encodeParams, groupsFor } from '../params.js';
import type { RoundTrips } from '../round-trip.js';
import { SHADERS } from '../shaders.js';
import { forgetStatusOf } from './kept-status.js';

/** The first `length` values of a column, for a target. Either is undefined if the caller did not ask for it. */
export type ColumnCopy = [column: DeviceColumn | undefined, target: GPUBufferBinding | undefined, length: number];

export async function readColumn(trips: RoundTrips, column: DeviceColumn, length: number): Promise<Uint32Array> {
  const { answers } = await trips.run({}, (recorder) => {
    recorder.workspace.reserve('answers', length * 4);
    recorder.copy(sourceOf(column), 'answers', length * 4);
    return { answers: length * 4 };
  });
  return new Uint32Array(answers);
}

/** Submits before it returns, and does not wait for the device. It is one submission, so all is written or nothing. */
export async function writeOutputs(
  trips: RoundTrips,
  items: DeviceItems,
  owners: DeviceColumn,
  ownersTarget: DeviceColumn,
  copies: ColumnCopy[],
): Promise<void> {
  if (items.count === 0) return;
  forgetStatusOf(ownersTarget);
  const { layout, bindings } = layoutOf(items, 0, ownersTarget);
  await trips.run(bindings, (recorder) => {
    const version = `${items.count} ${ownersTarget.offset} ${ownersTarget.stride}`;
    recorder.workspace.constant('params', () => encodeParams(layout, null, null), version);
    recorder.stage('write owners', (dispatch) =>
      dispatch(SHADERS.writeOwners, 'writeOwners', groupsFor(layout.count), { assigned: sourceOf(owners) }),
    );
    for (const [column, target, length] of copies) {
      if (column?.binding && target) recorder.copy(column.binding, target, length * 4);
    }
    return {};
  });
}
