// Which rank holds each part of a result.
import { isArrayOf } from '../../core/check-items.js';
import { expected } from '../../core/errors.js';
import { checkWhole } from '../messaging/errors.js';
import { fingerprint } from '../messaging/fingerprint.js';
import type { Settings } from '../messaging/session.js';

/** What `migrate` reads of a result. */
export interface Assignment {
  owners: Int32Array;
  plan: { parts: readonly unknown[] };
}

export interface PartRankOptions {
  /** The rank that holds each part. By default part p goes to rank floor(p * size / parts). */
  partRanks?: ArrayLike<number>;
  signal?: AbortSignal;
}

function firstOutside(owners: Int32Array, parts: number): number {
  let item = 0;
  while (item < owners.length && owners[item] >= 0 && owners[item] < parts) item++;
  return item;
}

/** Checks a result's owners too. */
export function checkPartRanks(assignment: Assignment, given: ArrayLike<number> | undefined, size: number): Int32Array {
  if (!isArrayOf(assignment?.owners, 'Int32Array') || !Array.isArray(assignment.plan?.parts)) {
    throw expected('INVALID_OWNERS', 'the result', 'an object with owners (an Int32Array) and a plan', assignment);
  }
  const { owners } = assignment;
  const parts = assignment.plan.parts.length;
  const bad = firstOutside(owners, parts);
  if (bad < owners.length)
    throw expected('INVALID_OWNERS', `owners[${bad}]`, `a part from 0 to ${parts - 1}`, owners[bad]);
  if (given === undefined) return Int32Array.from({ length: parts }, (_, part) => Math.floor((part * size) / parts));
  if (given?.length !== parts) {
    throw expected('INVALID_OPTION', 'partRanks', `one rank for each of ${parts} parts`, given);
  }
  return Int32Array.from(given, (rank, part) => checkWhole(`partRanks[${part}]`, rank, 0, size - 1));
}

export function describePartRanks(ranks: Int32Array): Settings {
  return { "the parts' ranks": `${ranks.length} parts ${fingerprint(ranks)}` };
}
