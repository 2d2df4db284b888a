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

/** Range r + 1 starts at (keys[r], items[r]) in curve order, so there is one more owner than there are cuts. */
export interface Boundaries {
  keys: BigUint64Array;
  items: Uint32Array;
  owners: Int32Array;
}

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

  async arrange(frame: Frame | null, loadScale: number | null): Promise<Arrangement> {
    const { job } = this;
    const length = sampleLength(job);
    const read = await this.trips.run<string>(this.bindings, (recorder): Record<string, number> => {
      this.recordKeys(recorder, frame, loadScale);
      if (length === 0) return { summary: SUMMARY.bytes };
      stages.reserveBucketed(recorder.workspace, job.count);
      stages.reserveList(recorder.workspace, length);
      stages.recordBuckets(recorder, job);
      const entries = length + 2;
      return { summary: SUMMARY.bytes, listKeys: length * 8, bucketCounts: entries * 4, bucketLoads: entries * 8 };
    });
    const field = (name: keyof typeof SUMMARY.at): bigint => new BigUint64Array(read.summary)[SUMMARY.at[name] / 2];
    return {
      total: field('total'),
      lightest: job.count === 0 ? 0n : BigInt.asUintN(64, ~field('notLightest')),
      heaviest: field('heaviest'),
      lastLoad: field('lastLoad'),
      splitters: new BigUint64Array(read.listKeys ?? []),
      starts: new Uint32Array(read.bucketCounts ?? [0, job.count]),
      prefixes: new BigUint64Array(read.bucketLoads ?? [0n, field('total')]),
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
  async assign(cuts: Boundaries, before?: (recorder: Recorder) => void): Promise<Int32Array> {
    const { workspace } = this.trips;
    const none = cuts.keys.length === 0;
    const { owners } = await this.trips.run(this.bindings, (recorder) => {
      workspace.reserve('owners', this.job.count * 4);
      workspace.upload('cutKeys', none ? BigUint64Array.of(stages.NEVER.key) : cuts.keys);
      workspace.upload('cutItems', none ? Uint32Array.of(stages.NEVER.item) : cuts.items);
      workspace.upload('rangeOwners', cuts.owners);
      before?.(recorder);
      stages.recordAssign(recorder, this.job, Math.max(1, cuts.keys.length));
      return { owners: this.job.count * 4 };
    });
    return new Int32Array(owners);
  }

  locate(frame: Frame | null, cuts: Boundaries): Promise<Int32Array> {
    return this.assign(cuts, frame ? (recorder) => this.recordKeys(recorder, frame, null) : undefined);
  }

  private recordKeys(recorder: Recorder, frame: Frame | null, loadScale: number | null): void {
    if (this.job.storeKeys) recorder.workspace.reserve('keys', this.job.count * 8);
    recorder.workspace.upload('params', encodeParams(this.job, frame, loadScale));
    stages.recordKeys(recorder, this.job);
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
