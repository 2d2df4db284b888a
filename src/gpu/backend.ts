import type { LoadHints, LocalBackend } from '../backend/backend.js';
import { hostPasses, sampleArrays, surveyedPositions } from '../backend/host-passes.js';
import { type CheckedItems, isOnDevice, type LoadedItems, type Survey } from '../core/backend.js';
import { badLoad, badPosition, findBadValue } from '../core/check-items.js';
import { CurvecutError } from '../core/errors.js';
import { chooseLoadScale } from '../core/loads.js';
import type { Frame } from '../core/types.js';
import { frameAround } from '../space/frame.js';
import { type Arrangement, Call } from './call.js';
import { jobOf } from './columns.js';
import { GpuCurveView } from './curve-view.js';
import { GpuGhosts } from './ghosts.js';
import { guard } from './guard.js';
import { compileAll } from './kernels.js';
import { chooseBucketSize, frameOfBounds } from './params.js';
import { devicePasses } from './passes.js';
import { ResultTrips, TripsPool } from './round-trip.js';
import { SHADERS } from './shaders.js';
import { decodeExtent, decodeGathered, decodeSurvey, firstBadItem } from './survey.js';
import { largestBuffer } from './workspace.js';

const CALL_SHADERS = [
  'survey',
  'concludeSurvey',
  'hilbertKeys',
  'formulaKeys',
  'leafKeys',
  'summary',
  'sample',
  'radixSort',
  'guide',
  'buckets',
  'scan',
  'compact',
  'listLoads',
  'lookUp',
  'assign',
  'rekeyList',
  'ghostClumps',
  'ghostCopies',
] as const;

export interface GpuBackend extends LocalBackend {
  /** Holds the columns that calls on resident items make. */
  readonly results: ResultTrips;
  /** Compiles what a call on arrays needs, a shader at a time, so that the host's other work goes on. */
  compile(): Promise<void>;
  /** False if the items are too large for the device's buffers. */
  fits(items: CheckedItems): boolean;
  /** Frees the buffers, and fails a pending call with DESTROYED. The device is left alone. */
  destroy(): void;
}

/** Throws the error for the first bad value, which is fetched if only the device has it. */
async function checkSurvey(call: Call, items: CheckedItems, bytes: ArrayBuffer): Promise<void> {
  const { job } = call;
  const item = firstBadItem(bytes);
  if (item === undefined) return;
  if (!isOnDevice(items)) throw findBadValue(items);
  const { positions, loads } = decodeGathered(await call.gather(Uint32Array.of(item)), job);
  const axis = positions.findIndex((value) => !Number.isFinite(value));
  throw axis < 0
    ? badLoad(items.loadsName ?? 'loads', item, loads[0])
    : badPosition(item * job.dimensions + axis, job.dimensions, positions[axis]);
}

/** Whether `surveyAndArrange` used this frame and scale. */
function isFresh(items: CheckedItems, survey: Survey, frame: Frame | null, loadScale: number | null): boolean {
  const fresh = items.positions ? (frameOfBounds(items) ?? frameAround(survey.extent, items.dimensions)) : null;
  return JSON.stringify(frame) === JSON.stringify(fresh) && loadScale === chooseLoadScale(survey, false);
}

async function load(
  call: Call,
  items: CheckedItems,
  { expectsFreshCurve }: LoadHints,
): Promise<Omit<LoadedItems, 'release'>> {
  const first = expectsFreshCurve
    ? await call.surveyAndArrange(frameOfBounds(items))
    : { ...(await call.survey()), arrangement: undefined };
  await checkSurvey(call, items, first.survey);
  const sample = isOnDevice(items) ? decodeGathered(first.gathered, call.job).positions : surveyedPositions(items);
  const survey = decodeSurvey(first.survey, call.job, sample);
  let ready: Arrangement | undefined = first.arrangement;
  return {
    survey,
    sample: async (chosen) =>
      isOnDevice(items)
        ? decodeGathered(await call.gather(Uint32Array.from(chosen)), call.job)
        : sampleArrays(items, chosen),
    extentWithin: async (box) => decodeExtent(await call.surveyWithin(box), call.job.dimensions),
    async arrange(frame, loadScale, formula) {
      const arrangement = !formula && ready && isFresh(items, survey, frame, loadScale) ? ready : undefined;
      ready = undefined;
      return new GpuCurveView(call, arrangement ?? (await call.arrange(frame, loadScale, formula)));
    },
  };
}

/**
 * Each set of loaded items has a workspace to itself, which the next set takes over on release. After GPU_FAILED the
 * backend works again, unless the device is lost.
 * @param bucketSizeOf lets tests put small inputs into buckets
 */
export function createGpuBackend(device: GPUDevice, bucketSizeOf = chooseBucketSize): GpuBackend {
  const [pool, results] = [new TripsPool(device), new ResultTrips(device)];

  /** The widest buffer holds the keys, or the places if they come from the host. */
  function mostItems(items: CheckedItems): number {
    return Math.floor(largestBuffer(device) / (isOnDevice(items) ? 8 : jobOf(items, 0).job.places.stride));
  }

  function begin(items: CheckedItems, bucketSize: number): { call: Call; release(): void } {
    if (items.count > mostItems(items)) {
      const [got, most] = [items.count, mostItems(items)].map((count) => count.toLocaleString('en-US'));
      const message = `too many items for this GPU's buffers: got ${got}, and they hold ${most}; use the CPU backend`;
      throw new CurvecutError('LIMIT_EXCEEDED', message);
    }
    const { trips, release } = pool.take();
    return { call: new Call(trips, items, bucketSize, isOnDevice(items) ? results : undefined), release };
  }

  return {
    name: 'gpu',
    results,
    async compile() {
      for (const name of CALL_SHADERS) await guard(device, () => compileAll(device, [SHADERS[name]]));
    },
    fits: (items) => items.count <= mostItems(items),
    async load(items, hints = {}) {
      const { call, release } = begin(items, bucketSizeOf(items.count));
      try {
        return { ...(await load(call, items, hints)), release };
      } catch (error) {
        release();
        throw error;
      }
    },
    passes: (items) => (isOnDevice(items) ? devicePasses(results, pool, items) : hostPasses(items)),
    openGhosts: (input) => new GpuGhosts(pool, input),
    async locate(items, table) {
      const { call, release } = begin(items, 0);
      try {
        const { survey, owners } = await call.locate(table);
        await checkSurvey(call, items, survey);
        return owners;
      } finally {
        release();
      }
    },
    destroy() {
      pool.destroy();
      results.destroy();
    },
  };
}
