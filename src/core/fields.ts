// Checks on the plain values that callers pass.
import { CurvecutError, type ErrorCode, expected } from './errors.js';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const isWhole = (value: unknown, least: number, most = Infinity): value is number =>
  Number.isInteger(value) && (value as number) >= least && (value as number) <= most;

export function checkWhole(code: ErrorCode, name: string, value: unknown, least: number, most = Infinity): number {
  if (isWhole(value, least, most)) return value;
  const range = most === Infinity ? `of at least ${least}` : `from ${least} to ${most}`;
  throw expected(code, name, `a whole number ${range}`, value);
}

/**
 * Unknown fields are ignored, so that callers' own objects can be passed as they are. But a likely slip for an
 * optional field would quietly give other owners.
 */
export function refuseSlips(
  code: ErrorCode,
  name: string,
  value: object,
  slips: readonly string[],
  meant: string,
): void {
  const slip = slips.find((field) => (value as Record<string, unknown>)[field] !== undefined);
  if (slip !== undefined) throw new CurvecutError(code, `${name}.${slip} is not read; did you mean ${meant}?`);
}
