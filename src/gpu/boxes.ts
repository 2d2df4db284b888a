// The items of boxes on a GPU. The device narrows the searches by itself, so a level of planes usually costs one wait.

import { type Search, selectByTallies } from '../backend/select.js';
import {
  type BoxedItems,
  type KeySpan,
  OUTLINE_BYTES,
  type Outlines,
  type Pivot,
  type Ruler,
  type Selected,
  type Selection,
  TALLY_BYTES,
} from '../core/boxed-items.js';
import { clamp } from '../core/clamp.js';
import type { HostOrDevice } from '../core/columns.js';
import { bitLength } from '../core/exact.js';
import type { LoadSummary } from '../core/loads.js';
import type { Task } from '../core/task.js';
import type { Frame } from '../core/types.js';
import { bitsInLayer } from '../space/box-keys.js';
import type { BufferName } from './buffer-names.js';
import type { Call } from './call.js';
import { DIVISION, SEARCH, type Struct } from './layouts.js';
import { encodeParams, groupsFor } from './params.js';
import type { Recorder } from './recorder.js';
import { SHADERS } from './shaders.js';
import { NEVER } from './stages.js';

/** Marks that stay on the device cost little. */
const DEVICE_MARKS = { inAll: 2 ** 18, most: 4096, least: 8 };
/** These part the items of a cloud. A lattice's keys share more bits, and may take a second wait. */
const ROUNDS_A_WAIT = 4;

type StructValues<Field extends string> = Partial<Record<Field, number | bigint>>;
type SearchFields = StructValues<keyof typeof SEARCH.at>;

/** A number fills one word, and a bigint two. */
function encodeAll<Field extends string>({ at, bytes }: Struct<Field>, rows: StructValues<Field>[]): Uint32Array {
  const words = new Uint32Array((rows.length * bytes) / 4);
  const longWords = new BigUint64Array(words.buffer);
  rows.forEach((row, index) => {
    for (const field in row) {
      const value = row[field];
      const word = (index * bytes) / 4 + at[field];
      if (typeof value === 'bigint') longWords[word / 2] = value;
      else words[word] = value as number;
    }
  });
  return words;
}

export class GpuBoxes implements BoxedItems {
  readonly count: number;
  readonly total: bigint;
  readonly lightest: bigint;
  readonly heaviest: bigint;
  readonly layerBits: number;
  readonly markBudget = 8192;
  private boxCount = 1;
  /** A division that goes with the next submission. */
  private pending: Uint32Array | undefined;
  /** The frame and the loads' scale, until the first submission has taken them. */
  private params: ArrayBufferView | undefined;

  constructor(
    private readonly call: Call,
    frame: Frame,
    loadScale: number | null,
    axis: number,
    loads: LoadSummary,
  ) {
    this.count = call.layout.count;
    ({ total: this.total, lightest: this.lightest, heaviest: this.heaviest } = loads);
    this.layerBits = bitsInLayer(frame.dimensions);
    this.params = encodeParams(call.layout, frame, loadScale);
    this.planDivision([undefined], [axis]);
  }

  async divide(pivots: (Pivot | undefined)[], axes: number[]): Promise<void> {
    if (this.pending) await this.run(() => ({}));
    this.planDivision(pivots, axes);
  }

  async tally(rulers: Ruler[], marks: number): Promise<BigUint64Array> {
    const rows = rulers.map(({ first, shift, tie }) => ({
      first,
      shift,
      high: tie ?? NEVER.key,
      isTie: Number(tie !== undefined),
    }));
    const { markTallies } = await this.run((recorder) => {
      this.recordSearch(recorder, rulers, rows, marks, ['tallyItems']);
      return { markTallies: rulers.length * marks * TALLY_BYTES };
    });
    const tallies = new BigUint64Array(markTallies);
    for (let at = 0; at < tallies.length; at++) if (at % (2 * marks) >= 2) tallies[at] += tallies[at - 2];
    return tallies;
  }

  async outline(spans: KeySpan[]): Promise<Outlines> {
    const rows = spans.map(({ low, high }) => ({ low, high }));
    const { outlines } = await this.run((recorder) => {
      this.recordSearch(recorder, spans, rows, 1, ['outlineHighWords', 'outlineLowWords']);
      return { outlines: spans.length * OUTLINE_BYTES };
    });
    return new BigUint64Array(outlines);
  }

  select(selections: Selection[], splitsTies: boolean): Task<Selected[]> {
    return selectByTallies(this, selections, splitsTies);
  }

  async narrow(searches: Search[]): Promise<Outlines> {
    const { inAll, most, least } = DEVICE_MARKS;
    const markBits = 31 - Math.clz32(clamp(inAll / searches.length, least, most));
    const rows = searches.map(({ low, high, by, goal, before, through }) => {
      const shift = Math.max(0, bitLength(high - low) - markBits);
      return {
        low,
        high,
        first: low + (1n << BigInt(shift)),
        shift,
        goal,
        isByCount: Number(by === 'count'),
        countBefore: before.count,
        loadBefore: before.load,
        countThrough: through.count,
        loadThrough: through.load,
      };
    });
    const rounds = Array.from({ length: ROUNDS_A_WAIT }, () => ['tallyItems', 'narrow']).flat();
    const read = await this.run((recorder) => {
      this.recordSearch(recorder, searches, rows, 1 << markBits, [...rounds, 'outlineHighWords', 'outlineLowWords']);
      return { searches: searches.length * SEARCH.bytes, outlines: searches.length * OUTLINE_BYTES };
    });
    const [words, longWords] = [new Uint32Array(read.searches), new BigUint64Array(read.searches)];
    const { at } = SEARCH;
    searches.forEach((search, index) => {
      const row = (index * SEARCH.bytes) / 4;
      search.low = longWords[(row + at.low) / 2];
      search.high = longWords[(row + at.high) / 2];
      search.before = { count: words[row + at.countBefore], load: longWords[(row + at.loadBefore) / 2] };
      search.through = { count: words[row + at.countThrough], load: longWords[(row + at.loadThrough) / 2] };
    });
    return new BigUint64Array(read.outlines);
  }

  assign(values: Int32Array): Promise<HostOrDevice<Int32Array>> {
    return this.call.produceOwners((recorder, owners) => {
      this.recordDivision(recorder);
      recorder.workspace.upload('rangeOwners', values);
      recorder.stage('assign', (dispatch) =>
        dispatch(SHADERS.boxValues, 'writeBoxValues', groupsFor(this.count), { owners, boxOf: 'bucketOf' }),
      );
    });
  }

  private planDivision(pivots: (Pivot | undefined)[], axes: number[]): void {
    let heirs = 0;
    const rows = pivots.map((pivot) => {
      const lower = heirs;
      heirs += pivot ? 2 : 1;
      const { key, item } = pivot ?? NEVER;
      return { pivotKey: key, pivotItem: item, lower, lowerAxis: axes[lower], upperAxis: axes[heirs - 1] };
    });
    this.pending = encodeAll(DIVISION, rows);
    this.boxCount = heirs;
  }

  private run<Name extends BufferName>(
    record: (recorder: Recorder) => Record<Name, number>,
  ): Promise<Record<Name, ArrayBuffer>> {
    return this.call.run((recorder) => {
      this.recordDivision(recorder);
      return record(recorder);
    });
  }

  private recordDivision(recorder: Recorder): void {
    if (!this.pending) return;
    if (this.params) {
      recorder.workspace.upload('params', this.params);
      // The items have no buckets while they are in boxes.
      recorder.workspace.reserve('bucketOf', this.count * 4);
      recorder.clear('bucketOf', this.count * 4);
    }
    recorder.workspace.upload('divisions', this.pending);
    this.pending = this.params = undefined;
    recorder.stage('divide', (dispatch) =>
      dispatch(SHADERS.divideBoxes, 'divideBoxes', groupsFor(this.count), { boxOf: 'bucketOf' }),
    );
  }

  private recordSearch(
    recorder: Recorder,
    asked: { box: number }[],
    rows: SearchFields[],
    marks: number,
    entryPoints: string[],
  ): void {
    const searchOfBox = new Int32Array(this.boxCount).fill(-1);
    for (let index = 0; index < asked.length; index++) searchOfBox[asked[index].box] = index;
    recorder.workspace.uploadAll({ searchOfBox, searches: encodeAll(SEARCH, rows) });
    const sizes = { markTallies: rows.length * marks * TALLY_BYTES, outlines: rows.length * OUTLINE_BYTES };
    recorder.workspace.reserveAll(sizes);
    recorder.clear('markTallies', sizes.markTallies);
    recorder.clear('outlines', sizes.outlines);
    const bindings = {
      boxOf: 'bucketOf',
      searches: recorder.head('searches', rows.length * SEARCH.bytes),
      markTallies: recorder.head('markTallies', sizes.markTallies),
    } as const;
    recorder.stage('search', (dispatch) => {
      for (const entryPoint of entryPoints) {
        const groups = entryPoint === 'narrow' ? groupsFor(rows.length, 1) : groupsFor(this.count);
        dispatch(SHADERS.searchBoxes, entryPoint, groups, bindings);
      }
    });
  }
}
