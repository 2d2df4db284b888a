// Moves rows of the caller's columns between the ranks of a group, so that only those that change rank cross the bus.
//
//   1. `pack` gathers the rows for other ranks and reads them back, which is the one wait.
//   2. `stage` lays the new rows out in buffers of ours: the rank's own, which it gathers, between those that have come.
//   3. `write` or `addTo` puts them into the columns, and is the only step that changes those.
//
// Every column is read before any is written, so columns may overlap, as a struct and one of its fields do.

import { checkLimit } from '../../core/limits.js';
import { encodeStruct, FORMATS, THREADS } from '../layouts.js';
import { groupsFor } from '../params.js';
import type { BindingSource, Recorder } from '../recorder.js';
import type { RoundTrips } from '../round-trip.js';
import type { FieldColumn, Rows } from './columns.js';
import { ROW_JOB, ROWS } from './shaders.js';

/** So many rows that a list names, or with no list so many from `firstRow` on. A stretch of them stays on the rank. */
export interface ChosenRows {
  list?: BindingSource;
  firstRow?: number;
  count: number;
  ownFrom: number;
  ownTo: number;
}

/** The coordinates in a row, at an offset in bytes. */
export interface Coordinates {
  at: number;
  format: 'f32' | 'f64';
  dimensions: number;
}

/** From `firstListed` on, the list has an entry for each of the rank's own rows; see shiftRows in rows.wgsl. */
export interface OwnShifts {
  firstListed: number;
  /** For each column, if it is to be shifted. */
  coordinates: (Coordinates | undefined)[];
}

/** Rows in a binding, in words. */
interface Place {
  binding: BindingSource;
  offset: number;
  stride: number;
}

interface Job {
  entryPoint: 'copyRows' | 'gatherRows' | 'shiftRows' | 'addRows';
  source?: Place;
  target: Place;
  count: number;
  width: number;
  format?: FieldColumn['format'];
  firstListed?: number;
  /** It is dispatched even with no rows, so that the device checks its buffers. */
  isCheck?: boolean;
}

/** The coarsest alignment that a device may ask of a uniform binding. */
const JOB_BYTES = 256;

const inColumn = ({ binding, firstWord, stride }: Rows, row = 0): Place => ({
  binding: binding as GPUBufferBinding,
  offset: firstWord + (row * stride) / 4,
  stride: stride / 4,
});

const inPacked = (binding: BindingSource, { rowBytes }: Rows, row = 0): Place => ({
  binding,
  offset: (row * rowBytes) / 4,
  stride: rowBytes / 4,
});

function recordJobs(recorder: Recorder, given: Job[], rowList: BindingSource = 'unread'): void {
  const { workspace } = recorder;
  const jobs = given.filter(({ count, isCheck }) => count > 0 || isCheck);
  const words = new Uint32Array((jobs.length * JOB_BYTES) / 4);
  for (const [index, { source, target, count, width, format = 'u32', firstListed }] of jobs.entries()) {
    const fields = {
      count,
      width,
      format: FORMATS[format === 'i32' ? 'u32' : format],
      firstListed,
      sourceOffset: source?.offset,
      sourceStride: source?.stride,
      targetOffset: target.offset,
      targetStride: target.stride,
    };
    words.set(encodeStruct(ROW_JOB, fields), (index * JOB_BYTES) / 4);
  }
  const { buffer } = workspace.upload('rowJobs', words);
  workspace.reserve('unread', 16);
  recorder.stage('rows', (dispatch) => {
    for (const [index, { entryPoint, source, target, count, width }] of jobs.entries()) {
      dispatch(ROWS, entryPoint, groupsFor(count * width, THREADS), {
        job: { buffer, offset: index * JOB_BYTES, size: ROW_JOB.bytes },
        rowList,
        sourceWords: source?.binding ?? 'unread',
        targetWords: target.binding,
      });
    }
  });
}

export class RowMover {
  private stagedCount = 0;

  constructor(
    private readonly trips: RoundTrips,
    private readonly columns: Rows[],
    private readonly chosen: ChosenRows,
  ) {}

  /** For each column, the chosen rows that do not stay, without gaps. */
  async pack(): Promise<ArrayBuffer[]> {
    const { count, ownFrom, ownTo, list } = this.chosen;
    const leaving = count - (ownTo - ownFrom);
    if (leaving === 0) return this.columns.map(() => new ArrayBuffer(0));
    const sizes = this.sizesFor('packed', leaving);
    const read = await this.trips.run({}, (recorder) => {
      recorder.workspace.reserveAll(sizes);
      const jobs = this.columns.flatMap((column, index) => [
        this.gather(column, 0, ownFrom, inPacked(`packed ${index}`, column)),
        this.gather(column, ownTo, count, inPacked(`packed ${index}`, column, ownFrom)),
      ]);
      recordJobs(recorder, jobs, list);
      return sizes;
    });
    return this.columns.map((_, index) => read[`packed ${index}`]);
  }

  /**
   * @param arrivals for each column, the same number of rows without gaps
   * @param ownAt so many of them come before the rank's own
   */
  async stage(arrivals: ArrayBuffer[], ownAt: number, shifts?: OwnShifts): Promise<void> {
    const { ownFrom, ownTo, list } = this.chosen;
    const count = ownTo - ownFrom;
    this.stagedCount = count + (arrivals[0]?.byteLength ?? 0) / (this.columns[0]?.rowBytes ?? 1);
    const sizes = this.sizesFor('staged', this.stagedCount);
    await this.trips.run({}, (recorder) => {
      const { workspace } = recorder;
      workspace.reserveAll(sizes);
      const jobs = this.columns.flatMap((column, index): Job[] => {
        const name = `staged ${index}` as const;
        const before = ownAt * column.rowBytes;
        const upload = (at: number, rows: Uint8Array<ArrayBuffer>) =>
          rows.length > 0 && workspace.device.queue.writeBuffer(workspace.buffer(name), at, rows);
        upload(0, new Uint8Array(arrivals[index], 0, before));
        upload(before + count * column.rowBytes, new Uint8Array(arrivals[index], before));
        const own = inPacked(name, column, ownAt);
        // A buffer that is destroyed, mapped or another device's must fail now, before any rank has given rows away.
        const gathering = { ...this.gather(column, ownFrom, ownTo, own), isCheck: column.capacity > 0 };
        if (!shifts?.coordinates[index]) return [gathering];
        const { at, format, dimensions: width } = shifts.coordinates[index];
        const target = { ...own, offset: own.offset + at / 4 };
        return [gathering, { entryPoint: 'shiftRows', target, count, width, format, firstListed: shifts.firstListed }];
      });
      recordJobs(recorder, jobs, list);
      return {};
    });
  }

  /**
   * Copies the staged rows into the columns. It submits before it returns.
   * @param counter receives their number
   */
  async write(firstRow: number, counter?: Rows): Promise<void> {
    const count = this.stagedCount;
    const copy = (source: BindingSource, column: Rows, row: number, rows: number): Job => ({
      entryPoint: 'copyRows',
      source: inPacked(source, column),
      target: inColumn(column, row),
      count: rows,
      width: column.rowBytes / 4,
    });
    await this.trips.run({}, (recorder) => {
      const jobs = this.columns.map((column, index) => copy(`staged ${index}`, column, firstRow, count));
      if (counter) jobs.push(copy(recorder.workspace.upload('fates', Uint32Array.of(count)), counter, 0, 1));
      recordJobs(recorder, jobs);
      return {};
    });
  }

  /**
   * Adds the staged rows, in their order, to the rows that the list names. It submits before it returns.
   * @param starts of the stretches within which the list does not fall, and its end
   */
  async addTo(list: BindingSource | undefined, starts: number[]): Promise<void> {
    const jobs = this.columns.flatMap((column, index) =>
      starts.slice(0, -1).map(
        (first, stretch): Job => ({
          entryPoint: 'addRows',
          source: inPacked(`staged ${index}`, column, first),
          target: inColumn(column),
          count: starts[stretch + 1] - first,
          width: column.width,
          format: column.format,
          firstListed: first,
        }),
      ),
    );
    await this.trips.run({}, (recorder) => {
      recordJobs(recorder, jobs, list);
      return {};
    });
  }

  /** The job that copies the chosen rows from `first` up to `end`. */
  private gather(column: Rows, first: number, end: number, target: Place): Job {
    const { list, firstRow = 0 } = this.chosen;
    const rows = { target, count: end - first, width: column.rowBytes / 4 };
    return list
      ? { ...rows, entryPoint: 'gatherRows', source: inColumn(column), firstListed: first }
      : { ...rows, entryPoint: 'copyRows', source: inColumn(column, firstRow + first) };
  }

  /** The bytes of a buffer of ours for so many rows of each column. */
  private sizesFor<Kind extends 'packed' | 'staged'>(kind: Kind, count: number): Record<`${Kind} ${number}`, number> {
    const sizes = this.columns.map(({ name, rowBytes }, index) => {
      checkLimit(`bytes of ${name} for this device's buffers`, count * rowBytes, this.trips.workspace.largestBuffer);
      return [`${kind} ${index}`, count * rowBytes];
    });
    return Object.fromEntries(sizes);
  }
}
