// A layout that can be cut anywhere, as if load were a fluid, so that planning on it needs no look at the items. It is a
// linked list of *pieces*. Invariants: each piece starts where the one before it ends, and `loads`, `piecesOf` and
// `moved` agree with the list.

import { assert } from '../../../core/errors.js';
import type { Ranges } from '../../../core/ranges.js';
import { lastAtMost } from '../../../core/search.js';
import { each, isPauseDue, type Task } from '../../../core/task.js';
import { doublesOf } from '../../../core/words.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import { loadsOf } from './layout.js';

export type Side = 'before' | 'after';
export const SIDES: readonly Side[] = ['before', 'after'];
export const opposite = (side: Side): Side => (side === 'before' ? 'after' : 'before');

/** The value of `Piece.range` for a cut that the original layout does not have. */
export const NEW_CUT = -1;

/** A stretch of the curve, by the loads before its two ends. */
export interface LoadInterval {
  from: number;
  to: number;
}

/** A range of a fluid layout. */
export interface Piece extends LoadInterval {
  owner: number;
  /** Its owner's group, or the group that is to get what a departed part holds; -1 for none. */
  group: number;
  /** The original range that starts just where this does, or NEW_CUT. */
  range: number;
  before: Piece | undefined;
  after: Piece | undefined;
}

export const sizeOf = ({ from, to }: LoadInterval): number => to - from;

export function* byGroup(pieces: Piece[]): Task<Map<number, Piece[]>> {
  const lists = new Map<number, Piece[]>();
  yield* each(pieces, (piece) => {
    const list = lists.get(piece.group);
    if (list) list.push(piece);
    else lists.set(piece.group, [piece]);
  });
  return lists;
}

interface Undo {
  target: object;
  key: PropertyKey;
  old: unknown;
}

export class FluidLayout {
  readonly loads: Float64Array;
  readonly piecesOf: Piece[][] = [];
  /** The load that has another owner than in the original, apart from that of departed parts. */
  moved = 0;
  /** Stands before the first piece, which does not link back to it. */
  private readonly head: Pick<Piece, 'after'> = { after: undefined };
  private readonly prefixes: Float64Array;
  /** During an attempt, what takes back each change so far. */
  private undos: Undo[] | undefined;

  private constructor(
    readonly original: Ranges,
    partCount: number,
    /** The most that `moved` may become. The steps see to that. */
    readonly budget: number,
    readonly groupOf: ArrayLike<number>,
  ) {
    this.loads = loadsOf(original, partCount);
    this.prefixes = doublesOf(original.prefixes);
  }

  static *of(
    original: Ranges,
    partCount: number,
    budget: number,
    groupOf: ArrayLike<number> = [],
    rangeGroups: ArrayLike<number> = [],
  ): Task<FluidLayout> {
    const fluid = new FluidLayout(original, partCount, budget, groupOf);
    const { prefixes, piecesOf, head } = fluid;
    yield* each(fluid.loads, () => piecesOf.push([]));
    // Not by `insert`, whose care for `attempt` would cost more than the rest of a small flow.
    let before: Piece | undefined;
    for (let range = 0; range < original.owners.length; range++) {
      if (isPauseDue(range)) yield;
      const owner = original.owners[range];
      const group = rangeGroups[range] ?? groupOf[owner] ?? -1;
      const piece: Piece = {
        owner,
        group,
        from: prefixes[range],
        to: prefixes[range + 1],
        range,
        before,
        after: undefined,
      };
      (before ?? head).after = piece;
      if (owner !== DEPARTED) piecesOf[owner].push(piece);
      before = piece;
    }
    return fluid;
  }

  /** What may still move; 0 if that is so little beside the total that it could not shift a cut. */
  get budgetLeft(): number {
    const left = this.budget - this.moved;
    return left < this.prefixes[this.prefixes.length - 1] * Number.EPSILON ? 0 : left;
  }

  *pieces(passes = (_: Piece) => true): Task<Piece[]> {
    const pieces: Piece[] = [];
    for (let piece = this.head.after, step = 0; piece; piece = piece.after) {
      if (isPauseDue(step++)) yield;
      if (passes(piece)) pieces.push(piece);
    }
    return pieces;
  }

  /** An empty piece for `owner` on one side of `piece`, to be filled by `hand`. */
  open(piece: Piece, side: Side, owner: number): Piece {
    return side === 'before'
      ? this.insert(piece.before, owner, piece.from, piece.from, piece.range)
      : this.insert(piece, owner, piece.to, piece.to, this.rangeAfter(piece));
  }

  /** Hands some of a piece's load to its neighbour on one side. Call `tidy` on the piece when done with it. */
  hand(piece: Piece, side: Side, amount: number): void {
    const neighbour = piece[side];
    assert(neighbour !== undefined && neighbour.owner !== DEPARTED, 'load is handed to a part that stays');
    const left = side === 'before' ? neighbour : piece;
    const right = side === 'before' ? piece : neighbour;
    const oldCut = right.from;
    let cut = side === 'before' ? oldCut + amount : oldCut - amount;
    let range = NEW_CUT;
    if (amount >= sizeOf(piece)) {
      cut = side === 'before' ? piece.to : piece.from;
      range = side === 'before' ? this.rangeAfter(piece) : piece.range;
    }
    this.set(left, 'to', cut);
    this.set(right, 'from', cut);
    this.set(right, 'range', range);
    if (piece.owner !== DEPARTED) this.set(this.loads, piece.owner, this.loads[piece.owner] - amount);
    this.set(this.loads, neighbour.owner, this.loads[neighbour.owner] + amount);
    const from = Math.min(cut, oldCut);
    const to = Math.max(cut, oldCut);
    this.moved += this.heldAtFirst(piece.owner, from, to) - this.heldAtFirst(neighbour.owner, from, to);
  }

  /** Removes a piece if nothing is left of it, and joins its neighbours if they have one owner. */
  tidy(piece: Piece): void {
    const { before, after } = piece;
    const isListed = (before ?? this.head).after === piece;
    if (!isListed || sizeOf(piece) > 0) return;
    this.remove(piece);
    if (before && before.owner === after?.owner && before.group === after.group) {
      this.set(before, 'to', after.to);
      this.set(after, 'from', after.to);
      this.remove(after);
    }
  }

  /** Runs `change`, and takes back all that it did unless it returns true. */
  attempt(change: () => boolean): boolean {
    const { moved } = this;
    const undos: Undo[] = [];
    this.undos = undos;
    const isKept = change();
    this.undos = undefined;
    if (isKept) return true;
    for (const { target, key, old } of undos.reverse()) Reflect.set(target, key, old);
    this.moved = moved;
    return false;
  }

  /** An assignment that `attempt` can take back. */
  private set<T extends object, K extends keyof T>(target: T, key: K, value: T[K]): void {
    this.undos?.push({ target, key, old: target[key] });
    target[key] = value;
  }

  private rangeAfter(piece: Piece): number {
    return piece.after?.range ?? this.original.owners.length;
  }

  /** How much of the load between two prefixes the original gives to this part. */
  private heldAtFirst(part: number, from: number, to: number): number {
    if (part === DEPARTED) return 0;
    const { prefixes } = this;
    let held = 0;
    for (let range = lastAtMost(prefixes, from); prefixes[range] < to; range++) {
      if (this.original.owners[range] !== part) continue;
      held += Math.min(to, prefixes[range + 1]) - Math.max(from, prefixes[range]);
    }
    return held;
  }

  private insert(before: Piece | undefined, owner: number, from: number, to: number, range: number): Piece {
    const { after } = before ?? this.head;
    const piece: Piece = { owner, group: this.groupOf[owner] ?? -1, from, to, range, before, after };
    this.set(before ?? this.head, 'after', piece);
    if (after) this.set(after, 'before', piece);
    if (owner !== DEPARTED) this.set(this.piecesOf, owner, this.piecesOf[owner].concat(piece));
    return piece;
  }

  private remove(piece: Piece): void {
    const { before, after, owner } = piece;
    this.set(before ?? this.head, 'after', after);
    if (after) this.set(after, 'before', before);
    if (owner === DEPARTED) return;
    const others = this.piecesOf[owner].filter((other) => other !== piece);
    this.set(this.piecesOf, owner, others);
  }
}
