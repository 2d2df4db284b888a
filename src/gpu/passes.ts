// The passes over single items that `rebalance` needs, for items on the device. The host gets only their sums.
import type { ItemPasses } from '../backend/backend.js';
import { badOwner } from '../core/check-owners.js';
import { type Owners, onDevice } from '../core/columns.js';
import type { DeviceItems } from '../core/view.js';
import { type OwnerChange, WORD } from '../partition/moves.js';
import { layoutOf, sourceOf } from './columns.js';
import { listMoves } from './list-moves.js';
import { encodeBox, encodeParams, encodeRequest, groupsFor } from './params.js';
import type { BindingSource, Dispatch } from './recorder.js';
import type { ResultTrips, TripsPool } from './round-trip.js';
import { SHADERS } from './shaders.js';

/** Two tallies of weigh-moves.wgsl: each a load of two words, a count and a word of padding. */
const WORDS_A_GROUP = 8;

/** Adds up one of the two tallies over the workgroups. */
function sumTallies(words: Uint32Array, first: number): number[] {
  let [low, high, count] = [0, 0, 0];
  for (let at = first; at < words.length; at += WORDS_A_GROUP) {
    low += words[at];
    high += words[at + 1];
    count += words[at + 2];
  }
  return [high + Math.floor(low / WORD), low % WORD, count];
}

const bindOwners = (before: Owners, after?: Owners): Record<'previousOwners' | 'assigned', BindingSource> => ({
  previousOwners: sourceOf(onDevice(before)),
  assigned: after ? sourceOf(onDevice(after)) : 'unread',
});

export function devicePasses(results: ResultTrips, pool: TripsPool, items: DeviceItems): ItemPasses {
  const { workspace } = results;
  const groups = groupsFor(items.count);
  // Weighing the moves also counts them, which sizes their list.
  const movedCounts = new Map<OwnerChange, number>();

  /** Runs one stage, which fills `length` words of `answers` that start as zeros. */
  async function ask(
    label: string,
    length: number,
    { before, loadScale = null }: { before?: Owners; loadScale?: number | null },
    record: (dispatch: Dispatch) => void,
  ): Promise<Uint32Array> {
    const { layout, bindings } = layoutOf(items, 0, before && onDevice(before));
    const { answers } = await results.run(bindings, (recorder) => {
      workspace.reserveAll({ answers: length * 4, unread: 16 });
      workspace.upload('params', encodeParams(layout, null, loadScale));
      recorder.clear('answers');
      recorder.stage(label, record);
      return { answers: length * 4 };
    });
    return new Uint32Array(answers);
  }

  async function weighMoves(change: OwnerChange, loadScale: number | null): Promise<Float64Array> {
    const { before, after, successors } = change;
    const words = await ask('weigh moves', groups * WORDS_A_GROUP, { before, loadScale }, (dispatch) => {
      workspace.upload('successors', successors);
      dispatch(SHADERS.weighMoves, 'weighMoves', groups, bindOwners(before, after));
    });
    const sums = Float64Array.of(...sumTallies(words, 0), ...sumTallies(words, WORDS_A_GROUP / 2));
    movedCounts.set(change, sums[2]);
    return sums;
  }

  return {
    weighMoves,
    async listMoves(change, partCount) {
      const movedCount = movedCounts.get(change) ?? (await weighMoves(change, null))[2];
      const { trips, release } = pool.take();
      return listMoves(trips, results, items, change, partCount, movedCount).finally(release);
    },
    async checkPrevious(before, partCount) {
      const [notItem, owner] = await ask('check owners', 2, { before }, (dispatch) => {
        workspace.upload('request', encodeRequest({ parts: partCount }));
        dispatch(SHADERS.previousOwners, 'findBadOwner', groups, bindOwners(before));
        dispatch(SHADERS.previousOwners, 'fetchBadOwner', 1, bindOwners(before));
      });
      if (notItem !== 0) throw badOwner('previous.owners', ~notItem, owner | 0, partCount, true);
    },
    async countOutside(boxes) {
      const faces = boxes.flatMap(encodeBox);
      const counts = await ask('count outside', boxes.length, {}, (dispatch) => {
        const { buffer } = workspace.upload('boxes', BigUint64Array.from(faces));
        dispatch(SHADERS.countOutside, 'countOutside', groups, { boxes: { buffer, size: faces.length * 8 } });
      });
      return Float64Array.from(counts);
    },
    async ownersOfMarked(marked, before, markCount) {
      const owners = await ask('sample owners', markCount, { before }, (dispatch) =>
        dispatch(SHADERS.previousOwners, 'ownersOfMarked', groups, {
          ...bindOwners(before, marked),
          request: 'unread',
        }),
      );
      return Float64Array.from(owners);
    },
  };
}
