// Checks that the readers of a plan's fields share.
import { type CurvecutError, expected } from '../core/errors.js';
import { checkLimit } from '../core/limits.js';

export type Fields = Record<string, unknown>;

export const damaged = (name: string, expectation: string, actual: unknown): CurvecutError =>
  expected('INVALID_PLAN', name, expectation, actual);

export const isWhole = (value: unknown, least: number, most: number): value is number =>
  Number.isInteger(value) && (value as number) >= least && (value as number) <= most;

export function checkList(name: string, list: unknown, limit: number): unknown[] {
  if (!Array.isArray(list) || list.length === 0) throw damaged(name, 'an array that is not empty', list);
  checkLimit(name, list.length, limit);
  return list;
}
