// The system's complaints about files, in words.
import { CurvecutError, messageOf } from '../core/errors.js';

/** 'no such file or directory', without the code and the call. Older Denos and Buns lack `getSystemErrorMap`. */
export function systemMessage(error: unknown): string {
  return messageOf(error).replace(/^[A-Z\d]+: ([^,]+), .*/s, '$1');
}

export function unreadable(name: string, cause: unknown): CurvecutError {
  if (cause instanceof CurvecutError) return cause;
  return new CurvecutError('INVALID_FILE', `cannot read ${name}: ${systemMessage(cause)}`, { cause });
}
