// Matches what parts can give with what others can take, and moves that load once: across a boundary that they share
// if they have one, and otherwise as a new range.
import { isPauseDue, type Task } from '../../../core/task.js';
import { DEPARTED } from '../match-parts.js';
import { CROWDED_WORTH, ENOUGH_RANGES, FAR_TOUCH, NEIGHBOUR_ROOM } from '../tuning.js';
import { type Draft, opposite, type Piece, SIDES, type Side, sizeOf } from './draft.js';
import { type Tile, tilesOf } from './neighbours.js';
import type { Problem } from './problem.js';
import { RoomQueue } from './queue.js';

/** An end of a donor's piece, where a new range could open. */
interface Site {
  piece: Piece;
  side: Side;
  /** What lies beside the piece in space; none if that is not known. */
  tiles: Tile[];
}

class Transfer {
  constructor(
    private readonly draft: Draft,
    private readonly give: Float64Array,
    private readonly take: Float64Array,
  ) {}

  /** What a piece can still give. A departed part gives all, and that does not count against the budget. */
  private offerOf(piece: Piece | undefined): number {
    if (!piece) return 0;
    if (piece.owner === DEPARTED) return sizeOf(piece);
    return Math.max(0, Math.min(sizeOf(piece), this.give[piece.owner], this.draft.budget - this.draft.moved));
  }

  offering(): Piece[] {
    return this.draft.pieces().filter((piece) => this.offerOf(piece) > 0);
  }

  /** Moves as much as can go from a piece to its neighbour on one side. */
  private pass(piece: Piece | undefined, side: Side): void {
    const receiver = piece?.[side]?.owner ?? DEPARTED;
    const amount = receiver === DEPARTED ? 0 : Math.min(this.offerOf(piece), this.take[receiver]);
    if (!piece || amount <= 0) return;
    this.take[receiver] -= amount;
    if (piece.owner !== DEPARTED) this.give[piece.owner] -= amount;
    this.draft.hand(piece, side, amount);
    this.draft.tidy(piece);
  }

  /** Small ranges shrink first and large ones grow first, which keeps each part in few lumps. */
  *acrossBoundaries(): Task<void> {
    const boundaries = this.offering().flatMap((piece) =>
      SIDES.map((side) => ({ piece, side, order: sizeOf(piece) / (sizeOf(piece[side] ?? piece) + 1) })),
    );
    for (const [turn, { piece, side }] of boundaries.sort((a, b) => a.order - b.order).entries()) {
      if (isPauseDue(turn)) yield;
      this.pass(piece, side);
    }
  }

  private isCrowded(part: number): boolean {
    return this.draft.piecesOf[part].length >= ENOUGH_RANGES;
  }

  private roomForRange(part: number): number {
    return this.take[part] * (this.isCrowded(part) ? CROWDED_WORTH : 1);
  }

  /** Who is to get a new range: the part with enough room that touches most of it, or else the one with most room. */
  private receiverAt({ piece, side, tiles }: Site, roomiest: number): { part: number; touch: number } {
    // A new range tends to grow in the calls that follow.
    const reach = 2 * this.offerOf(piece);
    const enough = Math.min(reach, NEIGHBOUR_ROOM * this.roomForRange(roomiest));
    const touches = new Map<number, number>();
    let best = { part: roomiest, touch: 0 };
    for (const { from, to, across } of tiles) {
      if (to <= piece.from || from >= piece.to) continue;
      const distance = side === 'before' ? from - piece.from : piece.to - to;
      for (const part of across) {
        if (part === DEPARTED || this.take[part] < enough || this.isCrowded(part)) continue;
        const touch = (touches.get(part) ?? 0) + (distance < Math.min(reach, this.take[part]) ? 1 : FAR_TOUCH);
        touches.set(part, touch);
        if (touch > best.touch) best = { part, touch };
      }
    }
    return best;
  }

  /** The best first: by how much a receiver would touch its new range, and then by how much load is on offer. */
  private inOrder(sites: Site[], roomiest: number): Site[] {
    const rated = sites.map((site) => ({
      site,
      touch: Math.floor(this.receiverAt(site, roomiest).touch),
      offer: this.offerOf(site.piece) + this.offerOf(site.piece[site.side]),
    }));
    return rated.sort((a, b) => b.touch - a.touch || b.offer - a.offer).map(({ site }) => site);
  }

  /** Opens new ranges at a site until its piece has nothing more to give, or no part has room. */
  private drain(site: Site, queue: RoomQueue): void {
    const { piece, side } = site;
    for (this.pass(piece, side); this.offerOf(piece) > 0; ) {
      const roomiest = queue.roomiest();
      if (roomiest === undefined) return;
      const across = piece[side];
      this.draft.open(piece, side, this.receiverAt(site, roomiest).part);
      this.pass(piece, side);
      this.pass(across, opposite(side));
    }
  }

  *asNewRanges(sites: Site[]): Task<void> {
    const queue = new RoomQueue(this.take.length, (part) => this.roomForRange(part));
    const ordered = this.inOrder(sites, queue.roomiest() as number);
    // First where two donors meet, so that one new range draws on both.
    for (const [turn, site] of ordered.entries()) {
      if (isPauseDue(turn)) yield;
      if (this.offerOf(site.piece[site.side]) > 0) this.drain(site, queue);
    }
    for (const [turn, site] of ordered.entries()) {
      if (isPauseDue(turn)) yield;
      this.drain(site, queue);
    }
  }
}

/** `give` and `take` say how much each part can, and are used up in place. */
export function* transfer(
  { view, dimensions }: Problem,
  draft: Draft,
  give: Float64Array,
  take: Float64Array,
): Task<void> {
  const moves = new Transfer(draft, give, take);
  yield* moves.acrossBoundaries();
  const offering = moves.offering();
  const takers = [...take.keys()].filter((part) => take[part] > 0);
  if (offering.length === 0 || takers.length === 0) return;
  const hasChoice = takers.length > 1 && takers.some((part) => draft.piecesOf[part].length > 0);
  const tiles = hasChoice ? yield* tilesOf(view, draft.layout, dimensions, offering) : [];
  yield* moves.asNewRanges(
    offering.flatMap((piece, at) => SIDES.map((side) => ({ piece, side, tiles: tiles[at] ?? [] }))),
  );
}
