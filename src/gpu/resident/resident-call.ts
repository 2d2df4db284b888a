// One `balance` or `rebalance` on resident items. Its results are kept in buffers of its own while the task runs, and
// reach the caller's only at the end, so a call that fails leaves those as they were.
import type { CheckedItems } from '../../core/backend.js';
import type { GpuBackend } from '../backend.js';
import type { Keep } from '../call.js';
import { jobOf } from '../columns.js';
import { encodeParams, groupsFor } from '../params.js';
import type { RoundTrips } from '../round-trip.js';
import { SHADERS } from '../shaders.js';
import type { CheckedMoveTargets, Outputs } from './check-call.js';
import { listMoves, type MoveListing } from './list-moves.js';
import { columnBehind, DevicePasses } from './passes.js';
import type { ResidentMoves } from './types.js';

const keptBuffer = (proxy: Uint32Array): GPUBuffer => (columnBehind(proxy).source as GPUBufferBinding).buffer;

export class ResidentCall {
  readonly passes: DevicePasses;
  readonly release: () => void;
  private readonly trips: RoundTrips;
  private keptCount = 0;

  constructor(
    private readonly backend: GpuBackend,
    private readonly items: CheckedItems,
    private readonly outputs: Outputs,
  ) {
    ({ trips: this.trips, release: this.release } = backend.resultPool.take());
    this.passes = new DevicePasses(this.trips, items);
  }

  readonly keep: Keep = () => this.trips.workspace.reserve(`kept ${this.keptCount++}`, this.items.count * 4);

  /** After the task, so that it can use the workspace that held the items. */
  async listMoves(listing: MoveListing, targets: CheckedMoveTargets): Promise<ResidentMoves['pairs']> {
    const { trips, release } = this.backend.pool.take();
    return listMoves(trips, this.items, listing, targets).finally(release);
  }

  async readOrder(order: Uint32Array): Promise<Uint32Array> {
    const bytes = this.items.count * 4;
    const { answers } = await this.trips.run({}, ({ workspace, encoder }) => {
      encoder.copyBufferToBuffer(keptBuffer(order), 0, workspace.reserve('answers', bytes), 0, bytes);
      return { answers: bytes };
    });
    return new Uint32Array(answers);
  }

  /** Queues the writes to the caller's buffers, and does not wait for them. */
  async publish(owners: Int32Array, order: Uint32Array | undefined): Promise<void> {
    const { job, bindings } = jobOf(this.items, 0, this.outputs.owners);
    if (job.count === 0) return;
    await this.trips.run(bindings, (recorder) => {
      recorder.workspace.upload('params', encodeParams(job, null, null));
      const assigned = columnBehind(owners).source;
      recorder.stage('write owners', (dispatch) =>
        dispatch(SHADERS.writeOwners, 'writeOwners', groupsFor(job.count), { assigned }),
      );
      const target = this.outputs.order;
      if (order && target)
        recorder.encoder.copyBufferToBuffer(keptBuffer(order), 0, target.buffer, target.offset, job.count * 4);
      return {};
    });
  }
}
