import type { ItemPasses, LoadHints, LocalBackend } from '../backend/backend.js';
import type { DeviceGhostInput, GhostInput } from '../backend/ghost-kernels.js';
import { hostPasses, sampleArrays, surveyedPositions } from '../backend/host-passes.js';
import { badLoad, findBadValue } from '../core/check-items.js';
import { CurvecutError } from '../core/errors.js';
import { formatCount } from '../core/format-number.js';
import { chooseLoadScale, type LoadSummary } from '../core/loads.js';
import { spreadIndices } from '../core/sample.js';
import type { Frame } from '../core/types.js';
import { type CheckedItems, type HostItems, isOnDevice, type LoadedItems } from '../core/view.js';
import { frameAround } from '../space/frame.js';
import type { OwnerTable } from '../space/plan.js';
import { GpuBoxes } from './boxes.js';
import { type Arrangement, Call, type Surveyed } from './call.js';
import { layoutOf } from './columns.js';
import { GpuCurveView } from './curve-view.js';
import { foreseeCuts } from './find-items.js';
import { GpuGhosts } from './ghosts.js';
import { guard } from './guard.js';
import { compileAll } from './kernels.js';
import { bucketSizeForHost, frameOfBounds } from './params.js';
import { devicePasses } from './passes.js';
import { ResultTrips, TripsPool } from './round-trip.js';
import { BALANCER_SHADERS, OWNER_SHADERS, SORT_SHADERS } from './shaders.js';
import {
  badCoordinateOf,
  decodeExtent,
  decodeGathered,
  decodePositions,
  decodeSurvey,
  firstBadItem,
  GATHERED_BYTES,
} from './survey.js';

/** Throws the error for the first bad value, which is fetched if only the device has it. */
async function checkSurvey(call: Call, items: CheckedItems, bytes: ArrayBuffer): Promise<void> {
  const { layout } = call;
  const item = firstBadItem(bytes);
  if (item === undefined) return;
  if (!isOnDevice(items)) throw findBadValue(items);
  const { positions, loads } = decodeGathered(await call.gather(Uint32Array.of(item)), layout);
  throw badCoordinateOf(item, positions) ?? badLoad(items.loadsName ?? 'loads', item, loads[0]);
}

async function load(
  call: Call,
  items: CheckedItems,
  hints: LoadHints,
  foreseenCuts?: BigUint64Array,
): Promise<Omit<LoadedItems, 'release'>> {
  const { curveFrame, boxes, sampleSize = 0 } = hints;
  const given = curveFrame === 'fresh' ? frameOfBounds(items) : (curveFrame ?? null);
  const foreseen = spreadIndices(items.count, sampleSize);
  const first: Surveyed & { arrangement?: Arrangement; loads?: LoadSummary } = curveFrame
    ? await call.surveyAndArrange(given, boxes, foreseenCuts)
    : await (sampleSize > 0 ? call.surveyAndWeigh(sampleSize) : call.survey(boxes));
  await checkSurvey(call, items, first.survey);
  const surveyedBytes = first.gathered.byteLength - foreseen.length * GATHERED_BYTES;
  const sample = isOnDevice(items)
    ? decodePositions(new Float64Array(first.gathered, 0, surveyedBytes / 8), call.layout)
    : surveyedPositions(items);
  const survey = decodeSurvey(first.survey, call.layout, sample);
  let ready: Arrangement | undefined = first.arrangement;
  let weighed = first.loads && { loads: first.loads, loadScale: chooseLoadScale(survey, false) };
  /** Whether `surveyAndArrange` used this frame and scale. */
  const wasUsed = (frame: Frame | null, loadScale: number | null): boolean => {
    const used = items.positions ? (given ?? frameAround(survey.extent, items.dimensions)) : null;
    return JSON.stringify(frame) === JSON.stringify(used) && loadScale === chooseLoadScale(survey, false);
  };
  return {
    survey,
    outside: boxes && Float64Array.from(new Uint32Array(first.outside)),
    async sample(chosen) {
      if (!isOnDevice(items)) return sampleArrays(items, chosen);
      const isForeseen = chosen.length === foreseen.length && chosen.every((item, at) => item === foreseen[at]);
      const gathered = isForeseen ? first.gathered.slice(surveyedBytes) : await call.gather(new Uint32Array(chosen));
      return decodeGathered(gathered, call.layout);
    },
    extentWithin: async (box) => decodeExtent(await call.surveyWithin(box), call.layout.dimensions),
    async arrange(frame, loadScale) {
      const arrangement = ready && wasUsed(frame, loadScale) ? ready : undefined;
      ready = undefined;
      return new GpuCurveView(call, arrangement ?? (await call.arrange(frame, loadScale)));
    },
    async openBoxes(frame, loadScale, axis) {
      ready = undefined;
      if (weighed?.loadScale !== loadScale) weighed = { loads: await call.weigh(loadScale), loadScale };
      return new GpuBoxes(call, frame, loadScale, axis, weighed.loads);
    },
  };
}

/**
 * Each set of loaded items has a workspace to itself, which the next set takes over on release. After GPU_FAILED the
 * backend works again, unless the device is lost.
 */
export class GpuBackend implements LocalBackend {
  readonly name = 'gpu';
  /** Holds the columns that calls on resident items make. */
  readonly results: ResultTrips;
  readonly pool: TripsPool;

  /** @param bucketSizeOf lets tests put small inputs into buckets */
  constructor(
    private readonly device: GPUDevice,
    private readonly bucketSizeOf = bucketSizeForHost,
  ) {
    [this.pool, this.results] = [new TripsPool(device), new ResultTrips(device)];
  }

  /** Compiles what a call on arrays needs, a shader at a time, so that the host's other work goes on. */
  async compile(): Promise<void> {
    for (const shader of Object.values({ ...OWNER_SHADERS, ...SORT_SHADERS, ...BALANCER_SHADERS })) {
      await guard(this.device, () => compileAll(this.device, [shader]));
    }
  }

  /** Null if the items fit the device's buffers. The widest holds the keys, or the places if those come from the host. */
  whyTooMany(items: CheckedItems): string | null {
    const most = Math.floor(
      this.results.workspace.largestBuffer / (isOnDevice(items) ? 8 : layoutOf(items, 0).layout.places.stride),
    );
    if (items.count <= most) return null;
    const [got, held] = [items.count, most].map(formatCount);
    return `${got} items are too many for the GPU's buffers, which hold ${held}`;
  }

  async load(items: CheckedItems, hints: LoadHints = {}): Promise<LoadedItems> {
    this.checkRoom(items);
    const { trips, release } = this.pool.take();
    const foreseenCuts = foreseeCuts(items.count, items.loads !== undefined, hints);
    const call = new Call(
      trips,
      items,
      this.bucketSizeOf(items.count, hints.cutCount, foreseenCuts === undefined),
      isOnDevice(items) ? this.results : undefined,
    );
    try {
      return { ...(await load(call, items, hints, foreseenCuts)), release };
    } catch (error) {
      release();
      throw error;
    }
  }

  passes(items: CheckedItems): ItemPasses {
    this.checkRoom(items);
    return isOnDevice(items) ? devicePasses(this.results, items) : hostPasses(items);
  }

  async locate(items: HostItems, table: OwnerTable): Promise<Int32Array> {
    this.checkRoom(items);
    const { trips, release } = this.pool.take();
    const { survey, owners } = await new Call(trips, items, 0).locate(table).finally(release);
    if (firstBadItem(survey) !== undefined) throw findBadValue(items);
    return owners;
  }

  readonly openGhosts = (input: GhostInput | DeviceGhostInput): GpuGhosts => {
    this.checkRoom(input.items);
    return new GpuGhosts(this.pool, input);
  };

  /** Frees the buffers, and fails a pending call with DESTROYED. The device is left alone. */
  destroy(): void {
    this.pool.destroy();
    this.results.destroy();
  }

  private checkRoom(items: CheckedItems): void {
    const problem = this.whyTooMany(items);
    const advice = isOnDevice(items) ? 'request larger limits for the device' : 'use backend auto or cpu';
    if (problem) throw new CurvecutError('LIMIT_EXCEEDED', `${problem}; ${advice}`);
  }
}
