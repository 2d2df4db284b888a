// Reading a plan: each field is checked as it is copied into flat arrays.

import { canBePeriodic } from '../core/check-items.js';
import { CurvecutError, expected } from '../core/errors.js';
import { isRecord, isWhole } from '../core/fields.js';
import { checkLimit, MAX_PARTS, MAX_PLAN_RANGES, MAX_TREE_DEPTH } from '../core/limits.js';
import { isPauseDue, mapped, runSync, type Task } from '../core/task.js';
import type { Dimensions, Frame, Interval, PeriodicBox, PlanPart, PlanPlanes } from '../core/types.js';
import { emptyTree, type Node } from './box-tree.js';
import { AXIS_BITS, GREATEST_EXPONENT, LEAST_EXPONENT } from './frame.js';
import { withPeriodic } from './periodic.js';
import { type BoxPlan, type CompiledPlan, type KeyRanges, PLAN_VERSION } from './plan.js';
import { checkPlanPlanes } from './plane-rules.js';
import { isSpherePlan } from './sphere.js';

const DECIMAL = /^(?:0|[1-9]\d{0,19})$/;

type UncheckedFields = Record<string, unknown>;

const damaged = (name: string, expectation: string, actual: unknown): CurvecutError =>
  expected('INVALID_PLAN', name, expectation, actual);

function checkList(name: string, list: unknown, limit: number): unknown[] {
  if (!Array.isArray(list) || list.length === 0) throw damaged(name, 'an array that is not empty', list);
  checkLimit(name, list.length, limit);
  return list;
}

/** A field that has one value, or is left out. */
function checkFlag<const Value>(name: string, given: unknown, value: Value): Value | undefined {
  if (given === undefined || given === value) return given as Value | undefined;
  throw damaged(name, `${JSON.stringify(value)} or left out`, given);
}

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
  const [periodic, laidOver] = ['periodic', 'laidOver'].map((field) =>
    frame[field] === undefined ? undefined : checkPeriodicBox(`${name}.${field}`, frame[field], dimensions),
  );
  return withPeriodic({ dimensions, exponent, min: [...min], laidOver }, periodic);
}

function* checkPlanParts(name: string, parts: unknown): Task<PlanPart[]> {
  const ids = new Set<string>();
  return yield* mapped(checkList(name, parts, MAX_PARTS), (part, index) => {
    if (!isRecord(part)) throw damaged(`${name}[${index}]`, '{ id, share }', part);
    const { id, share, group } = part;
    if (typeof id !== 'string' || ids.add(id).size === index) {
      throw damaged(`${name}[${index}].id`, 'a string that no other part has', id);
    }
    if (!Number.isFinite(share) || (share as number) <= 0) {
      throw damaged(`${name}[${index}].share`, 'finite and positive', share);
    }
    if (group === undefined) return { id, share: share as number };
    if (typeof group !== 'string') throw damaged(`${name}[${index}].group`, 'a string', group);
    return { id, share: share as number, group };
  });
}

function* checkRanges(name: string, ranges: unknown, keyBits: number, partCount: number): Task<KeyRanges> {
  const list = checkList(name, ranges, MAX_PLAN_RANGES);
  const keys = new BigUint64Array(list.length);
  const ordinals = new Float64Array(list.length);
  const owners = new Int32Array(list.length);
  const keyEnd = 1n << BigInt(keyBits);
  for (let index = 0; index < list.length; index++) {
    if (isPauseDue(index)) yield;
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

function checkPlane(name: string, { axis, cell, ordinal }: UncheckedFields, dimensions: Dimensions) {
  if (!isWhole(axis, 0, dimensions - 1)) throw damaged(`${name}.axis`, `an axis from 0 to ${dimensions - 1}`, axis);
  if (!Array.isArray(cell) || cell.length !== dimensions) {
    throw damaged(`${name}.cell`, `an array of ${dimensions} whole numbers`, cell);
  }
  const bits = AXIS_BITS[dimensions];
  const bad = cell.findIndex((value) => !isWhole(value, 0, 2 ** bits - 1));
  if (bad >= 0) throw damaged(`${name}.cell[${bad}]`, `a whole number under 2^${bits}`, cell[bad]);
  if (!isWhole(ordinal, 0, Number.MAX_SAFE_INTEGER)) throw damaged(`${name}.ordinal`, 'a whole number', ordinal);
  return { axis, cell: cell as number[], ordinal };
}

/** Reads a plan's `tree`, which must have one leaf for each part. */
function* checkTree(
  name: string,
  nodes: unknown,
  dimensions: Dimensions,
  partCount: number,
): Task<Pick<BoxPlan, 'tree' | 'owners'>> {
  const length = 2 * partCount - 1;
  if (!Array.isArray(nodes) || nodes.length !== length) {
    throw damaged(name, `an array of ${length} nodes: a leaf for each part, and a plane between each two`, nodes);
  }
  const tree = emptyTree(partCount);
  const owners = new Int32Array(partCount);
  const hasLeaf = new Uint8Array(partCount);
  let [next, leaves] = [0, 0];

  function* readSubtree(depth: number): Task<Node> {
    if (isPauseDue(next)) yield;
    if (next === length) throw new CurvecutError('INVALID_PLAN', `${name} ends before every plane has both its sides`);
    checkLimit(`levels in ${name}`, depth, MAX_TREE_DEPTH);
    const nodeName = `${name}[${next}]`;
    const node = (nodes as unknown[])[next++];
    if (!isRecord(node)) throw damaged(nodeName, '{ axis, cell, ordinal } or { owner }', node);
    if (node.axis === undefined) {
      const { owner } = node;
      if (!isWhole(owner, 0, partCount - 1) || hasLeaf[owner]) {
        throw damaged(`${nodeName}.owner`, `the index of a part with no other leaf, from 0 to ${partCount - 1}`, owner);
      }
      hasLeaf[owner] = 1;
      owners[leaves] = owner;
      return ~leaves++;
    }
    const { axis, cell, ordinal } = checkPlane(nodeName, node, dimensions);
    const lower = yield* readSubtree(depth + 1);
    const plane = leaves - 1;
    tree.upper[plane] = yield* readSubtree(depth + 1);
    tree.lower[plane] = lower;
    tree.axes[plane] = axis;
    tree.cells.set(cell, 3 * plane);
    tree.ordinals[plane] = ordinal;
    return plane;
  }
  tree.root = yield* readSubtree(0);
  if (next < length) throw new CurvecutError('INVALID_PLAN', `${name}[${next}] comes after the tree is complete`);
  return { tree, owners };
}

/**
 * A plan of format 1 or 2 as its release read it. Users could add fields of their own, so one that has since been given
 * a meaning is dropped unless it had that meaning then.
 */
function upgrade({ version, frame, parts, ranges, ties, tree }: UncheckedFields): UncheckedFields {
  const withSoundGroup = (part: unknown) =>
    isRecord(part) && typeof part.group !== 'string' ? { id: part.id, share: part.share } : part;
  return {
    frame: isRecord(frame)
      ? { ...frame, periodic: version === 1 ? undefined : frame.periodic, laidOver: undefined }
      : frame,
    parts: Array.isArray(parts) && parts.length <= MAX_PARTS ? parts.map(withSoundGroup) : parts,
    ranges,
    ties: ties === 'together' ? ties : undefined,
    tree: version === 1 ? undefined : tree,
  };
}

/**
 * Refuses a damaged or newer plan with the reason. Fields that it does not know are ignored.
 * @param name what messages call the plan
 */
export function* compilePlanTask(given: unknown, name = 'plan'): Task<CompiledPlan> {
  if (!isRecord(given)) {
    throw damaged(name, typeof given === 'string' ? 'an object (call JSON.parse first)' : 'an object', given);
  }
  const { version } = given;
  if (!isWhole(version, 1, Infinity)) throw damaged(`${name}.version`, `from 1 to ${PLAN_VERSION}`, version);
  if (version > PLAN_VERSION) {
    throw new CurvecutError(
      'UNSUPPORTED_PLAN_VERSION',
      `${name} has version ${version}, which is newer than the versions up to ${PLAN_VERSION} that this release reads; upgrade curvecut`,
    );
  }
  const plan = version < PLAN_VERSION ? upgrade(given) : given;
  const frame = checkFrame(`${name}.frame`, plan.frame);
  const parts = yield* checkPlanParts(`${name}.parts`, plan.parts);
  const ties = checkFlag(`${name}.ties`, plan.ties, 'together');
  const sphere = checkFlag(`${name}.sphere`, plan.sphere, true) ?? (isSpherePlan(given) || undefined);
  if (sphere && frame?.dimensions !== 3) throw damaged(`${name}.frame.dimensions`, '3 on a sphere', frame?.dimensions);
  const common = { parts, ties, sphere };
  if (plan.tree === undefined) {
    const keyBits = frame ? frame.dimensions * AXIS_BITS[frame.dimensions] : 64;
    return { frame, ...common, ...(yield* checkRanges(`${name}.ranges`, plan.ranges, keyBits, parts.length)) };
  }
  if (frame === null) throw damaged(`${name}.frame`, 'an object in a plan with a tree', frame);
  if (frame.laidOver) throw damaged(`${name}.frame.laidOver`, 'left out in a plan with a tree', frame.laidOver);
  const tree = yield* checkTree(`${name}.tree`, plan.tree, frame.dimensions, parts.length);
  if (!Array.isArray(plan.ranges) || plan.ranges.length > 0) {
    throw damaged(`${name}.ranges`, 'an empty array in a plan with a tree', plan.ranges);
  }
  if (plan.planes === undefined) return { frame, ...common, ...tree };
  const planes = checkPlanPlanes(`${name}.planes`, plan.planes as PlanPlanes, frame.dimensions);
  return { frame, ...common, ...tree, planes };
}

export const compilePlan = (given: unknown, name?: string): CompiledPlan => runSync(compilePlanTask(given, name));

/** Refuses items whose places are of another kind than the plan's. */
export function checkSamePlaces(
  plan: CompiledPlan,
  items: { positions?: unknown; dimensions?: number },
  name = 'the plan',
): void {
  const [planned, given] = [plan.frame, items.positions ? items : null].map((source) =>
    source ? `${source.dimensions}D positions` : 'keys',
  );
  if (planned === given) return;
  // Pairs in arrays are on the sphere by now, so these are on a GPU, whose sines differ from one adapter to the next.
  const problem =
    plan.sphere && items.positions
      ? 'is on a sphere, and longitude and latitude in a GPUBuffer cannot be put on it exactly; pass them in an array'
      : `was made from ${planned}, but the items are ${given}`;
  throw new CurvecutError('INVALID_ITEMS', `${name} ${problem}`);
}
