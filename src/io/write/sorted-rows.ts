// Rows in another order than their file's, without holding a file that is too large to hold.
import { arrayTypeOf } from '../table/arrays.js';
import { BATCH_ROWS, type Batch, type Rows } from '../table/table.js';
import { createStore, type Store } from './column-stores.js';

/** About this much memory holds rows at once; a larger file is read several times. */
const WINDOW_BYTES = 2 ** 29;
/** A guess at what a string or any other value outside a typed array takes. */
const OBJECT_BYTES = 64;
/**
 * Putting each value straight in its place would miss the cache each time. So it goes to the next free slot of the
 * bucket that holds its place, and a bucket is small enough to be read in any order.
 */
const BUCKET_BITS = 15;

/** Serves rows by their places in the new order, from a window that moves forward as they are asked for. */
export class SortedRows {
  private start = 0;
  /** For each place in the window, the slot that holds its row. */
  private slotOfPlace = new Int32Array();
  private stores: Store[] = [];

  /** @param places for each row */
  constructor(
    private readonly rows: Rows,
    private readonly places: Int32Array,
    private readonly windowBytes = WINDOW_BYTES,
  ) {}

  /**
   * The rows of a batch that lie in the window, bucket by bucket, and the slots that they are given.
   * @param free each bucket's next free slot
   */
  private assignSlots(places: Int32Array, free: Int32Array): { rows: Int32Array; slots: Int32Array } {
    const { start, slotOfPlace } = this;
    const isInside = (place: number): boolean => place >= 0 && place < slotOfPlace.length;
    const next = new Int32Array(free.length + 1);
    for (let row = 0; row < places.length; row++) {
      if (isInside(places[row] - start)) next[((places[row] - start) >> BUCKET_BITS) + 1]++;
    }
    for (let bucket = 1; bucket < next.length; bucket++) next[bucket] += next[bucket - 1];
    const [rows, slots] = [new Int32Array(next[free.length]), new Int32Array(next[free.length])];
    for (let row = 0; row < places.length; row++) {
      const place = places[row] - start;
      if (!isInside(place)) continue;
      const at = next[place >> BUCKET_BITS]++;
      rows[at] = row;
      slots[at] = slotOfPlace[place] = free[place >> BUCKET_BITS]++;
    }
    return { rows, slots };
  }

  private async moveTo(start: number, wanted: readonly number[]): Promise<void> {
    const types = wanted.map((index) => this.rows.columns[index].type);
    const rowBytes = types.reduce((sum, type) => sum + (arrayTypeOf(type)?.BYTES_PER_ELEMENT ?? OBJECT_BYTES), 0);
    const length = Math.min(this.places.length - start, Math.ceil(this.windowBytes / rowBytes));
    [this.start, this.slotOfPlace, this.stores] = [start, new Int32Array(length), []];
    const free = Int32Array.from({ length: (length >> BUCKET_BITS) + 1 }, (_, bucket) => bucket << BUCKET_BITS);
    let first = 0;
    for await (const batch of this.rows.batches(wanted)) {
      const { rows, slots } = this.assignSlots(this.places.subarray(first, first + batch.length), free);
      for (const [at, values] of batch.values.entries()) {
        this.stores[at] ??= createStore(types[at], length, values, this.rows.dialect !== undefined);
        this.stores[at].put(values, rows, slots);
      }
      first += batch.length;
    }
  }

  /** Every call must want the same columns. */
  async *batches(wanted: readonly number[], from: number, to: number): AsyncGenerator<Batch> {
    for (let place = from; place < to; ) {
      if (place < this.start || place >= this.start + this.slotOfPlace.length) await this.moveTo(place, wanted);
      const slots = this.slotOfPlace.subarray(place - this.start, Math.min(to, place + BATCH_ROWS) - this.start);
      yield { length: slots.length, values: this.stores.map((store) => store.take(slots)) };
      place += slots.length;
    }
  }
}
