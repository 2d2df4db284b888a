// The passes over single items that `rebalance` needs, for items on the device. The host gets only their sums.
import type { CheckedItems } from '../../core/backend.js';
import { badOwner } from '../../core/check-owners.js';
import type { Box } from '../../core/types.js';
import { behindProxy, type DeviceColumn, jobOf } from '../columns.js';
import { encodeParams, encodeRequest, groupsFor, toOrdered } from '../params.js';
import type { Dispatch, Recorder } from '../recorder.js';
import type { RoundTrips } from '../round-trip.js';
import { SHADERS } from '../shaders.js';

/** The owners are proxies. */
export interface OwnerChange {
  before: ArrayLike<number>;
  after: Int32Array;
  successors: Int32Array;
}

export const columnBehind = (proxy: ArrayLike<number>): DeviceColumn => behindProxy(proxy) as DeviceColumn;

/** Two tallies of weigh-moves.wgsl: each a load of two words, a count and a word of padding. */
const WORDS_A_GROUP = 8;

export class DevicePasses {
  private readonly groups: number;

  constructor(
    private readonly trips: RoundTrips,
    private readonly items: CheckedItems,
  ) {
    this.groups = groupsFor(items.count);
  }

  async checkPrevious(before: ArrayLike<number>, partCount: number): Promise<void> {
    const [notItem, owner] = await this.ask('check owners', 2, { before }, (dispatch, { workspace }) => {
      workspace.upload('request', encodeRequest({ parts: partCount }));
      const bindings = { previousOwners: columnBehind(before).source, assigned: 'unread' } as const;
      dispatch(SHADERS.previousOwners, 'findBadOwner', this.groups, bindings);
      dispatch(SHADERS.previousOwners, 'fetchBadOwner', 1, bindings);
    });
    if (notItem !== 0) throw badOwner('previous.owners', ~notItem, owner | 0, partCount, true);
  }

  async countOutside(boxes: Box[]): Promise<Float64Array> {
    const faces = boxes.flatMap(({ min, max }) => [0, 1, 2].flatMap((axis) => [min[axis] ?? 0, max[axis] ?? 0]));
    const counts = await this.ask('count outside', boxes.length, {}, (dispatch, { workspace }) => {
      const { buffer } = workspace.upload('boxes', BigUint64Array.from(faces, toOrdered));
      dispatch(SHADERS.countOutside, 'countOutside', this.groups, { boxes: { buffer, size: faces.length * 8 } });
    });
    return Float64Array.from(counts);
  }

  async ownersOfMarked(marked: Int32Array, before: ArrayLike<number>, markCount: number): Promise<Float64Array> {
    const owners = await this.ask('sample owners', markCount, { before }, (dispatch) => {
      const bindings = {
        previousOwners: columnBehind(before).source,
        assigned: columnBehind(marked).source,
        request: 'unread',
      } as const;
      dispatch(SHADERS.previousOwners, 'ownersOfMarked', this.groups, bindings);
    });
    return Float64Array.from(owners);
  }

  /** [load / 2^32, load % 2^32, count] of all moved items, and then of those whose part has not departed. */
  async weighMoves({ before, after, successors }: OwnerChange, loadScale: number | null): Promise<Float64Array> {
    const words = await this.ask(
      'weigh moves',
      this.groups * WORDS_A_GROUP,
      { before, loadScale },
      (dispatch, { workspace }) => {
        workspace.upload('successors', successors);
        dispatch(SHADERS.weighMoves, 'weighMoves', this.groups, {
          previousOwners: columnBehind(before).source,
          assigned: columnBehind(after).source,
        });
      },
    );
    const sumAt = (first: number): number[] => {
      let [low, high, count] = [0, 0, 0];
      for (let at = first; at < words.length; at += WORDS_A_GROUP) {
        low += words[at];
        high += words[at + 1];
        count += words[at + 2];
      }
      return [high + Math.floor(low / 2 ** 32), low % 2 ** 32, count];
    };
    return Float64Array.of(...sumAt(0), ...sumAt(WORDS_A_GROUP / 2));
  }

  /** Runs one stage, which fills `length` words of `answers` that start as zeros. */
  private async ask(
    label: string,
    length: number,
    { before, loadScale = null }: { before?: ArrayLike<number>; loadScale?: number | null },
    record: (dispatch: Dispatch, recorder: Recorder) => void,
  ): Promise<Uint32Array> {
    const { job, bindings } = jobOf(this.items, 0, before && columnBehind(before));
    const { answers } = await this.trips.run(bindings, (recorder) => {
      recorder.workspace.reserveAll({ answers: length * 4, unread: 16 });
      recorder.workspace.upload('params', encodeParams(job, null, loadScale));
      recorder.clear('answers');
      recorder.stage(label, (dispatch) => record(dispatch, recorder));
      return { answers: length * 4 };
    });
    return new Uint32Array(answers);
  }
}
