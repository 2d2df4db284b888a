// Steps between levels; see wasm/graph/coarsen.ts.
import { isPauseDue, type Task } from '../../core/task.js';
import type { SetList } from '../../partition/sets.js';
import type { Job } from './job.js';
import type { GraphWorkspace } from './workspace.js';

function* contract(space: GraphWorkspace): Task<void> {
  yield* space.overItemsInOrder('formClusters');
  const clusters = space.kernels.beginContraction();
  yield* space.overItems('contractClusters', clusters);
  yield* space.overItemsInOrder('closeGap', clusters);
  space.kernels.endContraction();
}

/** Makes a coarser level the current one. */
export function* coarsen(job: Job, keepsOwners: boolean, joinsStrangers: boolean): Task<void> {
  const { space, kernels } = job;
  const most = job.effort.growth / kernels.itemCount();
  kernels.beginClusters(job.seed++, most * job.size, most * job.totalLoad, keepsOwners, joinsStrangers);
  yield* space.overItems('chooseNeighbours');
  yield* contract(space);
}

/** Makes a level on which each set is one item. */
export function* contractSets(space: GraphWorkspace, { starts, members }: SetList, numbers: Int32Array): Task<void> {
  const address = space.kernels.beginClusters(0, space.kernels.itemCount(), Number.MAX_SAFE_INTEGER, false, false);
  const choices = space.view(Int32Array, address).fill(-1);
  for (let set = 0; set + 1 < starts.length; set++) {
    if (isPauseDue(set)) yield;
    for (let at = starts[set] + 1; at < starts[set + 1]; at++)
      choices[numbers[members[at]]] = numbers[members[starts[set]]];
  }
  yield* contract(space);
}

/** Goes back to the finer level, with this one's owners. */
export function* project(space: GraphWorkspace): Task<void> {
  yield* space.overItems('projectOwners', space.kernels.finerCount());
  space.kernels.dropLevel();
}
