import { CurvecutError, type ErrorCode, messageOf } from '../../core/errors.js';

/** A failure that one member of a group caused. Every member gets the same code, message and rank. */
export class GroupError extends CurvecutError {
  constructor(
    code: ErrorCode,
    message: string,
    /** The member at fault, by its rank in the group. */
    readonly rank: number,
    options?: ErrorOptions,
  ) {
    super(code, message, options);
  }
}

/** A GroupError as it travels: cloning an Error would drop its code. */
export interface Fault {
  code: ErrorCode;
  message: string;
  rank: number;
}

/** Attributes an error to the rank that met it, unless it names a rank already. */
export function faultOf(error: unknown, rank: number): Fault {
  if (error instanceof GroupError) return { code: error.code, message: error.message, rank: error.rank };
  const code = error instanceof CurvecutError ? error.code : 'MEMBER_FAILED';
  return { code, message: `rank ${rank}: ${messageOf(error)}`, rank };
}

export function errorOf({ code, message, rank }: Fault, cause?: unknown): GroupError {
  return new GroupError(code, message, rank, cause === undefined ? undefined : { cause });
}
