// Checks on the plain objects that callers pass.
import { CurvecutError, type ErrorCode } from './errors.js';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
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
