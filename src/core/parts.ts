import { CurvecutError, describe, expected } from './errors.js';
import { refuseSlips } from './fields.js';
import { checkLimit, MAX_PARTS } from './limits.js';
import { temporary } from './slab.js';
import { each, isPauseDue, mapped, runSync, type Task } from './task.js';
import type { Parts, PlanPart } from './types.js';

/** A fresh list, with every share filled in. */
export function* checkPartsTask(parts: Parts): Task<PlanPart[]> {
  if (!Array.isArray(parts)) {
    if (typeof parts !== 'number' || !Number.isInteger(parts) || parts < 1) {
      throw expected('INVALID_PARTS', 'parts', 'a whole number from 1 up, or an array of { id, share }', parts);
    }
    checkLimit('parts', parts, MAX_PARTS);
    const numbered: PlanPart[] = new Array(parts);
    for (let index = 0; index < parts; index++) {
      numbered[index] = { id: `${index}`, share: 1 };
      if (isPauseDue(index)) yield;
    }
    return numbered;
  }
  if (parts.length === 0) throw expected('INVALID_PARTS', 'parts', 'an array of at least one part', parts);
  checkLimit('parts', parts.length, MAX_PARTS);
  const ids = new Set<string>();
  return yield* mapped(parts, (part: Partial<PlanPart> | undefined, index) => {
    if (typeof part !== 'object' || part === null) {
      throw expected('INVALID_PARTS', `parts[${index}]`, 'an object with an id', part);
    }
    const { id, share = 1, group = null } = part;
    if (part.share === undefined) refuseSlips('INVALID_PARTS', `parts[${index}]`, part, ['weight', 'shares'], 'share');
    if (typeof id !== 'string') throw expected('INVALID_PARTS', `parts[${index}].id`, 'a string', id);
    if (!(Number.isFinite(share) && share > 0)) {
      throw expected('INVALID_PARTS', `parts[${index}].share`, 'a finite number above 0', share);
    }
    if (ids.add(id).size === index) {
      const first = parts.findIndex((other) => other.id === id);
      const message = `parts[${index}].id repeats ${describe(id)} of parts[${first}]; ids must differ`;
      throw new CurvecutError('INVALID_PARTS', message);
    }
    if (group === null) return { id, share };
    if (typeof group !== 'string' && typeof group !== 'number') {
      throw expected('INVALID_PARTS', `parts[${index}].group`, 'a string', group);
    }
    return { id, share, group: String(group) };
  });
}

export const checkParts = (parts: Parts): PlanPart[] => runSync(checkPartsTask(parts));

/** The parts' indices by group, in the order in which the groups first appear. A part with no group is one by itself. */
export function* groupsOf(parts: readonly PlanPart[]): Task<number[][]> {
  const groups: number[][] = [];
  const named = new Map<string | undefined, number[]>();
  yield* each(parts, ({ group }, part) => {
    if (named.get(group)?.push(part)) return;
    groups.push([part]);
    if (group !== undefined) named.set(group, groups[groups.length - 1]);
  });
  return groups;
}

/** The parts' indices in the order of a fresh cut of the curve: as listed, but with each group's parts together. */
export function* curveOrderOf(parts: readonly PlanPart[]): Task<Int32Array> {
  const order = temporary(Int32Array, parts.length);
  let at = 0;
  for (; at < parts.length && parts[at].group === undefined; at++) order[at] = at;
  if (at === parts.length) return order;
  at = 0;
  yield* each(yield* groupsOf(parts), (members) => {
    for (const part of members) order[at++] = part;
  });
  return order;
}

export function sumOf(values: Float64Array): number {
  let sum = 0;
  for (let at = 0; at < values.length; at++) sum += values[at];
  return sum;
}

export function largestShare(parts: readonly PlanPart[]): number {
  let largest = 0;
  for (let part = 0; part < parts.length; part++) if (parts[part].share > largest) largest = parts[part].share;
  return largest;
}

/** The shares in multiples of a unit near the largest, so that their sum cannot overflow however large they are. */
export function relativeShares(parts: readonly PlanPart[], unit = largestShare(parts)): Float64Array {
  const shares = temporary(Float64Array, parts.length);
  for (let part = 0; part < parts.length; part++) shares[part] = parts[part].share / unit;
  return shares;
}
