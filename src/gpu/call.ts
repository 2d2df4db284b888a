// The submissions for one set of loaded items. Each that reads something back is one wait for the device.

import { DeviceColumn, type HostOrDevice } from '../core/columns.js';
import type { LoadSummary } from '../core/loads.js';
import { spreadIndices, surveyedIndices, surveyedLength } from '../core/sample.js';
import type { Box, Frame } from '../core/types.js';
import { type CheckedItems, isOnDevice } from '../core/view.js';
import type { OwnerTable } from '../space/plan.js';
import type { BufferName } from './buffer-names.js';
import { layoutOf, sourceOf, uploadColumns } from './columns.js';
import { hasOverflowed, type ItemQuery, queryFor, recordFindItems } from './find-items.js';
import { encodeStruct, REQUEST, SUMMARY, SURVEY, THREADS } from './layouts.js';
import type { Listing } from './listing.js';
import { PackedIntegers } from './packed-integers.js';
import { encodeBox, encodeParams, groupsFor, type ItemLayout, sampleLength } from './params.js';
import { recordLocate, tablesOf } from './plan-tables.js';
import type { BindingSource, Bindings, Recorder } from './recorder.js';
import type { ResultTrips, RoundTrips } from './round-trip.js';
import { SHADERS } from './shaders.js';
import * as stages from './stages.js';
import { GATHERED_BYTES } from './survey.js';

export interface Arrangement extends LoadSummary {
  lastLoad: bigint;
  /** The key of the first item of each bucket but the first. */
  splitters: BigUint64Array;
  /** The curve index and the prefix at the start of each bucket, and at the end. Only the first bucket may be empty. */
  starts: Uint32Array;
  prefixes: BigUint64Array;
  /** The items at the foreseen cuts, if any were found. */
  found?: ArrayBuffer;
}

/** Cuts just before the items at some slots of a list. */
export interface SlotCuts {
  listing: Listing;
  slots: Uint32Array;
}

/** Cuts just before some places in the order of (key, item). */
export interface KeyCuts {
  keys: BigUint64Array;
  items: Uint32Array;
}

/** The survey, its sample if the positions are only on the device, and how many items lie outside each of some boxes. */
export type Surveyed = Record<'survey' | 'gathered' | 'outside', ArrayBuffer>;

const noCut = (): KeyCuts => ({ keys: BigUint64Array.of(stages.NEVER.key), items: Uint32Array.of(stages.NEVER.item) });

type BucketReads = Record<'summary' | 'splitters' | 'bucketCounts' | 'bucketLoads', number>;

export class Call {
  readonly layout: ItemLayout;
  /** What the device's list now holds, sorted. */
  listed: Listing | undefined;
  private readonly bindings: Bindings;

  /** @param results with it, the owners and the order stay on the device */
  constructor(
    private readonly trips: RoundTrips,
    private readonly items: CheckedItems,
    bucketSize: number,
    private readonly results?: ResultTrips,
  ) {
    const { layout, bindings } = layoutOf(items, bucketSize);
    this.layout = layout;
    // A bad value stops the call on the host, so the status that `assign` heeds is all zeros.
    this.bindings = { ...bindings, status: 'unread' };
  }

  survey(boxes?: Box[]): Promise<Surveyed> {
    return this.run((recorder) => this.recordSurvey(recorder, null, boxes));
  }

  /** The survey of the items in a box. */
  async surveyWithin(box: Box): Promise<ArrayBuffer> {
    const { bulkSurvey } = await this.run((recorder) => {
      recorder.workspace.upload('reach', BigUint64Array.from(encodeBox(box)));
      stages.recordSurvey(recorder, this.layout, 'bulkSurvey');
      return { bulkSurvey: SURVEY.bytes };
    });
    return bulkSurvey;
  }

  /**
   * Surveys the items and arranges them in one wait. The device finds the loads' scale as the host would.
   * @param frame null for the one around all items, strays too
   * @param foreseen from `foreseeCuts`
   */
  async surveyAndArrange(
    frame: Frame | null,
    boxes?: Box[],
    foreseen?: BigUint64Array,
  ): Promise<Surveyed & { arrangement: Arrangement }> {
    const { layout } = this;
    const query = foreseen && queryFor(layout, foreseen, true);
    const read = await this.runForBuckets((recorder) => {
      if (query) this.prepareQuery(recorder, query);
      const surveyed = this.recordSurvey(recorder, frame, boxes);
      this.recordConclusion(recorder, frame === null);
      stages.recordKeys(recorder, layout);
      const buckets = this.recordBuckets(recorder);
      return { ...surveyed, ...buckets, foundItems: query ? recordFindItems(recorder, layout, query) : 0 };
    });
    const arrangement = this.decodeBuckets(read);
    if (query && !hasOverflowed(read.foundItems, query, layout)) arrangement.found = read.foundItems;
    return { ...read, arrangement };
  }

  /** Surveys the items, sums their loads at the scale that the host would choose, and gathers a sample after the survey's. */
  async surveyAndWeigh(sampleSize: number): Promise<Surveyed & { loads: LoadSummary }> {
    const read = await this.run((recorder) => {
      const surveyed = this.recordSurvey(recorder, null, [], sampleSize);
      this.recordConclusion(recorder, false);
      stages.recordSummary(recorder, this.layout);
      return { ...surveyed, summary: SUMMARY.bytes };
    });
    return { ...read, loads: this.decodeSummary(read.summary) };
  }

  async weigh(loadScale: number | null): Promise<LoadSummary> {
    const { summary } = await this.run((recorder) => {
      recorder.workspace.upload('params', encodeParams(this.layout, null, loadScale));
      stages.recordSummary(recorder, this.layout);
      return { summary: SUMMARY.bytes };
    });
    return this.decodeSummary(summary);
  }

  async arrange(frame: Frame | null, loadScale: number | null): Promise<Arrangement> {
    const read = await this.runForBuckets((recorder) => {
      recorder.workspace.upload('params', encodeParams(this.layout, frame, loadScale));
      stages.recordKeys(recorder, this.layout);
      return this.recordBuckets(recorder);
    });
    return this.decodeBuckets(read);
  }

  /** One submission, with the items' columns bound. */
  run<Name extends BufferName>(
    record: (recorder: Recorder) => Record<Name, number>,
  ): Promise<Record<Name, ArrayBuffer>> {
    return this.trips.run(this.bindings, record);
  }

  /** The sums of list-sums.wgsl. They end with the view. */
  async readSums(listing: Listing, width: number): Promise<PackedIntegers> {
    return (await this.readList(listing, width, () => ({}))).sums;
  }

  /** The sums, and a bit for each slot, which is set if the next has another key. */
  async readTies(listing: Listing, width: number): Promise<{ bits: Uint32Array; sums: PackedIntegers }> {
    const words = Math.ceil(listing.length / 32);
    const { spareItems, sums } = await this.readList(listing, width, (recorder) => {
      recorder.stage('ties', (dispatch) =>
        dispatch(SHADERS.tieEnds, 'flagTieEnds', groupsFor(words, THREADS), { tieEnds: 'spareItems' }),
      );
      return { spareItems: words * 4 };
    });
    return { bits: new Uint32Array(spareItems), sums };
  }

  /** What `recordFindItems` leaves. */
  async findItems(offsets: BigUint64Array): Promise<ArrayBuffer> {
    const { layout } = this;
    const query = queryFor(layout, offsets);
    for (; ; query.room = Math.min(4 * query.room, layout.count)) {
      const { foundItems } = await this.run((recorder) => {
        this.prepareQuery(recorder, query);
        return { foundItems: recordFindItems(recorder, layout, query, this.listed !== undefined) };
      });
      if (!hasOverflowed(foundItems, query, layout)) return foundItems;
    }
  }

  /**
   * The keys at the cuts, and for each the two slots at which the run of that key starts and ends.
   * @param rangeOwners also assigns the ranges that start at the cuts, of which the first is before all items
   */
  async keysAt(cuts: SlotCuts, rangeOwners?: Int32Array) {
    const { length } = cuts.slots;
    const recordKeys = (recorder: Recorder) => {
      stages.recordLookUp(recorder, 'findRuns', this.recordCuts(recorder, cuts));
      return { cutKeys: length * 8, runSlots: length * 8 };
    };
    const { read, column: owners } = rangeOwners
      ? await this.produce('owners', Int32Array, (recorder, kept) => {
          const reads = recordKeys(recorder);
          // No item comes before the first cut, so any owner will do there.
          const afterNone = new Int32Array(length + 1);
          afterNone.set(rangeOwners, 1);
          recorder.workspace.upload('rangeOwners', afterNone);
          stages.recordAssign(recorder, this.layout, length, { owners: kept ?? this.reserveOwners(recorder) });
          return reads;
        })
      : { read: await this.run(recordKeys) };
    return { keys: new BigUint64Array(read.cutKeys), runSlots: new Uint32Array(read.runSlots), owners };
  }

  /** The slots of the keys' runs, and the list's sums. */
  async findKeys(
    listing: Listing,
    keys: BigUint64Array,
    width: number,
  ): Promise<{ runSlots: Uint32Array; sums: PackedIntegers }> {
    const { runSlots, sums } = await this.readList(listing, width, (recorder) => {
      stages.reserveCuts(recorder.workspace, keys.length);
      recorder.workspace.upload('cutKeys', keys);
      stages.recordLookUp(recorder, 'findRuns', keys.length);
      return { runSlots: keys.length * 8 };
    });
    return { runSlots: new Uint32Array(runSlots), sums };
  }

  async order(everything: Listing, firstBy?: HostOrDevice<Int32Array>): Promise<HostOrDevice<Uint32Array>> {
    const { column } = await this.produce('listItems', Uint32Array, (recorder, kept) => {
      this.recordList(recorder, everything);
      if (firstBy && this.layout.count > 0) this.recordSortBy(recorder, firstBy);
      if (kept) recorder.copy('listItems', kept, this.layout.count * 4);
    });
    return column;
  }

  assign(cuts: SlotCuts | KeyCuts, rangeOwners: Int32Array): Promise<HostOrDevice<Int32Array>> {
    return this.produceOwners((recorder, owners) => {
      recorder.workspace.upload('rangeOwners', rangeOwners);
      stages.recordAssign(recorder, this.layout, this.recordCuts(recorder, cuts), { owners });
    });
  }

  async produceOwners(record: (recorder: Recorder, owners: BindingSource) => void): Promise<HostOrDevice<Int32Array>> {
    const { column } = await this.produce('owners', Int32Array, (recorder, kept) => {
      record(recorder, kept ?? this.reserveOwners(recorder));
    });
    return column;
  }

  /** With the survey, which says whether the owners are good. */
  async locate(table: OwnerTable): Promise<{ survey: ArrayBuffer; owners: Int32Array }> {
    const { survey, owners } = await this.run((recorder) => {
      const tables = tablesOf(table);
      recorder.workspace.uploadAll(tables);
      this.reserveOwners(recorder);
      this.recordSurvey(recorder, table.frame);
      recordLocate(recorder, this.layout, tables);
      return { survey: SURVEY.bytes, owners: this.layout.count * 4 };
    });
    return { survey, owners: new Int32Array(owners) };
  }

  async gather(items: Uint32Array): Promise<ArrayBuffer> {
    const { gathered } = await this.run((recorder) => {
      recorder.workspace.upload('wantedItems', items);
      return this.recordGather(recorder, items.length);
    });
    return gathered;
  }

  private reserveOwners({ workspace }: Recorder): BindingSource {
    return { buffer: workspace.reserve('owners', this.layout.count * 4) };
  }

  /**
   * A new column: `record` fills `kept` if the column is to stay on the device, and otherwise the named buffer.
   * It may ask for other reads too.
   */
  private async produce<Values, Name extends BufferName = never>(
    name: 'owners' | 'listItems',
    Values: new (bytes: ArrayBuffer) => Values,
    record: (recorder: Recorder, kept: BindingSource | undefined) => Record<Name, number> | undefined,
  ): Promise<{ column: HostOrDevice<Values>; read: Record<Name, ArrayBuffer> }> {
    let kept: DeviceColumn | undefined;
    const read = await this.run((recorder) => {
      kept = this.results?.newColumn(this.layout.count);
      const reads = { ...record(recorder, kept?.binding), [name]: kept ? 0 : this.layout.count * 4 };
      return reads as Record<Name | typeof name, number>;
    });
    return { column: kept ?? new Values(read[name]), read };
  }

  private recordSurvey(
    recorder: Recorder,
    frame: Frame | null,
    boxes: Box[] = [],
    sampleSize = 0,
  ): Record<keyof Surveyed, number> {
    const { workspace } = recorder;
    const { items, layout } = this;
    stages.reserveFixed(workspace);
    if (layout.storeKeys) workspace.reserve('keys', layout.count * 8);
    uploadColumns(workspace, items);
    workspace.upload('params', encodeParams(layout, frame, null));
    stages.recordSurvey(recorder, layout);
    const outside = stages.recordOutside(recorder, layout, boxes);
    const { count } = layout;
    const length = isOnDevice(items) && items.positions ? surveyedLength(count) + sampleSize : 0;
    const sampled = (): Uint32Array => {
      const indices = new Uint32Array(length);
      indices.set(surveyedIndices(count));
      indices.set(spreadIndices(count, sampleSize), length - sampleSize);
      return indices;
    };
    if (length > 0) workspace.constant('wantedItems', sampled, `${count} ${sampleSize}`);
    return { survey: SURVEY.bytes, outside, ...this.recordGather(recorder, length) };
  }

  private recordConclusion(recorder: Recorder, infersFrame: boolean): void {
    const inferFrame = Number(infersFrame);
    recorder.workspace.constant('request', () => encodeStruct(REQUEST, { inferFrame }), inferFrame);
    stages.recordConclusion(recorder, { status: 'unwritten', reach: 'unread' });
  }

  /** Gathers the first so many of `wantedItems`. */
  private recordGather(recorder: Recorder, length: number): { gathered: number } {
    if (length > 0) {
      recorder.workspace.reserve('gathered', length * GATHERED_BYTES);
      const wantedItems = recorder.head('wantedItems', length * 4);
      const groups = groupsFor(length, THREADS);
      recorder.stage('gather', (dispatch) => dispatch(SHADERS.gatherItems, 'gatherItems', groups, { wantedItems }));
    }
    return { gathered: length * GATHERED_BYTES };
  }

  /** Reads the buckets into the memory of the last arrangement, which ends here. */
  private runForBuckets<Name extends BufferName>(
    record: (recorder: Recorder) => Record<Name, number>,
  ): Promise<Record<Name, ArrayBuffer>> {
    const { hostMemory } = this.trips;
    const entries = sampleLength(this.layout) + 2;
    hostMemory.recycle();
    const [splitters, bucketCounts, bucketLoads] = [8, 4, 8].map((bytes) => hostMemory.take(entries * bytes));
    return this.trips.run(this.bindings, record, { splitters, bucketCounts, bucketLoads });
  }

  private recordBuckets(recorder: Recorder): BucketReads {
    const { layout } = this;
    const length = sampleLength(layout);
    const entries = length && length + 2;
    this.listed = undefined;
    this.reserveList(recorder);
    stages.reserveBucketed(recorder.workspace, length && layout.count);
    stages.recordBuckets(recorder, layout);
    if (length > 0)
      recorder.copy('listKeys', { buffer: recorder.workspace.reserve('splitters', length * 8) }, length * 8);
    return { summary: SUMMARY.bytes, splitters: length * 8, bucketCounts: entries * 4, bucketLoads: entries * 8 };
  }

  private decodeSummary(summary: ArrayBuffer): LoadSummary & { lastLoad: bigint } {
    const field = (name: keyof typeof SUMMARY.at): bigint => new BigUint64Array(summary)[SUMMARY.at[name] / 2];
    return {
      total: field('total'),
      lightest: this.layout.count === 0 ? 0n : BigInt.asUintN(64, ~field('notLightest')),
      heaviest: field('heaviest'),
      lastLoad: field('lastLoad'),
    };
  }

  private decodeBuckets(read: Record<keyof BucketReads, ArrayBuffer>): Arrangement {
    const { count } = this.layout;
    const summary = this.decodeSummary(read.summary);
    const length = sampleLength(this.layout);
    return {
      ...summary,
      splitters: new BigUint64Array(read.splitters, 0, length),
      starts: length === 0 ? Uint32Array.of(0, count) : new Uint32Array(read.bucketCounts, 0, length + 2),
      prefixes:
        length === 0 ? BigUint64Array.of(0n, summary.total) : new BigUint64Array(read.bucketLoads, 0, length + 2),
    };
  }

  /** Sorts a list, and reads its sums with whatever else `record` asks for. */
  private async readList<Name extends BufferName>(
    listing: Listing,
    width: number,
    record: (recorder: Recorder) => Record<Name, number>,
  ): Promise<Record<Name, ArrayBuffer> & { sums: PackedIntegers }> {
    const memory = this.trips.hostMemory.take(listing.length * width + 8);
    const recordAll = (recorder: Recorder): Record<Name, number> => {
      this.recordList(recorder, listing);
      return { ...record(recorder), spareKeys: stages.recordSums(recorder, listing.length, width) };
    };
    const read = await this.trips.run(this.bindings, recordAll, { spareKeys: memory });
    return { ...read, sums: new PackedIntegers(memory, width) };
  }

  private reserveList({ workspace }: Recorder, length = 0): void {
    stages.reserveList(workspace, Math.max(sampleLength(this.layout), length));
  }

  /**
   * Forgets the list, unless it holds all items and the query wants them all.
   * Call it before a submission's first pass, which a command to clear would cut in two.
   */
  private prepareQuery(recorder: Recorder, { room }: ItemQuery): void {
    if (room < this.layout.count || this.listed?.marks) this.listed = undefined;
    stages.reserveFixed(recorder.workspace);
    this.reserveList(recorder, room);
    recorder.clear('marks');
  }

  private recordList(recorder: Recorder, listing: Listing): void {
    const { listed } = this;
    if (listing === listed || (listed?.marks === null && listing.marks === null)) return;
    this.listed = listing;
    this.reserveList(recorder, listing.length);
    if (listing.length === 0) {
      recorder.clear('listLength');
      return;
    }
    if (listing.marks) {
      recorder.workspace.upload('marks', listing.marks);
      stages.recordListMarked(recorder, this.layout);
    } else {
      stages.recordListAll(recorder, this.layout);
    }
    stages.recordSort(recorder, listing.length);
  }

  /** Sorts the list of all items again, by a column. */
  private recordSortBy(recorder: Recorder, column: HostOrDevice<Int32Array>): void {
    const { count } = this.layout;
    if (!(column instanceof DeviceColumn)) recorder.workspace.upload('owners', column);
    const assigned = column instanceof DeviceColumn ? sourceOf(column) : 'owners';
    recorder.stage('keys', (dispatch) => dispatch(SHADERS.rekeyList, 'rekeyList', groupsFor(count), { assigned }));
    stages.recordSort(recorder, count);
  }

  /** Fills `cutKeys` and `cutItems`, and gives the number of cuts there, which is never 0. */
  private recordCuts(recorder: Recorder, cuts: SlotCuts | KeyCuts): number {
    const { workspace } = recorder;
    if (('keys' in cuts ? cuts.keys : cuts.slots).length === 0) return this.recordCuts(recorder, noCut());
    if ('keys' in cuts) {
      stages.reserveCuts(workspace, cuts.keys.length);
      workspace.upload('cutKeys', cuts.keys);
      workspace.upload('cutItems', cuts.items);
      return cuts.keys.length;
    }
    this.recordList(recorder, cuts.listing);
    stages.reserveCuts(workspace, cuts.slots.length);
    workspace.upload('cutSlots', cuts.slots);
    stages.recordLookUp(recorder, 'cutsAtSlots', cuts.slots.length);
    return cuts.slots.length;
  }
}
