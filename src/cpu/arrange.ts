// Counts the workspace's items into buckets, for each kind of key: a sample first, to plan the buckets, then all items.
import type { Frame, Positions } from '../core/types.js';
import { wordsOf } from '../core/words.js';
import { type PointStager, useFrame } from './points.js';
import type { Workspace } from './workspace.js';

/** The items of one formula are a box, which has a start and is cut once. */
const CUTS_A_FORMULA = 2;

/**
 * @param keySample writes the keys of some items to an address
 * @param cuts about how many places will be asked about, if that is known
 */
function planBuckets(workspace: Workspace, keySample: (items: Uint32Array, keys: number) => void, cuts = 0): void {
  const { kernels } = workspace;
  const size = kernels.chooseSample();
  const items = kernels.SAMPLE_ITEMS.value / 4;
  if (size > 0) keySample(workspace.u32.subarray(items, items + size), kernels.SAMPLE_KEYS.value);
  kernels.planBuckets(size, cuts);
  kernels.clearCounts();
}

function quantiseSample({ kernels, stage }: Workspace, stager: PointStager, items: Uint32Array, cells: number): void {
  stager.pick(items, stage);
  kernels.quantise(stage, items.length, cells);
}

export function arrangeKeys(workspace: Workspace, keys: BigUint64Array): void {
  planBuckets(workspace, (items, sampleKeys) => {
    const [words, { u32 }] = [wordsOf(keys), workspace];
    for (let index = 0, to = sampleKeys / 4; index < items.length; index++, to += 2) {
      u32[to] = words[2 * items[index]];
      u32[to + 1] = words[2 * items[index] + 1];
    }
  });
  const at = workspace.kernels.keysOfChunk(0) >>> 0;
  workspace.share('arrangeKeys', { inputs: [{ values: keys, perItem: 1, type: 'u64', at, stays: true }] });
  workspace.scanBuckets();
}

/** @param hasCells whether the workspace still holds the cells that `findExtent` kept */
export function arrangeOnCurve(workspace: Workspace, positions: Positions, frame: Frame, hasCells: boolean): void {
  const { kernels } = workspace;
  const stager = useFrame(workspace, frame, positions);
  planBuckets(workspace, (items, keys) => {
    quantiseSample(workspace, stager, items, keys);
    kernels.hilbertKeys(keys, items.length, frame.dimensions, keys, 0);
  });
  if (hasCells && !frame.periodic && kernels.fitChunkCells()) workspace.share('arrangeCells');
  else workspace.share('arrangeOnCurve', { inputs: [stager.input] });
  workspace.scanBuckets();
}

function useFormulas({ kernels, u64 }: Workspace, formulas: BigUint64Array, address: number): void {
  u64.set(formulas, address / 8);
  kernels.useFormulas(address, formulas.byteLength / kernels.FORMULA_BYTES.value);
}

/** The workspace must be laid out to keep cells. */
export function arrangeByFormula(
  workspace: Workspace,
  positions: Positions,
  frame: Frame,
  formula: BigUint64Array,
): void {
  const stager = useFrame(workspace, frame, positions);
  useFormulas(workspace, formula, workspace.reserveQueries(formula.byteLength));
  const keySample = (items: Uint32Array, keys: number): void => {
    quantiseSample(workspace, stager, items, keys);
    workspace.kernels.applyFormula(keys, items.length, keys);
  };
  planBuckets(workspace, keySample, CUTS_A_FORMULA);
  workspace.share('arrangeByFormula', { inputs: [stager.input] });
  workspace.scanBuckets();
}

/** Gives each bucket an owner, and sorts those with exceptions. It leaves the first `keptBytes` of the queries' room free. */
export function planOwners(workspace: Workspace, starts: Float64Array, owners: Int32Array, keptBytes = 0): void {
  const [, startsAt, ownersAt] = workspace.place(keptBytes, starts, owners);
  workspace.kernels.planOwners(startsAt, ownersAt, starts.length);
  workspace.gatherMarked('sortMarked');
}

/** See `CurveView.rekey`. */
export function rearrangeByFormulas(workspace: Workspace, starts: Float64Array, formulas: BigUint64Array): void {
  const { kernels } = workspace;
  const [first, bytesEach] = [workspace.reserveQueries(0), kernels.FORMULA_BYTES.value];
  const addresses = new Int32Array(starts.length);
  for (let range = 0; range < addresses.length; range++) addresses[range] = first + range * bytesEach;
  planOwners(workspace, starts, addresses, formulas.byteLength);
  useFormulas(workspace, formulas, first);
  kernels.chooseFormulas();
  planBuckets(workspace, (items) => kernels.rekeySample(items.length), CUTS_A_FORMULA * starts.length);
  workspace.share('rearrangeByFormulas');
  workspace.scanBuckets();
  // The ranges still start where they did, and the next keys or the owners will change there.
  kernels.listBucketsAt(workspace.place(starts)[0], starts.length);
}
