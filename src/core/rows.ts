// Copies some rows of a typed array, a word at a time, so that one quick loop serves every type.
import { inSlices, type Task } from './task.js';
import type { Positions } from './types.js';
import { type WordArray, wordsOf } from './words.js';

/** Copies values with pauses, since fresh memory is slow at its first touch. */
function* copyInto<Column extends WordArray>(copy: Column, values: Column | Positions): Task<Column> {
  yield* inSlices(values.length, (first, end) => copy.set(values.slice(first, end) as never, first));
  return copy;
}

const newLike = <Column extends WordArray>(column: Column, length: number): Column =>
  new (column.constructor as new (length: number) => Column)(length);

export const toDoubles = (values: Positions): Task<Float64Array> =>
  copyInto<Float64Array>(new Float64Array(values.length), values);

export const copyOf = <Column extends WordArray>(column: Column): Task<Column> =>
  copyInto(newLike(column, column.length), column);

/** Those rows of a column with `width` values a row, in a new array. */
export function* pickRows<Column extends WordArray>(column: Column, rows: Uint32Array, width = 1): Task<Column> {
  const picked = newLike(column, rows.length * width);
  const [from, to, size] = [wordsOf(column), wordsOf(picked), (width * column.BYTES_PER_ELEMENT) >> 2];
  yield* inSlices(rows.length, (first, last) => {
    for (let at = first, next = first * size; at < last; at++) {
      for (let word = rows[at] * size, end = word + size; word < end; ) to[next++] = from[word++];
    }
  });
  return picked;
}

/** The reverse: writes the picked rows into the column, which it gives back. */
export function* putRows<Column extends WordArray>(
  column: Column,
  rows: Uint32Array,
  picked: Column,
  width = 1,
): Task<Column> {
  const [from, to, size] = [wordsOf(picked), wordsOf(column), (width * column.BYTES_PER_ELEMENT) >> 2];
  yield* inSlices(rows.length, (first, last) => {
    for (let at = first, next = first * size; at < last; at++) {
      for (let word = rows[at] * size, end = word + size; word < end; ) to[word++] = from[next++];
    }
  });
  return column;
}

const SORTED_AT_ONCE = 2 ** 16;

/** A typed array's `sort`, with pauses. */
export function* sortValues<Column extends WordArray>(values: Column): Task<Column> {
  if (values.length <= SORTED_AT_ONCE) return values.sort() as Column;
  const lower = yield* sortValues(yield* copyOf(values.subarray(0, values.length >> 1) as Column));
  yield;
  yield* sortValues(values.subarray(lower.length) as Column);
  let [inLower, inUpper] = [0, lower.length];
  yield* inSlices(values.length, (first, end) => {
    for (let at = first; at < end && inLower < lower.length; at++) {
      values[at] = values[inUpper] < lower[inLower] ? values[inUpper++] : lower[inLower++];
    }
  });
  return values;
}
