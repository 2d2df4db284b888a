/** Stable across releases: programs may branch on these, while messages may be reworded. */
export type ErrorCode =
  | 'INVALID_ITEMS'
  | 'INVALID_POSITION'
  | 'INVALID_LOAD'
  | 'INVALID_PARTS'
  | 'INVALID_OWNERS'
  | 'INVALID_OPTION'
  | 'INVALID_PLAN'
  | 'UNSUPPORTED_PLAN_VERSION'
  | 'INVALID_RESOURCE'
  | 'INVALID_NODES'
  | 'INVALID_COMPARATORS'
  | 'DIVISION_BY_ZERO'
  | 'NO_NODE_FITS'
  | 'EMPTY_RING'
  | 'INVALID_FILE'
  | 'OUTPUT_CONFLICT'
  | 'WRITE_FAILED'
  | 'LIMIT_EXCEEDED'
  | 'OUT_OF_MEMORY'
  | 'ABORTED'
  | 'DESTROYED'
  | 'INVALID_VALUE'
  | 'GROUP_MISMATCH'
  | 'GROUP_TIMEOUT'
  | 'MEMBER_LOST'
  | 'MEMBER_FAILED'
  | 'MPI_UNAVAILABLE'
  | 'MPI_MISMATCH'
  | 'MPI_FAILED'
  | 'CPU_UNAVAILABLE'
  | 'GPU_UNAVAILABLE'
  | 'GPU_FAILED';

/** Every failure that curvecut reports. */
export class CurvecutError extends Error {
  override readonly name = 'CurvecutError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** A short rendering of a caller's value, for the "got ..." end of a message. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `an array of ${value.length}`;
  return ArrayBuffer.isView(value) ? value.constructor.name : 'an object';
}

/** The usual message: which argument, what was expected and what came. */
export function expected(code: ErrorCode, name: string, expectation: string, actual: unknown): CurvecutError {
  return new CurvecutError(code, `${name} must be ${expectation}, got ${describe(actual)}`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function abortedError(signal: AbortSignal | undefined): CurvecutError {
  return new CurvecutError('ABORTED', 'the call was aborted', { cause: signal?.reason });
}

export const destroyedError = (): CurvecutError => new CurvecutError('DESTROYED', 'the balancer was destroyed');

export const itemsChanged = (): CurvecutError =>
  new CurvecutError('INVALID_ITEMS', 'the items changed while they were being balanced');

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortedError(signal);
}

/** States an invariant of an algorithm. A failure is a fault in curvecut, and stops it from giving wrong owners. */
export function assert(condition: boolean, invariant: string): asserts condition {
  if (!condition) throw new Error(`a fault in curvecut, which expected that ${invariant}`);
}
