import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { ownersByTree } from './boxes.js';
import { oracleKeys } from './oracle.js';

export const planV1 = () => JSON.parse(readFileSync(new URL('../fixtures/plan-v1.json', import.meta.url), 'utf8'));

export function ownerAt(plan, key, ordinal) {
  const startsBy = (range) => BigInt(range.key) < key || (BigInt(range.key) === key && range.ordinal <= ordinal);
  return plan.ranges.findLast(startsBy).owner;
}

/** The owners that a plan gives the items, read straight from the format's definition. */
export function ownersByPlan(plan, items) {
  if (plan.tree) return ownersByTree(plan, items);
  const seen = new Map();
  return Int32Array.from(oracleKeys(items, plan.frame), (key) => {
    const ordinal = seen.get(key) ?? 0;
    seen.set(key, ordinal + 1);
    return ownerAt(plan, key, ordinal);
  });
}

/** Sound plans over the frame, whose ranges start at the given keys. */
export const plansOver = (frame, key) =>
  fc.array(fc.tuple(key, fc.constantFrom(0, 0, 1, 2), fc.nat(11)), { maxLength: 24 }).map((starts) => {
    const ranges = [[0n, 0, 0], ...starts]
      .sort((a, b) => Number(a[0] - b[0]) || a[1] - b[1])
      .filter((start, at, all) => at === 0 || start[0] !== all[at - 1][0] || start[1] !== all[at - 1][1])
      .map(([start, ordinal, owner]) => ({ key: String(start), ordinal, owner }));
    return { version: 1, frame, parts: Array.from({ length: 12 }, (_, id) => ({ id: `p${id}`, share: 1 })), ranges };
  });
