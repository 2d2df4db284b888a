// Counts the workspace's items into buckets, for each kind of key: a sample first, to plan the buckets, then all items.
import type { Task } from '../core/task.js';
import type { Frame, Positions } from '../core/types.js';
import { wordsOf } from '../core/words.js';
import { useFrame } from './points.js';
import type { Workspace } from './workspace.js';

/** Each sampled item costs the calling thread a miss in the cache. The smaller sample does for evenly spread keys. */
const SAMPLE_SIZES = [1024, 4096];

/**
 * @param dimensions 0 with keys
 * @param keySample writes the keys of some items to an address
 */
function planBuckets(
  workspace: Workspace,
  dimensions: number,
  hasFewCuts: boolean,
  keySample: (items: Uint32Array, keys: number) => void,
): void {
  const { kernels } = workspace;
  const items = kernels.SAMPLE_ITEMS.value / 4;
  let size = 0;
  for (const most of SAMPLE_SIZES) {
    size = kernels.chooseSample(most);
    if (size > 0) keySample(workspace.u32.subarray(items, items + size), kernels.SAMPLE_KEYS.value);
    if (kernels.planEvenBuckets(size, hasFewCuts) || size < most) break;
  }
  kernels.planBuckets(size, hasFewCuts ? dimensions : 0);
  kernels.clearCounts();
}

function pickKeys(words: Uint32Array, items: Uint32Array, picked: Uint32Array): void {
  for (let index = 0; index < items.length; index++) {
    picked[2 * index] = words[2 * items[index]];
    picked[2 * index + 1] = words[2 * items[index] + 1];
  }
}

export function* arrangeKeys(workspace: Workspace, keys: BigUint64Array, hasFewCuts: boolean): Task<void> {
  planBuckets(workspace, 0, hasFewCuts, (items, sampleKeys) =>
    pickKeys(wordsOf(keys), items, workspace.u32.subarray(sampleKeys / 4)),
  );
  const at = workspace.kernels.keysOfChunk(0) >>> 0;
  yield* workspace.share('arrangeKeys', {
    inputs: [{ values: keys, perItem: 1, type: 'u64', at, stays: true }],
  });
  workspace.scanBuckets();
}

/**
 * @param hasCells whether the workspace still holds the cells that `findExtent` kept
 * @param hasFewCuts whether few items are likely to need their whole keys
 */
export function* arrangeOnCurve(
  workspace: Workspace,
  positions: Positions,
  frame: Frame,
  hasCells: boolean,
  hasFewCuts: boolean,
): Task<void> {
  const { kernels } = workspace;
  const stager = useFrame(workspace, frame, positions);
  planBuckets(workspace, frame.dimensions, hasFewCuts, (items, keys) => {
    stager.pick(items, workspace.stage);
    kernels.quantise(workspace.stage, items.length, keys);
    kernels.hilbertKeys(keys, items.length, frame.dimensions, keys, 0);
  });
  if (hasCells && !frame.periodic && kernels.fitChunkCells()) yield* workspace.share('arrangeCells');
  else yield* workspace.share('arrangeOnCurve', { inputs: [stager.input] });
  workspace.scanBuckets();
}
