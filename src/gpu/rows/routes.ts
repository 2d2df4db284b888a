// Lists a rank's ghosts for other ranks on the device, and leaves them there. The host reads only where each one goes.

import type { Candidates } from '../../backend/ghost-kernels.js';
import { checkLimit } from '../../core/limits.js';
import { type GpuGhosts, TOTAL_BYTES, totalOf } from '../ghosts.js';
import { SUMMARY, THREADS } from '../layouts.js';
import { groupsFor } from '../params.js';
import { recordSort, reserveList } from '../stages.js';
import { USAGE } from '../workspace.js';
import { ROUTES } from './shaders.js';

export interface DeviceRoutes {
  /** Of each ghost, in the order of their ranks. */
  destinations: Uint8Array | Uint16Array | Uint32Array;
  /**
   * Each ghost's item, then for each the word at which its shift begins, and then those shifts. It belongs to no workspace,
   * since an exchange has no end. Undefined if there are no ghosts.
   */
  buffer: GPUBuffer | undefined;
}

/**
 * @param ranks of each destination
 * @param lengths for each destination, what to add to each coordinate
 */
export async function keepRoutes(
  kernels: GpuGhosts,
  candidates: Candidates,
  ranks: Int32Array,
  lengths: Float64Array<ArrayBuffer>,
): Promise<DeviceRoutes> {
  const count = await kernels.countCopies(candidates);
  if (count === 0) return { destinations: new Uint8Array(), buffer: undefined };
  const { workspace } = kernels.trips;
  const size = 8 * count + lengths.byteLength;
  checkLimit("bytes of this rank's list of ghosts for this device's buffers", size, workspace.largestBuffer);
  const Packed = ranks.length <= 2 ** 8 ? Uint8Array : ranks.length <= 2 ** 16 ? Uint16Array : Uint32Array;
  const job = new Int32Array(2 + ranks.length);
  job.set([8 * Packed.BYTES_PER_ELEMENT, (2 * lengths.length) / ranks.length]);
  job.set(ranks, 2);
  // The radix sort skips the bits that no rank has.
  const summary = new Uint32Array(SUMMARY.bytes / 4);
  summary[SUMMARY.at.ones] = summary[SUMMARY.at.zeros] = ranks.reduce((bits, rank) => bits | rank);

  let buffer!: GPUBuffer;
  const { spareItems, groupCopies } = await kernels.trips.run(kernels.bindings, (recorder) => {
    const { device } = workspace;
    buffer = device.createBuffer({ label: 'curvecut routes', size, usage: USAGE.STORAGE | USAGE.COPY_DST });
    kernels.trips.handedOut.add(buffer);
    device.queue.writeBuffer(buffer, 8 * count, lengths);
    reserveList(workspace, count);
    workspace.uploadAll({ listLength: Uint32Array.of(count), summary });
    const bindings = { job: workspace.upload('rowJobs', job), routes: { buffer } };
    kernels.recordCopies(recorder, 0, count);
    recorder.stage('routes', (dispatch) => dispatch(ROUTES, 'keyByRank', groupsFor(count, THREADS), bindings));
    recordSort(recorder, count);
    recorder.stage('routes', (dispatch) => dispatch(ROUTES, 'writeRoutes', groupsFor(count, THREADS), bindings));
    return { spareItems: 4 * Math.ceil((count * Packed.BYTES_PER_ELEMENT) / 4), groupCopies: TOTAL_BYTES };
  });
  totalOf(groupCopies);
  return { destinations: new Packed(spareItems, 0, count), buffer };
}
