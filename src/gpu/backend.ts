import type { Backend, CheckedItems, LoadedItems, Survey } from '../core/backend.js';
import { findBadValue, isArrayOf } from '../core/check-items.js';
import { CurvecutError } from '../core/errors.js';
import { sampleArrays } from '../core/sample.js';
import type { Frame, Loads, Positions } from '../core/types.js';
import { Call } from './call.js';
import { GpuCurveView } from './curve-view.js';
import { FORMAT_BYTES, type Format, SURVEY } from './layouts.js';
import { type Column, chooseBucketSize, fromOrdered, type Job } from './params.js';
import { TripsPool } from './round-trip.js';
import { largestBuffer } from './workspace.js';

/** A plan's ranges at ordinal 0: strictly rising keys from 0, and their owners. */
export interface LocateTable {
  frame: Frame | null;
  startKeys: BigUint64Array;
  owners: Int32Array;
}

export interface GpuBackend extends Backend {
  /** False if the items are too large for the device's buffers. */
  fits(items: CheckedItems): boolean;
  locate(items: CheckedItems, table: LocateTable): Promise<Int32Array>;
  /** Frees the buffers, and fails a pending call with DESTROYED. The device is left alone. */
  destroy(): void;
}

const ARRAY_FORMATS = { Uint32Array: 'u32', BigUint64Array: 'u64', Float32Array: 'f32' } as const;

function columnOf(values: Positions | Loads | undefined, width: number): Column {
  const typed = Object.entries(ARRAY_FORMATS).find(([type]) => isArrayOf(values, type));
  const format: Format = values === undefined ? 'none' : (typed?.[1] ?? 'f64');
  return { format, offset: 0, stride: width * FORMAT_BYTES[format] };
}

function jobOf(items: CheckedItems, bucketSize: number): Job {
  const dimensions = items.positions ? items.dimensions : 0;
  return {
    count: items.count,
    dimensions,
    places: columnOf(items.positions ?? items.keys, dimensions || 1),
    loads: columnOf(items.loads, 1),
    owners: { offset: 0, stride: 4 },
    storeKeys: dimensions !== 0,
    bucketSize,
  };
}

/** Null if there is a bad value. */
function decodeSurvey(bytes: ArrayBuffer, { count, dimensions, loads }: Job): Survey | null {
  const { at } = SURVEY;
  const words = new Uint32Array(bytes);
  const wide = new BigUint64Array(bytes);
  if (words[at.notBadPosition] !== 0 || words[at.notBadLoad] !== 0) return null;
  const corner = (field: number): bigint[] => [...wide.subarray(field / 2, field / 2 + dimensions)];
  const min = corner(at.notLeast).map((bits) => fromOrdered(BigInt.asUintN(64, ~bits)));
  const largest = loads.format.startsWith('f') ? new Float64Array(bytes) : wide;
  return {
    count,
    extent: count > 0 && dimensions > 0 ? { min, max: corner(at.greatest).map(fromOrdered) } : null,
    largestLoad: Number(largest[at.largestLoad / 2]),
    wholeTotal: words[at.inexact] === 0 ? wide[at.total / 2] : null,
  };
}

/**
 * Each set of loaded items has a workspace to itself, which the next set takes over on release. After GPU_FAILED the backend works again, unless the device is lost.
 * @param bucketSizeOf lets tests put small inputs into buckets
 */
export function createGpuBackend(device: GPUDevice, bucketSizeOf = chooseBucketSize): GpuBackend {
  const pool = new TripsPool(device);
  // The places are the widest column, at 8 bytes an item or more.
  const mostItems = (items: CheckedItems): number => Math.floor(largestBuffer(device) / jobOf(items, 0).places.stride);

  async function begin(
    items: CheckedItems,
    bucketSize: number,
  ): Promise<{ call: Call; survey: Survey; release(): void }> {
    if (items.count > mostItems(items)) {
      const [got, most] = [items.count, mostItems(items)].map((count) => count.toLocaleString('en-US'));
      const message = `too many items for this GPU's buffers: got ${got}, and they hold ${most}; use the CPU backend`;
      throw new CurvecutError('LIMIT_EXCEEDED', message);
    }
    const { trips, release } = pool.take();
    try {
      const call = new Call(trips, jobOf(items, bucketSize));
      const survey = decodeSurvey(await call.survey(items), call.job);
      if (!survey) throw findBadValue(items);
      return { call, survey, release };
    } catch (error) {
      release();
      throw error;
    }
  }

  return {
    name: 'gpu',
    fits: (items) => items.count <= mostItems(items),
    async load(items): Promise<LoadedItems> {
      const { call, survey, release } = await begin(items, bucketSizeOf(items.count));
      return {
        survey,
        sample: (chosen) => sampleArrays(items, chosen),
        arrange: async (frame, loadScale, formula?: BigUint64Array) =>
          new GpuCurveView(call, await call.arrange(frame, loadScale, formula)),
        release,
      };
    },
    async locate(items, { frame, startKeys, owners }) {
      const { call, release } = await begin(items, 0);
      const keys = startKeys.subarray(1);
      return call.locate(frame, { keys, items: new Uint32Array(keys.length) }, owners).finally(release);
    },
    destroy: () => pool.destroy(),
  };
}
