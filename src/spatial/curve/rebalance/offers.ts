// What parts can give and take in one transfer, and the moves that use it up.
import { isPauseDue, type Task } from '../../../core/task.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import { type Draft, opposite, type Piece, SIDES, type Side, sizeOf } from './draft.js';

/** An end of a donor's piece, where a new range could open. */
export interface Site {
  piece: Piece;
  side: Side;
}

export function sitesOf(pieces: Piece[]): Site[] {
  const sites: Site[] = [];
  for (const piece of pieces) for (const side of SIDES) sites.push({ piece, side });
  return sites;
}

export class Offers {
  /** @param group if given, the only one that gives and takes */
  constructor(
    readonly draft: Draft,
    private readonly give: Float64Array,
    private readonly take: Float64Array,
    private readonly group?: number,
  ) {}

  private isIn(group: number | undefined): boolean {
    return this.group === undefined || group === this.group;
  }

  roomOf(part: number): number {
    return part !== DEPARTED && this.isIn(this.draft.groupOf[part]) ? this.take[part] : 0;
  }

  /** What a piece can still give. A departed part gives all, and that does not count against the budget. */
  offerOf(piece: Piece | undefined): number {
    if (!piece || !this.isIn(piece.group)) return 0;
    if (piece.owner === DEPARTED) return sizeOf(piece);
    return Math.max(0, Math.min(sizeOf(piece), this.give[piece.owner], this.draft.budgetLeft));
  }

  /** Moves as much as can go from a piece to its neighbour on one side. */
  pass(piece: Piece | undefined, side: Side): void {
    const receiver = piece?.[side]?.owner ?? DEPARTED;
    const amount = Math.min(this.offerOf(piece), this.roomOf(receiver));
    if (!piece || amount <= 0) return;
    this.take[receiver] -= amount;
    if (piece.owner !== DEPARTED) this.give[piece.owner] -= amount;
    this.draft.hand(piece, side, amount);
    this.draft.tidy(piece);
  }

  /**
   * Opens new ranges at each site in turn, until its piece has nothing more to give.
   * @param receiverAt undefined once no part has room
   */
  *openRanges(sites: Site[], receiverAt: (site: Site) => number | undefined): Task<void> {
    // The sites are visited twice: first only where two donors meet, so that one new range draws on both.
    for (let turn = 0; turn < 2 * sites.length; turn++) {
      if (isPauseDue(turn)) yield;
      const site = sites[turn % sites.length];
      const { piece, side } = site;
      if (turn < sites.length && this.offerOf(piece[side]) === 0) continue;
      for (this.pass(piece, side); this.offerOf(piece) > 0; ) {
        const receiver = receiverAt(site);
        if (receiver === undefined) return;
        const across = piece[side];
        this.draft.open(piece, side, receiver);
        this.pass(piece, side);
        this.pass(across, opposite(side));
      }
    }
  }
}
