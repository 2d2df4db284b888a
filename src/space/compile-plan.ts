import { canBePeriodic } from '../core/check-periodic.js';
import { CurvecutError } from '../core/errors.js';
import { isRecord } from '../core/fields.js';
import { MAX_PARTS, MAX_PLAN_RANGES } from '../core/limits.js';
import type { Frame, Interval, PeriodicBox, PlanPart } from '../core/types.js';
import { compileTree } from './compile-tree.js';
import { AXIS_BITS, GREATEST_EXPONENT, LEAST_EXPONENT } from './frame.js';
import { withPeriodic } from './periodic.js';
import type { CompiledPlan, KeyRanges } from './plan.js';
import { checkList, damaged, isWhole } from './plan-fields.js';

const NEWEST_VERSION = 2;
const DECIMAL = /^(?:0|[1-9]\d{0,19})$/;

function checkPeriodicBox(name: string, periodic: unknown, dimensions: number): PeriodicBox {
  if (!Array.isArray(periodic) || periodic.length !== dimensions) {
    throw damaged(name, `an array of ${dimensions} axes`, periodic);
  }
  return Array.from(periodic, (interval: Interval | null, axis) => {
    if (interval === null) return null;
    if (Number.isFinite(interval?.min) && Number.isFinite(interval.max) && canBePeriodic(interval)) {
      return { min: interval.min + 0, max: interval.max + 0 };
    }
    throw damaged(`${name}[${axis}]`, 'null, or { min, max } with max over min by at most 2^1023', interval);
  });
}

function checkFrame(name: string, frame: unknown, version: number): Frame | null {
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
  const hasPeriodic = version > 1 && frame.periodic !== undefined;
  const periodic = hasPeriodic ? checkPeriodicBox(`${name}.periodic`, frame.periodic, dimensions) : undefined;
  return withPeriodic({ dimensions, exponent, min: [...min] }, periodic);
}

function checkPlanParts(name: string, parts: unknown): PlanPart[] {
  const ids = new Set<string>();
  return Array.from(checkList(name, parts, MAX_PARTS), (part, index) => {
    if (!isRecord(part)) throw damaged(`${name}[${index}]`, '{ id, share }', part);
    const { id, share, group } = part;
    if (typeof id !== 'string' || ids.has(id)) {
      throw damaged(`${name}[${index}].id`, 'a string that no other part has', id);
    }
    if (!Number.isFinite(share) || (share as number) <= 0) {
      throw damaged(`${name}[${index}].share`, 'finite and positive', share);
    }
    ids.add(id);
    // Users were free to add fields of their own to a plan, so a `group` of another type is not damage.
    return typeof group === 'string' ? { id, share: share as number, group } : { id, share: share as number };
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
export function compilePlan(plan: unknown, name = 'plan'): CompiledPlan {
  if (!isRecord(plan)) {
    throw damaged(name, typeof plan === 'string' ? 'an object (call JSON.parse first)' : 'an object', plan);
  }
  const { version } = plan;
  if (isWhole(version, NEWEST_VERSION + 1, Infinity)) {
    throw new CurvecutError(
      'UNSUPPORTED_PLAN_VERSION',
      `${name} has version ${version}, which is newer than the versions up to ${NEWEST_VERSION} that this release reads; upgrade curvecut`,
    );
  }
  if (version !== 1 && version !== 2) throw damaged(`${name}.version`, '1 or 2', version);
  const frame = checkFrame(`${name}.frame`, plan.frame, version);
  const parts = checkPlanParts(`${name}.parts`, plan.parts);
  if (version === 2 && plan.tree !== undefined) {
    if (frame === null) throw damaged(`${name}.frame`, 'an object in a plan with a tree', frame);
    if (!Array.isArray(plan.ranges) || plan.ranges.length > 0) {
      throw damaged(`${name}.ranges`, 'an empty array in a plan with a tree', plan.ranges);
    }
    return { frame, parts, ...compileTree(`${name}.tree`, plan.tree, frame.dimensions, parts.length) };
  }
  const keyBits = frame ? frame.dimensions * AXIS_BITS[frame.dimensions] : 64;
  return { frame, parts, ...checkRanges(`${name}.ranges`, plan.ranges, keyBits, parts.length) };
}
