import { equal } from 'node:assert/strict';
import { bufferOf, contentsOf, submitted } from '../../bench/gpu/buffers.ts';
import { checkSame } from '../../bench/support/timing.ts';
import { readStatus, STATUS_BYTES } from '../../src/entries/gpu.ts';
import { prepare } from '../../src/gpu/resident/prepare.ts';
import { destroyBuffers, residentOf } from './resident.js';

/** The options of `record` for the items of `balance`, with a buffer for every result. */
export function recordingOf(device, items, { parts, order }) {
  const columns = residentOf(device, items);
  const target = (bytes) => ({ buffer: bufferOf(device, bytes) });
  return {
    ...columns,
    partLoads: target(parts * 8),
    partStarts: target((parts + 1) * 4),
    order: order ? target(columns.count * 4) : undefined,
    status: target(STATUS_BYTES),
  };
}

/** Reads the results back, and destroys the recording's buffers. */
export async function resultsOf(device, recording) {
  const read = (name, Type) => recording[name] && contentsOf(device, recording[name].buffer, Type);
  const results = {
    owners: await read('owners', Int32Array),
    partLoads: await read('partLoads', BigUint64Array),
    partStarts: await read('partStarts', Uint32Array),
    order: await read('order', Uint32Array),
    status: readStatus(await read('status', Uint8Array)),
  };
  destroyBuffers(recording);
  return results;
}

/** `balance`, by way of a recording. */
export async function balanceRecorded(device, items, options, bucketSizeOf) {
  const { parts, strategy } = options;
  const recording = recordingOf(device, items, options);
  const prepared = await prepare(device, { maxCount: recording.count, parts, strategy }, bucketSizeOf);
  await submitted(device, (encoder) => prepared.record(encoder, recording));
  const results = await resultsOf(device, recording);
  prepared.destroy();
  return results;
}

/** Holds every result of a recording to that of `balance`. */
export function checkRecorded({ owners, partLoads, strategy, order }, recorded) {
  equal(recorded.status.error, null);
  equal(recorded.status.strategy, strategy);
  checkSame('owners', recorded.owners, owners);
  checkSame('order', recorded.order ?? [], order ?? []);
  // In two steps, since 2^-loadScale itself may be out of range.
  const half = recorded.status.loadScale >> 1;
  const inUnits = (load) => Number(load) * 2 ** -half * 2 ** (half - recorded.status.loadScale);
  checkSame('partLoads', Float64Array.from(recorded.partLoads, inUnits), partLoads);
  const starts = new Uint32Array(partLoads.length + 1);
  for (const owner of owners) starts[owner + 1]++;
  for (let part = 1; part < starts.length; part++) starts[part] += starts[part - 1];
  checkSame('partStarts', recorded.partStarts, starts);
}
