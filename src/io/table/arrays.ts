// A column's values in typed arrays, which cost a fraction of what arrays of numbers and bigints do.
import { isMissing, type ValueType } from './table.js';

export type NumberArray = Int32Array | Uint32Array | Float32Array | Float64Array | BigInt64Array | BigUint64Array;
export type NumberArrayType = (new (length: number) => NumberArray) & { BYTES_PER_ELEMENT: number };

const SAMPLE_VALUES = 1024;
const VARIED_SHARE = 0.9;

/** The typed array that holds every value of a type, if one does. */
export function arrayTypeOf(type: ValueType): NumberArrayType | undefined {
  switch (type.kind) {
    case 'integer':
      if (type.bits === 64) return type.signed ? BigInt64Array : BigUint64Array;
      return type.signed ? Int32Array : Uint32Array;
    case 'float':
      return type.bits === 32 ? Float32Array : Float64Array;
    case 'date':
      return Int32Array;
    case 'time':
      return type.unit === 'MILLIS' ? Int32Array : BigInt64Array;
    case 'timestamp':
      // INT96 reaches past the years that 64 bits of nanoseconds do.
      return type.parquet?.type === 'INT96' ? undefined : BigInt64Array;
    default:
      return undefined;
  }
}

/** The values with 0 for each missing one, and if any is missing, a 1 for each that is not. */
export function toNumberArray(
  values: ArrayLike<unknown>,
  Type: NumberArrayType,
): { numbers: NumberArray; present?: Uint8Array } {
  if (values instanceof Type) return { numbers: values };
  const numbers = new Type(values.length);
  let present: Uint8Array | undefined;
  for (let at = 0; at < numbers.length; at++) {
    const value = values[at];
    if (!isMissing(value)) numbers[at] = value as number;
    else {
      present ??= new Uint8Array(numbers.length).fill(1);
      present[at] = 0;
    }
  }
  return { numbers, present };
}

/** Shares a typed array's memory. */
export function sliceValues(values: ArrayLike<unknown>, start: number, end: number): ArrayLike<unknown> {
  return Array.isArray(values) ? values.slice(start, end) : (values as NumberArray).subarray(start, end);
}

/** A typed array if all the pieces are typed arrays of one kind. */
export function concatValues(pieces: ArrayLike<unknown>[]): ArrayLike<unknown> {
  if (pieces.length === 1) return pieces[0];
  const Type = pieces[0]?.constructor as NumberArrayType;
  if (!ArrayBuffer.isView(pieces[0]) || pieces.some((piece) => piece.constructor !== Type))
    return ([] as unknown[]).concat(...pieces.map((piece) => (Array.isArray(piece) ? piece : Array.from(piece))));
  const joined = new Type(pieces.reduce((sum, { length }) => sum + length, 0)) as Float64Array;
  let offset = 0;
  for (const piece of pieces) {
    joined.set(piece as Float64Array, offset);
    offset += piece.length;
  }
  return joined;
}

/** Whether nearly all the values differ, to judge by a sample. */
export function isVaried(values: ArrayLike<unknown>): boolean {
  const size = Math.min(values.length, SAMPLE_VALUES);
  const sample = new Set();
  const mostRepeats = size - VARIED_SHARE * size;
  for (let at = 0; at < size; at++) {
    sample.add(values[Math.floor((at * values.length) / size)]);
    if (at + 1 - sample.size > mostRepeats) return false;
  }
  return true;
}
