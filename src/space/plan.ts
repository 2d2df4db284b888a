// A plan as flat arrays. `compilePlan` makes it once, and all that reads a plan reads this.
import type { Frame, PlanPart, PlanPlanes } from '../core/types.js';
import type { BoxTree } from './box-tree.js';
import { AXIS_BITS } from './frame.js';

/** The one format that is written. Every earlier one is read. */
export const PLAN_VERSION = 3;

/** A plan's ranges as columns, strictly rising by (key, ordinal) from (0, 0). */
export interface KeyRanges {
  keys: BigUint64Array;
  ordinals: Float64Array;
  owners: Int32Array;
}

interface AnyPlan {
  parts: PlanPart[];
  ties?: 'together';
  sphere?: true;
}

export interface CurvePlan extends AnyPlan, KeyRanges {
  frame: Frame | null;
  tree?: undefined;
  planes?: undefined;
}

export interface BoxPlan extends AnyPlan {
  frame: Frame;
  tree: BoxTree;
  /** The part of each leaf. Every part has one leaf. */
  owners: Int32Array;
  planes?: PlanPlanes;
  /** Set if it has just been scaled with its periodic box. */
  isScaled?: true;
}

/** A sound plan. It shares no object with the caller's. */
export type CompiledPlan = CurvePlan | BoxPlan;

/** Who owns each key at ordinal 0: the owner of the last start key at or before it. They rise strictly from 0. */
export interface LocateTable {
  startKeys: BigUint64Array;
  owners: Int32Array;
}

export function locateTable({ keys, ordinals, owners }: KeyRanges): LocateTable {
  if (!ordinals.some(Boolean)) return { startKeys: keys, owners };
  const table = { startKeys: new BigUint64Array(keys.length), owners: new Int32Array(keys.length) };
  let count = 0;
  for (let range = 0; range < keys.length; range++) {
    // A range that starts among equal keys holds no ordinal 0 before the next key.
    const start = ordinals[range] > 0 ? keys[range] + 1n : keys[range];
    if (start >> 64n) break;
    if (count === 0 || start > table.startKeys[count - 1]) count++;
    table.startKeys[count - 1] = start;
    table.owners[count - 1] = owners[range];
  }
  return { startKeys: table.startKeys.slice(0, count), owners: table.owners.slice(0, count) };
}

/** Who owns each place at ordinal 0: by strictly rising start keys from 0, or by the leaves of a tree. */
export type OwnerTable = { frame: Frame | null; owners: Int32Array } & (
  | { startKeys: BigUint64Array; tree?: undefined }
  | { tree: BoxTree }
);

export const ownerTableOf = (plan: CompiledPlan): OwnerTable =>
  plan.tree ? plan : { frame: plan.frame, ...locateTable(plan) };

/** The plan in which all the items with one key go to the owner of the first. */
export function withWholeTies(plan: CurvePlan): CurvePlan {
  if (plan.ordinals.every((ordinal) => ordinal === 0)) return plan;
  const { frame } = plan;
  const { startKeys, owners } = locateTable(plan);
  const keyEnd = 1n << BigInt(frame ? frame.dimensions * AXIS_BITS[frame.dimensions] : 64);
  const keys = startKeys.filter((key) => key < keyEnd);
  return { ...plan, keys, ordinals: new Float64Array(keys.length), owners: owners.slice(0, keys.length) };
}
