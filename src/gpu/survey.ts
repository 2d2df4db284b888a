// What the host makes of the device's survey, and of the items that it fetches.
import type { Sample, Survey } from '../core/backend.js';
import { SURVEY } from './layouts.js';
import { fromOrdered, type Job } from './params.js';

/** The first item with a bad position, or else with a bad load. */
export function firstBadItem(bytes: ArrayBuffer): number | undefined {
  const words = new Uint32Array(bytes);
  const notBad = words[SURVEY.at.notBadPosition] || words[SURVEY.at.notBadLoad];
  return notBad === 0 ? undefined : ~notBad;
}

/** Loads come from the device as integers or as doubles, by their format. */
const loadsIn = (bytes: ArrayBuffer, { loads }: Job): Float64Array | BigUint64Array =>
  loads.format.startsWith('f') ? new Float64Array(bytes) : new BigUint64Array(bytes);

export function decodeSurvey(bytes: ArrayBuffer, job: Job): Survey {
  const { count, dimensions } = job;
  const { at } = SURVEY;
  const wide = new BigUint64Array(bytes);
  const corner = (field: number): bigint[] => [...wide.subarray(field / 2, field / 2 + dimensions)];
  const min = corner(at.notLeast).map((bits) => fromOrdered(BigInt.asUintN(64, ~bits)));
  return {
    count,
    extent: count > 0 && dimensions > 0 ? { min, max: corner(at.greatest).map(fromOrdered) } : null,
    largestLoad: Number(loadsIn(bytes, job)[at.largestLoad / 2]),
    wholeTotal: new Uint32Array(bytes)[at.inexact] === 0 ? wide[at.total / 2] : null,
  };
}

/** Bytes that gather-items.wgsl writes for an item: three coordinates and a load. */
export const GATHERED_BYTES = 32;

export function decodeGathered(bytes: ArrayBuffer, job: Job): Sample {
  const { dimensions } = job;
  const count = bytes.byteLength / GATHERED_BYTES;
  const [doubles, loadValues] = [new Float64Array(bytes), loadsIn(bytes, job)];
  const positions = new Float64Array(count * dimensions);
  for (let item = 0; item < count; item++) {
    for (let axis = 0; axis < dimensions; axis++) positions[item * dimensions + axis] = doubles[4 * item + axis];
  }
  const loads = new Float64Array(count).map((_, item) => Number(loadValues[4 * item + 3]));
  return { positions, loads };
}
