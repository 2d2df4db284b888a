// The round trips of one call of the backend. Each is one submission and one wait.
import type { CheckedItems } from '../core/backend.js';
import type { Frame, Loads, Positions } from '../core/types.js';
import { SUMMARY, SURVEY } from './layouts.js';
import { encodeParams, type Job, sampleLength } from './params.js';
import type { Bindings, Recorder } from './recorder.js';
import type { RoundTrips } from './round-trip.js';
import * as stages from './stages.js';

export interface Arrangement {
  total: bigint;
  lightest: bigint;
  heaviest: bigint;
  lastLoad: bigint;
  /** The key of the first item of each bucket but the first. */
  splitters: BigUint64Array;
  /** The curve index and the prefix at the start of each bucket, and at the end. Only the first bucket may be empty. */
  starts: Uint32Array;
  prefixes: BigUint64Array;
}

/** Some buckets' items in curve order, each with the prefix just after it. */
export interface SortedList {
  keys: BigUint64Array;
  items: Uint32Array;
  ends: BigUint64Array;
}

/** Range r + 1 starts at (keys[r], items[r]) in curve order. */
export interface Cuts {
  keys: BigUint64Array;
  items: Uint32Array;
}

const NO_CUTS: Cuts = { keys: new BigUint64Array(0), items: new Uint32Array(0) };

const typed = (values: Positions | Loads): ArrayBufferView =>
  ArrayBuffer.isView(values) ? values : Float64Array.from(values);

export class Call {
  private readonly bindings: Bindings;

  constructor(
    private readonly trips: RoundTrips,
    readonly job: Job,
  ) {
    this.bindings = {
      keys: job.storeKeys ? 'keys' : 'places',
      loads: job.loads.format === 'none' ? 'unread' : 'loads',
    };
  }

  async survey(items: CheckedItems): Promise<ArrayBuffer> {
    const { workspace } = this.trips;
    const { survey } = await this.trips.run(this.bindings, (recorder) => {
      stages.reserveFixed(workspace);
      workspace.upload('places', typed(items.positions ?? items.keys));
      if (items.loads) workspace.upload('loads', typed(items.loads));
      workspace.upload('params', encodeParams(this.job, null, null));
      stages.recordSurvey(recorder, this.job);
      return { survey: SURVEY.bytes };
    });
    return survey;
  }

  /** @param formula in place of the Hilbert key */
  arrange(frame: Frame | null, loadScale: number | null, formula?: BigUint64Array): Promise<Arrangement> {
    return this.fillBuckets((recorder) => {
      this.uploadParams(frame, loadScale);
      if (!formula) return stages.recordKeys(recorder, this.job);
      recorder.workspace.upload('formulas', formula);
      stages.recordFormulaKeys(recorder, this.job, this.uploadCuts(NO_CUTS));
    });
  }

  /** @param formulas four numbers a range */
  rekey(cuts: Cuts, formulas: BigUint64Array): Promise<Arrangement> {
    return this.fillBuckets((recorder) => {
      recorder.workspace.upload('formulas', formulas);
      stages.recordFormulaKeys(recorder, this.job, this.uploadCuts(cuts));
    });
  }

  private async fillBuckets(recordKeys: (recorder: Recorder) => void): Promise<Arrangement> {
    const { job } = this;
    const length = sampleLength(job);
    const entries = length && length + 2;
    const read = await this.trips.run(this.bindings, (recorder) => {
      stages.reserveBucketed(recorder.workspace, length && job.count);
      stages.reserveList(recorder.workspace, length);
      recordKeys(recorder);
      stages.recordSummary(recorder, job);
      if (length > 0) stages.recordBuckets(recorder, job);
      return { summary: SUMMARY.bytes, listKeys: length * 8, bucketCounts: entries * 4, bucketLoads: entries * 8 };
    });
    const field = (name: keyof typeof SUMMARY.at): bigint => new BigUint64Array(read.summary)[SUMMARY.at[name] / 2];
    return {
      total: field('total'),
      lightest: job.count === 0 ? 0n : BigInt.asUintN(64, ~field('notLightest')),
      heaviest: field('heaviest'),
      lastLoad: field('lastLoad'),
      splitters: new BigUint64Array(read.listKeys),
      starts: length > 0 ? new Uint32Array(read.bucketCounts) : Uint32Array.of(0, job.count),
      prefixes: length > 0 ? new BigUint64Array(read.bucketLoads) : BigUint64Array.of(0n, field('total')),
    };
  }

  /** @param marks a bit for each bucket, whose items number `length`; null for all items */
  async sort(marks: Uint32Array | null, length: number): Promise<SortedList> {
    const { scanLoads } = stages.PREFIX_BUFFERS;
    const read = await this.trips.run(this.bindings, (recorder) => {
      this.recordSort(recorder, marks, length);
      stages.recordPrefixes(recorder, this.job, length);
      return { listKeys: length * 8, listItems: length * 4, [scanLoads]: length * 8 };
    });
    return {
      keys: new BigUint64Array(read.listKeys),
      items: new Uint32Array(read.listItems),
      ends: new BigUint64Array(read[scanLoads]),
    };
  }

  async order(): Promise<Uint32Array> {
    const { listItems } = await this.trips.run(this.bindings, (recorder) => {
      this.recordSort(recorder, null, this.job.count);
      return { listItems: this.job.count * 4 };
    });
    return new Uint32Array(listItems);
  }

  /** @param before records what the assignment depends on, in the same submission */
  async assign(cuts: Cuts, rangeOwners: Int32Array, before?: (recorder: Recorder) => void): Promise<Int32Array> {
    const { workspace } = this.trips;
    const { owners } = await this.trips.run(this.bindings, (recorder) => {
      workspace.reserve('owners', this.job.count * 4);
      workspace.upload('rangeOwners', rangeOwners);
      before?.(recorder);
      stages.recordAssign(recorder, this.job, this.uploadCuts(cuts));
      return { owners: this.job.count * 4 };
    });
    return new Int32Array(owners);
  }

  locate(frame: Frame | null, cuts: Cuts, rangeOwners: Int32Array): Promise<Int32Array> {
    return this.assign(cuts, rangeOwners, (recorder) => {
      this.uploadParams(frame, null);
      stages.recordKeys(recorder, this.job);
    });
  }

  private uploadParams(frame: Frame | null, loadScale: number | null): void {
    const { workspace } = this.trips;
    if (this.job.storeKeys) workspace.reserve('keys', this.job.count * 8);
    workspace.upload('params', encodeParams(this.job, frame, loadScale));
  }

  /** Gives the number of cuts on the device, which is never 0. */
  private uploadCuts({ keys, items }: Cuts): number {
    const { workspace } = this.trips;
    workspace.upload('cutKeys', keys.length > 0 ? keys : BigUint64Array.of(stages.NEVER.key));
    workspace.upload('cutItems', keys.length > 0 ? items : Uint32Array.of(stages.NEVER.item));
    return Math.max(1, keys.length);
  }

  private recordSort(recorder: Recorder, marks: Uint32Array | null, length: number): void {
    stages.reserveList(recorder.workspace, length);
    if (marks) {
      recorder.workspace.upload('marks', marks);
      stages.recordListMarked(recorder, this.job);
    } else {
      stages.recordListAll(recorder, this.job);
    }
    stages.recordSort(recorder, length);
  }
}
