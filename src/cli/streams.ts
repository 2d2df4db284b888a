// How the command names its files and streams.
import { CurvecutError } from '../core/errors.js';

export const STANDARD_STREAM = '-';

export const nameOf = (file: string): string => (file === STANDARD_STREAM ? 'standard input' : file);

/** Puts the file's name before whatever `check` refuses in it. */
export function naming<T>(file: string, check: () => T): T {
  try {
    return check();
  } catch (cause) {
    if (!(cause instanceof CurvecutError)) throw cause;
    throw new CurvecutError(cause.code, `${nameOf(file)}: ${cause.message}`, { cause });
  }
}
