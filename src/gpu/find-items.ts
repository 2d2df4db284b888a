// Has the device find the items that cover some loads. It chooses the buckets to sort itself, so it needs nothing that
// the host has yet to read, and the likely cuts of a balance can be looked up in the wait for the survey.
import type { LoadHints } from '../backend/backend.js';
import { curveOrderOf, relativeShares, sumOf } from '../core/parts.js';
import { evenStart } from '../core/ranges.js';
import { runSync } from '../core/task.js';
import { WORD, wordsOf } from '../core/words.js';
import { FOUND_ITEM, THREADS } from './layouts.js';
import { groupsFor, type ItemLayout } from './params.js';
import type { Recorder } from './recorder.js';
import { SHADERS } from './shaders.js';
import { PREFIX_BUFFERS, recordListAll, recordListMarked, recordPrefixes, recordSort } from './stages.js';

/** To read so many found items costs less than the wait for their keys would. */
export const FEW_ITEMS = 2 ** 14;
/** A nearest cut is seldom within a tolerance that leaves a part less room than this many mean items. */
const LEAST_SLACK = 4;
/** Lifts a rounded fraction past the exact one, so that a whole share of the total is not rounded down to the load before. */
const PAST_ROUNDING = 1 + 2 ** -50;
/** The items listed for a load, in mean buckets. Its own bucket is likely to be a large one, and equal keys add two. */
const LISTED_BUCKETS = { likely: 4, room: 7 };
/** The list has room for so many loads more, since few buckets vary most. */
const SPARE_LOADS = 16;

export interface ItemQuery {
  /** Non-decreasing; see shaders/shared/wanted-loads.wgsl. */
  loads: BigUint64Array;
  areFractions: boolean;
  /** For so many listed items. It is the number of items if all are to be listed. */
  room: number;
}

export function queryFor({ count, bucketSize }: ItemLayout, loads: BigUint64Array, areFractions = false): ItemQuery {
  const listsAll = bucketSize === 0 || LISTED_BUCKETS.likely * bucketSize * loads.length > count / 2;
  const room = LISTED_BUCKETS.room * bucketSize * (loads.length + SPARE_LOADS);
  return { loads, areFractions, room: listsAll ? count : Math.min(room, count) };
}

/** The fractions of the total load at which the parts are likely to start, unless it will take a search to find them. */
export function foreseeCuts(count: number, hasLoads: boolean, { optimal }: LoadHints): BigUint64Array | undefined {
  if (!optimal || optimal.parts.length < 2 || optimal.parts.length > Math.min(count, FEW_ITEMS)) return undefined;
  const { parts, tolerance } = optimal;
  const shares = relativeShares(parts);
  const shareSum = sumOf(shares);
  const isEven = !hasLoads && shareSum === parts.length;
  if (!isEven && (tolerance - 1) * count < LEAST_SLACK * parts.length) return undefined;
  const fractions = new BigUint64Array(parts.length);
  const words = wordsOf(fractions);
  const inOrder = runSync(curveOrderOf(parts));
  for (let cut = 1, before = 0; cut < fractions.length; cut++) {
    before += shares[inOrder[cut - 1]];
    const fraction = isEven ? evenStart(cut, count, parts.length) / count : before / shareSum;
    const high = Math.min(fraction * PAST_ROUNDING, 1 - Number.EPSILON) * WORD;
    words[2 * cut] = (high % 1) * WORD;
    words[2 * cut + 1] = high;
  }
  return fractions;
}

/**
 * Needs the buckets, no marks, and a list with the query's room.
 * Leaves a FOUND_ITEM for the first item, for that of each load, and for the last, and gives the bytes that they take.
 * @param isListed whether the query wants all items, and the list already holds them, sorted
 */
export function recordFindItems(recorder: Recorder, layout: ItemLayout, query: ItemQuery, isListed = false): number {
  const { workspace } = recorder;
  const { loads, room } = query;
  const areFractions = Number(query.areFractions);
  const bytes = (loads.length + 2) * FOUND_ITEM.bytes;
  workspace.constant('areFractions', () => Uint32Array.of(areFractions), areFractions);
  workspace.upload('wantedLoads', loads);
  workspace.reserve('foundItems', bytes);
  const groups = groupsFor(loads.length + 2, THREADS);
  const listsAll = room === layout.count;
  const likelyLength = listsAll ? room : (room * LISTED_BUCKETS.likely) / LISTED_BUCKETS.room;
  if (!listsAll) {
    const wantedLoads = recorder.head('wantedLoads', Math.max(8, loads.byteLength));
    recorder.stage('mark', (dispatch) => dispatch(SHADERS.markItems, 'markItems', groups, { wantedLoads }));
    recordListMarked(recorder, layout, { listItems: recorder.head('listItems', 4 * room) });
  } else if (!isListed) recordListAll(recorder, layout);
  if (!isListed) recordSort(recorder, likelyLength);
  recordPrefixes(recorder, layout, likelyLength);
  const bindings = { ...PREFIX_BUFFERS, foundItems: recorder.head('foundItems', bytes) };
  recorder.stage('look up', (dispatch) => dispatch(SHADERS.findItems, 'findItems', groups, bindings));
  return bytes;
}

/** Whether the list may have had too little room, which makes the found items worthless. */
export function hasOverflowed(found: ArrayBuffer, { room }: ItemQuery, { count }: ItemLayout): boolean {
  const last = new Uint32Array(found, found.byteLength - FOUND_ITEM.bytes);
  return room < count && last[FOUND_ITEM.at.slot] === room - 1;
}
