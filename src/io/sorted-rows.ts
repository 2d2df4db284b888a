// Rows in another order than their file's, without holding a file that is too large to hold.
import { arrayTypeOf, type NumberArray, type NumberArrayType, toNumberArray } from './arrays.js';
import { BATCH_ROWS, type Batch, type Rows } from './table.js';

/** About this much memory holds rows at once; a larger file is read several times. */
const WINDOW_BYTES = 2 ** 29;
/** A guess at what a string or any other value outside a typed array takes. */
const OBJECT_BYTES = 64;

/** One column of a window. */
interface Store {
  /** Takes value `at` for each place `places[at]` that lies in the window, counted from `start`. */
  put(values: ArrayLike<unknown>, places: Int32Array, start: number): void;
  take(from: number, to: number): ArrayLike<unknown>;
}

const wordsOf = ({ buffer, byteOffset, byteLength }: NumberArray) => new Int32Array(buffer, byteOffset, byteLength / 4);

function numberStore(Type: NumberArrayType, length: number): Store {
  const stored = new Type(length);
  // Copying words keeps every bit, and lets one compiled loop serve every type.
  const [target, width] = [wordsOf(stored), Type.BYTES_PER_ELEMENT / 4];
  let missing: Uint8Array | undefined;
  return {
    put(values, places, start) {
      const { numbers, present } = toNumberArray(values, Type);
      const source = wordsOf(numbers);
      if (present) missing ??= new Uint8Array(length);
      for (let at = 0; at < places.length; at++) {
        const place = places[at] - start;
        if (place < 0 || place >= length) continue;
        target[place * width] = source[at * width];
        if (width === 2) target[place * 2 + 1] = source[at * 2 + 1];
        if (present && missing) missing[place] = 1 - present[at];
      }
    },
    take(from, to) {
      const [numbers, gaps] = [stored.subarray(from, to), missing?.subarray(from, to)];
      return gaps?.includes(1) ? Array.from(gaps, (isGap, at) => (isGap ? null : numbers[at])) : numbers;
    },
  };
}

/** @param mustCopy a string cut from a block of text keeps the whole block alive, unless it is copied */
function objectStore(length: number, mustCopy: boolean): Store {
  const stored: unknown[] = new Array(length);
  return {
    put(values, places, start) {
      const inside: number[] = [];
      for (let at = 0; at < places.length; at++)
        if (places[at] >= start && places[at] < start + length) inside.push(at);
      const picked = inside.map((at) => values[at]);
      const kept = mustCopy ? structuredClone(picked) : picked;
      for (let index = 0; index < inside.length; index++) stored[places[inside[index]] - start] = kept[index];
    },
    take: (from, to) => stored.slice(from, to),
  };
}

/** Serves rows by their places in the new order, from a window that moves forward as they are asked for. */
export class SortedRows {
  private start = 0;
  private end = 0;
  private stores: Store[] = [];

  /** @param places for each row */
  constructor(
    private readonly rows: Rows,
    private readonly places: Int32Array,
    private readonly windowBytes = WINDOW_BYTES,
  ) {}

  private async moveTo(start: number, wanted: readonly number[]): Promise<void> {
    const types = wanted.map((index) => arrayTypeOf(this.rows.columns[index].type));
    const rowBytes = types.reduce((sum, Type) => sum + (Type?.BYTES_PER_ELEMENT ?? OBJECT_BYTES), 0);
    const length = Math.min(this.places.length - start, Math.ceil(this.windowBytes / rowBytes));
    const mustCopy = this.rows.dialect !== undefined && length < this.places.length;
    this.stores = types.map((Type) => (Type ? numberStore(Type, length) : objectStore(length, mustCopy)));
    let first = 0;
    for await (const batch of this.rows.batches(wanted)) {
      const places = this.places.subarray(first, first + batch.length);
      for (const [column, store] of this.stores.entries()) store.put(batch.values[column], places, start);
      first += batch.length;
    }
    [this.start, this.end] = [start, start + length];
  }

  /** Every call must want the same columns. */
  async *batches(wanted: readonly number[], from: number, to: number): AsyncGenerator<Batch> {
    for (let place = from; place < to; ) {
      if (place < this.start || place >= this.end) await this.moveTo(place, wanted);
      const [offset, length] = [place - this.start, Math.min(BATCH_ROWS, Math.min(to, this.end) - place)];
      yield { length, values: this.stores.map((store) => store.take(offset, offset + length)) };
      place += length;
    }
  }
}
