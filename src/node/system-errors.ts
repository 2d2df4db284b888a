// The system's complaints about files, in words.
import { getSystemErrorMap } from 'node:util';
import { CurvecutError, messageOf } from '../core/errors.js';

/** 'no such file or directory', without Node's code and call. */
export function systemMessage(error: unknown): string {
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
}

export function unreadable(name: string, cause: unknown): CurvecutError {
  if (cause instanceof CurvecutError) return cause;
  return new CurvecutError('INVALID_FILE', `cannot read ${name}: ${systemMessage(cause)}`, { cause });
}
