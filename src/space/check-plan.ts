import { CurvecutError, expected } from '../core/errors.js';
import { isRecord } from '../core/fields.js';
import { checkLimit, MAX_PARTS, MAX_PLAN_RANGES } from '../core/limits.js';
import type { Frame, PlanPart } from '../core/types.js';
import { AXIS_BITS, GREATEST_EXPONENT, LEAST_EXPONENT } from './frame.js';

/** A plan's ranges as columns, strictly rising by (key, ordinal) from (0, 0). */
export interface KeyRanges {
  keys: BigUint64Array;
  ordinals: Float64Array;
  owners: Int32Array;
}

/** A sound plan. It shares no object with the caller's. */
export interface CheckedPlan extends KeyRanges {
  frame: Frame | null;
  parts: PlanPart[];
}

const DECIMAL = /^(?:0|[1-9]\d{0,19})$/;

const damaged = (name: string, expectation: string, actual: unknown): CurvecutError =>
  expected('INVALID_PLAN', name, expectation, actual);

const isWhole = (value: unknown, least: number, most: number): value is number =>
  Number.isInteger(value) && (value as number) >= least && (value as number) <= most;

function checkList(name: string, list: unknown, limit: number): unknown[] {
  if (!Array.isArray(list) || list.length === 0) throw damaged(name, 'an array that is not empty', list);
  checkLimit(name, list.length, limit);
  return list;
}

function checkFrame(name: string, frame: unknown): Frame | null {
  if (frame === null) return null;
  if (!isRecord(frame)) throw damaged(name, 'an object, or null in a plan made from keys', frame);
  const { dimensions, exponent, min } = frame;
  if (dimensions !== 2 && dimensions !== 3) throw damaged(`${name}.dimensions`, '2 or 3', dimensions);
  if (!isWhole(exponent, LEAST_EXPONENT, GREATEST_EXPONENT)) {
    throw damaged(`${name}.exponent`, `an integer from ${LEAST_EXPONENT} to ${GREATEST_EXPONENT}`, exponent);
  }
  if (!Array.isArray(min) || min.length !== dimensions) {
    throw damaged(`${name}.min`, `an array of ${dimensions} numbers`, min);
  }
  const axis = min.findIndex((value) => !Number.isFinite(value));
  if (axis >= 0) throw damaged(`${name}.min[${axis}]`, 'a finite number', min[axis]);
  return { dimensions, exponent, min: [...min] };
}

function checkPlanParts(name: string, parts: unknown): PlanPart[] {
  const ids = new Set<string>();
  return Array.from(checkList(name, parts, MAX_PARTS), (part, index) => {
    if (!isRecord(part)) throw damaged(`${name}[${index}]`, '{ id, share }', part);
    const { id, share } = part;
    if (typeof id !== 'string' || ids.has(id)) {
      throw damaged(`${name}[${index}].id`, 'a string that no other part has', id);
    }
    if (!Number.isFinite(share) || (share as number) <= 0) {
      throw damaged(`${name}[${index}].share`, 'finite and positive', share);
    }
    ids.add(id);
    return { id, share: share as number };
  });
}

function checkRanges(name: string, ranges: unknown, keyBits: number, partCount: number): KeyRanges {
  const list = checkList(name, ranges, MAX_PLAN_RANGES);
  const keys = new BigUint64Array(list.length);
  const ordinals = new Float64Array(list.length);
  const owners = new Int32Array(list.length);
  const keyEnd = 1n << BigInt(keyBits);
  for (let index = 0; index < list.length; index++) {
    const range = list[index];
    if (!isRecord(range)) throw damaged(`${name}[${index}]`, '{ key, ordinal, owner }', range);
    const { ordinal, owner } = range;
    const key = typeof range.key === 'string' && DECIMAL.test(range.key) ? BigInt(range.key) : keyEnd;
    if (key >= keyEnd) throw damaged(`${name}[${index}].key`, `a decimal string under 2^${keyBits}`, range.key);
    if (!isWhole(ordinal, 0, Number.MAX_SAFE_INTEGER)) {
      throw damaged(`${name}[${index}].ordinal`, 'a whole number', ordinal);
    }
    if (!isWhole(owner, 0, partCount - 1)) {
      throw damaged(`${name}[${index}].owner`, `the index of a part, from 0 to ${partCount - 1}`, owner);
    }
    const before = index - 1;
    const inPlace =
      index === 0
        ? key === 0n && ordinal === 0
        : key > keys[before] || (key === keys[before] && ordinal > ordinals[before]);
    if (!inPlace) {
      const place = index === 0 ? 'at key 0, ordinal 0' : `after key ${keys[before]}, ordinal ${ordinals[before]}`;
      throw new CurvecutError(
        'INVALID_PLAN',
        `${name}[${index}] must start ${place}, got key ${key}, ordinal ${ordinal}`,
      );
    }
    keys[index] = key;
    ordinals[index] = ordinal;
    owners[index] = owner;
  }
  return { keys, ordinals, owners };
}

/**
 * Refuses a damaged or newer plan with the reason. Fields that it does not know are ignored.
 * @param name what messages call the plan
 */
export function checkPlan(plan: unknown, name = 'plan'): CheckedPlan {
  if (!isRecord(plan)) {
    throw damaged(name, typeof plan === 'string' ? 'an object (call JSON.parse first)' : 'an object', plan);
  }
  const { version } = plan;
  if (isWhole(version, 2, Infinity)) {
    throw new CurvecutError(
      'UNSUPPORTED_PLAN_VERSION',
      `${name} has version ${version}, which is newer than the version 1 that this release reads; upgrade curvecut`,
    );
  }
  if (version !== 1) throw damaged(`${name}.version`, '1', version);
  const frame = checkFrame(`${name}.frame`, plan.frame);
  const parts = checkPlanParts(`${name}.parts`, plan.parts);
  const keyBits = frame ? frame.dimensions * AXIS_BITS[frame.dimensions] : 64;
  return { frame, parts, ...checkRanges(`${name}.ranges`, plan.ranges, keyBits, parts.length) };
}

/** Who owns each key at ordinal 0: the owner of the last start key at or before it. They rise strictly from 0. */
export interface LocateTable {
  startKeys: BigUint64Array;
  owners: Int32Array;
}

export function locateTable({ keys, ordinals, owners }: KeyRanges): LocateTable {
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
