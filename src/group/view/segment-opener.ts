// Opens the segments that a question wants, in rounds of one all-reduce each:
// 1. Find the closed segments that it wants. With none, it can be answered.
// 2. If they hold few more items than it wants, list them all: the ranks merge those items' keys and loads.
// 3. Otherwise split the larger ones: the ranks add up their counts and prefixes at some probes. A probe is a key, or a
//    curve index where all the segment's items have one key.
// Every rank plans the same round, since a plan depends on no local field.

import { isPauseDue, mapped, runEagerly, type Task, turnIfDue, withPauses } from '../../core/task.js';
import type { ItemView } from '../../core/view.js';
import { doubleAt, wordsOf } from '../../core/words.js';
import { prefixesAt } from '../../spatial/view/look-ups.js';
import { type Session, sumChunks } from '../messaging/session.js';
import {
  type ItemList,
  joinTies,
  type ListedTies,
  listOwn,
  mergeListings,
  NO_ITEMS,
  takeListed,
  takeTies,
} from './listing.js';
import { addPacked, packSums, unpackSums } from './packed-sums.js';
import {
  type Boundary,
  curveIndexProbes,
  type KeyRun,
  keyProbes,
  localCurveIndexInRun,
  type Segment,
  splitSegment,
} from './segments.js';

/** What a question wants of a closed segment: how many separate places in it, and about how many whole items. */
export interface Demand {
  places: number;
  items: number;
}

/** Undefined for a segment that need not be opened. */
export type Question = (segment: Segment) => Demand | undefined;

// Listing an item costs about as many bytes as a bucket, so these keep a round's bytes in proportion to the places.
const BUCKETS_A_PLACE = 8;
const LISTED_A_PLACE = 12;
/** To trim the ends of wide intervals would cost more, in another round, than to list them. */
const LISTED_A_WANTED_ITEM = 2;
/** Places that share a segment get only enough buckets to part them: where items cluster, most would be empty. */
const BUCKETS_TO_PART = 2;
/** A round's latency is worth this many buckets, so a question about few places takes fewer rounds. */
const BUCKETS_A_ROUND = 512;
/** A load interval may cover any number of weightless items, so no guess alone makes a larger segment be listed. */
const MOST_LISTED = 4096;
const LISTED_A_CHUNK = 32_768;
const NO_KEY = 2n ** 64n - 1n;
const NOTHING = new BigUint64Array();

interface Probed<Probe> {
  segment: Segment;
  probes: Probe[];
}

/** What is asked in one round. Each list is in curve order. */
interface Round {
  byKey: Probed<bigint>[];
  byCurveIndex: Probed<number>[];
  listed: Segment[];
}

const worthListing = ({ places, items }: Demand): number => LISTED_A_PLACE * places + LISTED_A_WANTED_ITEM * items;

/** The closed segments under some that a question wants, in curve order. */
function* findWanted(segments: Segment[], question: Question): Task<[Segment, Demand][]> {
  const wanted: [Segment, Demand][] = [];
  for (let stack = segments.toReversed(), step = 0; stack.length > 0; step++) {
    if (isPauseDue(step)) yield;
    const segment = stack.pop() as Segment;
    const demand = !segment.listing && question(segment);
    const { children } = segment;
    if (demand && children) for (let child = children.length - 1; child >= 0; child--) stack.push(children[child]);
    else if (demand) wanted.push([segment, demand]);
  }
  return wanted;
}

function* planRound(wanted: [Segment, Demand][]): Task<Round> {
  const all = { places: 0, items: 0, count: 0, longest: 0 };
  for (const [{ start, end }, { places, items }] of wanted) {
    all.places += places;
    all.items += items;
    all.count += end - start;
    all.longest = Math.max(all.longest, end - start);
  }
  // Each listing costs a pass over the shard, so all wait for the last round.
  if (all.longest <= MOST_LISTED && all.count <= worthListing(all)) {
    return { byKey: [], byCurveIndex: [], listed: wanted.map(([segment]) => segment) };
  }
  const round: Round = { byKey: [], byCurveIndex: [], listed: [] };
  for (const [segment, demand] of wanted) {
    const { places, items } = demand;
    const count = segment.end - segment.start;
    if (count <= Math.min(worthListing(demand), MOST_LISTED)) continue;
    const buckets = Math.max(BUCKETS_A_PLACE + BUCKETS_TO_PART * (places - 1), (BUCKETS_A_ROUND * places) / all.places);
    const pieces = Math.max(2, Math.min(buckets + (4 * items) / MOST_LISTED, count / 8));
    if (segment.run) round.byCurveIndex.push({ segment, probes: curveIndexProbes(segment, pieces) });
    else round.byKey.push({ segment, probes: keyProbes(segment, pieces) });
    yield;
  }
  return round;
}

/** Listings travel in chunks of about LISTED_A_CHUNK items. */
function inBatches(segments: Segment[]): Segment[][] {
  const batches: Segment[][] = [];
  let room = 0;
  for (const segment of segments) {
    if (room <= 0) {
      batches.push([]);
      room = LISTED_A_CHUNK;
    }
    batches[batches.length - 1].push(segment);
    room -= segment.end - segment.start;
  }
  return batches;
}

interface Histogram {
  /** The curve index at each key probe; then, unless all loads are equal, the prefix at every probe. */
  sums: BigUint64Array;
  keyCount: number;
  localCurveIndices: Float64Array;
}

const isHeld = (segment: Segment): boolean => segment.localEnd > segment.localStart;

/** The least and the greatest key in each segment. */
async function localExtents(local: ItemView, segments: Segment[]): Promise<BigUint64Array> {
  const ends = segments.filter(isHeld).flatMap((segment) => [segment.localStart, segment.localEnd - 1]);
  const keys = ends.length > 0 ? (await local.keysAt(Float64Array.from(ends))).keys : [];
  let next = 0;
  return BigUint64Array.from(
    segments.flatMap((segment) => (isHeld(segment) ? [keys[next++], keys[next++]] : [NO_KEY, 0n])),
  );
}

function mergeExtents(left: BigUint64Array, right: BigUint64Array): BigUint64Array {
  return left.map((key, index) => {
    const isBetter = index % 2 === 0 ? right[index] < key : right[index] > key;
    return isBetter ? right[index] : key;
  });
}

/** One chunk of what the ranks answer in a round. */
interface Answers {
  sums: Uint8Array;
  extents: BigUint64Array;
  listing: ItemList;
}

function mergeAnswers(left: Answers, right: Answers): Answers {
  return {
    sums: addPacked(left.sums, right.sums),
    extents: mergeExtents(left.extents, right.extents),
    listing: mergeListings(left.listing, right.listing),
  };
}

function mergeAnswersOfTies(left: Answers, right: Answers): Answers {
  const merged = mergeAnswers(left, right);
  return { ...merged, listing: joinTies(merged.listing) };
}

export class SegmentOpener {
  /** @param equalLoad the load of every item, if they have but one: prefixes then need not travel */
  constructor(
    private readonly session: Session,
    private readonly local: ItemView,
    private readonly equalLoad: bigint | undefined,
  ) {}

  /**
   * Opens segments until none that the question wants is closed.
   * @param listsTies in place of single items
   */
  async open(root: Segment, question: Question, listsTies = false): Promise<void> {
    for (let segments = [root]; ; ) {
      const wanted = await withPauses(findWanted(segments, question));
      if (wanted.length === 0) return;
      await this.runRound(await withPauses(planRound(wanted)), listsTies);
      segments = wanted.map(([segment]) => segment);
    }
  }

  /** Finds where this rank's items lie in each of some runs. */
  async placeInRuns(runs: KeyRun[]): Promise<void> {
    const unplaced = [...new Set(runs)].filter((run) => run.localOffset === undefined);
    if (unplaced.length === 0) return;
    const counts = Float64Array.from(unplaced, (run) => run.localEnd - run.localStart);
    const offsets = await this.session.sumBefore('the order of equal keys', counts);
    for (const [index, run] of unplaced.entries()) run.localOffset = offsets[index];
  }

  private async runRound(round: Round, listsTies: boolean): Promise<void> {
    const { session, local } = this;
    const { byKey, byCurveIndex } = round;
    await this.placeInRuns(byCurveIndex.map(({ segment }) => segment.run as KeyRun));
    const histogram = await this.localHistogram(round);
    const crowded = byKey.map(({ segment }) => segment).filter((segment) => segment.isCrowded);
    const extents = await localExtents(local, crowded);
    const batches = inBatches(round.listed);
    const held = batches.map((batch) =>
      batch.filter(isHeld).flatMap(({ localStart, localEnd }) => [localStart, localEnd]),
    );
    const items = await listOwn(local, held, listsTies ? 1 : session.rank, this.equalLoad === undefined);
    const listings = listsTies ? items.map(joinTies) : items;

    await turnIfDue();
    const sums = [...sumChunks.split(histogram.sums)];
    const own = Array.from({ length: Math.max(sums.length, batches.length) }, (_, chunk) => ({
      sums: packSums(sums[chunk] ?? NOTHING, 1),
      extents: chunk === 0 ? extents : NOTHING,
      listing: listings[chunk] ?? NO_ITEMS,
    }));
    const all = await session.stepInChunks(
      `a histogram of ${histogram.sums.length} sums`,
      own,
      listsTies ? mergeAnswersOfTies : mergeAnswers,
    );

    await withPauses(
      this.split(
        round,
        { ...histogram, sums: sumChunks.join(all.map((chunk) => unpackSums(chunk.sums, 1))) },
        all[0].extents,
      ),
    );
    for (const [batch, segments] of batches.entries()) {
      await turnIfDue();
      let first = 0;
      for (const segment of segments) {
        const { start, end, startPrefix } = segment;
        if (listsTies) segment.ties = takeTies(all[batch].listing, first, start, end, startPrefix);
        else segment.listing = takeListed(all[batch].listing, first, end - start, startPrefix);
        first += listsTies ? (segment.ties as ListedTies).ends.length : end - start;
      }
    }
  }

  private async localHistogram({ byKey, byCurveIndex }: Round): Promise<Histogram> {
    const keys = new BigUint64Array(byKey.reduce((sum, { probes }) => sum + probes.length, 0));
    let keyCount = 0;
    for (const { probes } of byKey) for (const key of probes) keys[keyCount++] = key;
    const inRuns = byCurveIndex.flatMap(({ segment, probes }) =>
      probes.map((at) => localCurveIndexInRun(segment.run as KeyRun, at)),
    );
    const { runStarts, prefixes } =
      keyCount > 0 ? await this.local.findKeys(keys, false) : { runStarts: [], prefixes: [] };
    const localCurveIndices = new Float64Array(keyCount + inRuns.length);
    localCurveIndices.set(runStarts);
    localCurveIndices.set(inRuns, keyCount);

    const sums = new BigUint64Array(keyCount + (this.equalLoad === undefined ? localCurveIndices.length : 0));
    const words = wordsOf(sums);
    for (let probe = 0; probe < keyCount; probe++) {
      words[2 * probe] = runStarts[probe];
      words[2 * probe + 1] = runStarts[probe] / 2 ** 32;
    }
    if (this.equalLoad === undefined) {
      sums.set(prefixes, keyCount);
      sums.set(await runEagerly(prefixesAt(this.local, inRuns)), 2 * keyCount);
    }
    return { sums, keyCount, localCurveIndices };
  }

  private *split({ byKey, byCurveIndex }: Round, histogram: Histogram, extents: BigUint64Array): Task<void> {
    const { equalLoad } = this;
    const { sums, keyCount, localCurveIndices } = histogram;
    const words = wordsOf(sums);
    let probe = 0;
    const nextBoundary = (key: bigint, curveIndex: number): Boundary => {
      const prefix = equalLoad === undefined ? sums[keyCount + probe] : equalLoad * BigInt(curveIndex);
      return { key, curveIndex, localCurveIndex: localCurveIndices[probe++], prefix };
    };
    let extent = 0;
    for (const { segment, probes } of byKey) {
      const boundaries = yield* mapped(probes, (key) => nextBoundary(key, doubleAt(words, probe)));
      if (segment.isCrowded) yield* splitSegment(segment, boundaries, extents[extent++], extents[extent++]);
      else yield* splitSegment(segment, boundaries, segment.lowKey, segment.highKey);
    }
    for (const { segment, probes } of byCurveIndex) {
      const boundaries = yield* mapped(probes, (curveIndex) => nextBoundary(segment.lowKey, curveIndex));
      yield* splitSegment(segment, boundaries, segment.lowKey, segment.highKey);
    }
  }
}
