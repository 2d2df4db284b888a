// A layout that can be cut anywhere, as if load were a fluid. Planning on it needs no item, and one batch of look-ups
// then moves the new cuts to the edges of items.
import type { CurveView } from '../../core/backend.js';
import type { Ranges } from '../../core/ranges.js';
import { lastAtMost } from '../../core/search.js';
import type { Task } from '../../core/task.js';
import type { Goals } from './goals.js';
import { DEPARTED, itemsCovering, loadsOf, type Start, toLayout } from './layout.js';

/** An item over this share of its receiver's target is not moved by a cut that was planned without seeing it. */
const HEAVY = 0.25;

export type Side = 'before' | 'after';
export const SIDES: readonly Side[] = ['before', 'after'];

export interface Piece {
  owner: number;
  /** The loads before its two ends. */
  from: number;
  to: number;
  /** The layout's range that starts just where this does, or -1 at a new cut. */
  range: number;
  before: Piece | undefined;
  after: Piece | undefined;
  isGone: boolean;
}

export const sizeOf = (piece: Piece): number => piece.to - piece.from;

export class Draft {
  readonly loads: Float64Array;
  /** Each part's pieces, some of them gone. */
  readonly piecesOf: Piece[][];
  readonly rangeCounts: Int32Array;
  private first: Piece | undefined;

  constructor(
    private readonly layout: Ranges,
    partCount: number,
  ) {
    this.loads = loadsOf(layout, partCount);
    this.piecesOf = Array.from(this.loads, () => []);
    this.rangeCounts = new Int32Array(partCount);
    let last: Piece | undefined;
    layout.owners.forEach((owner, range) => {
      last = this.insert(last, owner, Number(layout.prefixes[range]), Number(layout.prefixes[range + 1]), range);
    });
  }

  private insert(before: Piece | undefined, owner: number, from: number, to: number, range: number): Piece {
    const after = before ? before.after : this.first;
    const piece: Piece = { owner, from, to, range, before, after, isGone: false };
    if (before) before.after = piece;
    else this.first = piece;
    if (after) after.before = piece;
    if (owner === DEPARTED) return piece;
    this.piecesOf[owner].push(piece);
    this.rangeCounts[owner]++;
    return piece;
  }

  private remove(piece: Piece): void {
    const { before, after } = piece;
    if (before) before.after = after;
    else this.first = after;
    if (after) after.before = before;
    piece.isGone = true;
    if (piece.owner !== DEPARTED) this.rangeCounts[piece.owner]--;
  }

  pieces(): Piece[] {
    const pieces: Piece[] = [];
    for (let piece = this.first; piece; piece = piece.after) pieces.push(piece);
    return pieces;
  }

  /** An empty piece for `owner` on one side of `piece`, to be filled by `hand`. */
  open(piece: Piece, side: Side, owner: number): Piece {
    return side === 'before'
      ? this.insert(piece.before, owner, piece.from, piece.from, piece.range)
      : this.insert(piece, owner, piece.to, piece.to, piece.after?.range ?? this.layout.owners.length);
  }

  /** Hands some of a piece's load to its neighbour on one side. Call `tidy` on the piece when done with it. */
  hand(piece: Piece, side: Side, amount: number): void {
    const neighbour = piece[side] as Piece;
    const isAll = amount >= sizeOf(piece);
    if (piece.owner !== DEPARTED) this.loads[piece.owner] -= amount;
    this.loads[neighbour.owner] += amount;
    if (side === 'before') {
      neighbour.to = piece.from = isAll ? piece.to : piece.from + amount;
      piece.range = isAll ? (piece.after?.range ?? this.layout.owners.length) : -1;
    } else {
      neighbour.from = piece.to = isAll ? piece.from : piece.to - amount;
      neighbour.range = isAll ? piece.range : -1;
    }
  }

  /** Removes a piece if nothing is left of it, and joins its neighbours if they have one owner. */
  tidy(piece: Piece): void {
    if (piece.isGone || sizeOf(piece) > 0) return;
    const { before, after } = piece;
    this.remove(piece);
    if (before && before.owner === after?.owner) {
      before.to = after.to;
      this.remove(after);
    }
  }

  /** Only items that the draft moves whole change owner, so the result never moves more load than was planned. */
  *snap(view: CurveView, goals: Goals): Task<Ranges> {
    const { bounds, prefixes, owners } = this.layout;
    // Whatever departed parts still hold weighs nothing, and goes to a neighbour.
    const pieces = this.pieces().filter((piece) => piece.owner !== DEPARTED);
    const isNew = (piece: Piece | undefined): boolean => piece?.range === -1 && piece.from < goals.total;
    const items = yield* itemsCovering(
      view,
      pieces.filter(isNew).map((piece) => piece.from),
    );
    const starts: Start[] = [{ curveIndex: 0, prefix: 0n, owner: pieces[0].owner }];
    for (let at = 0, cut = 0; at < pieces.length; ) {
      if (!isNew(pieces[at])) {
        const { range, owner } = pieces[at++];
        if (range >= 0) starts.push({ curveIndex: bounds[range], prefix: prefixes[range], owner });
        continue;
      }
      const { curveIndex, start, end } = items[cut];
      const [from, to] = [Number(start), Number(end)];
      const sharers = at > 0 && pieces[at].from > from ? [pieces[at - 1]] : [];
      for (; isNew(pieces[at]) && items[cut].curveIndex === curveIndex; cut++) sharers.push(pieces[at++]);
      const held = (piece: Piece): number => Math.min(piece.to, to) - Math.max(piece.from, from);
      const { owner } = sharers.reduce((best, piece) => (held(piece) > held(best) ? piece : best));
      const holder = owners[lastAtMost(bounds, curveIndex)];
      const isHeavy = sharers.length > 1 && to - from > HEAVY * goals.targets[owner];
      const stays = holder !== DEPARTED && (isHeavy || sharers.some((piece) => piece.owner === holder));
      starts.push(
        { curveIndex, prefix: start, owner: stays ? holder : owner },
        { curveIndex: curveIndex + 1, prefix: end, owner: pieces[at - 1].owner },
      );
    }
    return toLayout(starts, view);
  }
}
