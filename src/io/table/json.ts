// JSON that keeps its numbers as they were written, which JSON.parse and JSON.stringify cannot.

import { CurvecutError } from '../../core/errors.js';
import { MAX_JSON_DEPTH } from '../../core/limits.js';

/** A number that a double would change (9007199254740993) or spell differently (1.0). */
export class WrittenNumber {
  constructor(readonly text: string) {}

  valueOf(): number {
    return Number(this.text);
  }

  toString(): string {
    return this.text;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof WrittenNumber);
}

export function tooDeep(place: string): CurvecutError {
  return new CurvecutError(
    'LIMIT_EXCEEDED',
    `${place}: JSON is nested deeper than the limit of ${MAX_JSON_DEPTH} levels`,
  );
}

/** JSON.parse takes any depth, but whatever walks its result would run out of stack. */
export function isTooDeep(value: unknown, depth = 1): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth > MAX_JSON_DEPTH || Object.values(value).some((member) => isTooDeep(member, depth + 1));
}

/** For metadata, which a file can be read without: undefined unless the text is a JSON object. */
export function parseObject(text: string | undefined): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(text ?? '');
    return isObject(value) && !isTooDeep(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function stringify(value: unknown): string {
  if (value instanceof WrittenNumber || typeof value === 'bigint') return String(value);
  if (Object.is(value, -0)) return '-0.0';
  if (Array.isArray(value)) return `[${value.map(stringify).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  const members = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}:${stringify(member)}`);
  return `{${members.join(',')}}`;
}
