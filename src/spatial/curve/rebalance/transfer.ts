// Moves load from donors, which have a supply, to receivers, which have a demand. Each unit of load moves once.
//
//   1. Shift the cuts at which a donor and a receiver already meet.
//   2. Open new ranges for the rest, at the ends of the donors' pieces:
//      - for one receiver, or for parts that hold nothing yet, where the new ranges touch each other in space;
//      - otherwise each for a receiver that touches it in space, or failing that for the one with most room.
//
// No part passes its supply or demand, and the fluid layout stays within its budget.
import { each, filtered, indicesWhere, isPauseDue, mapped, sorted, type Task } from '../../../core/task.js';
import { DEPARTED } from '../../../partition/match-parts.js';
import {
  connectedComponents,
  edgeOf,
  estimateKeys,
  FACES,
  type KeyEstimates,
  SLICES,
  type Sliced,
  slicesOf,
} from './adjacency.js';
import {
  byGroup,
  type FluidLayout,
  type LoadInterval,
  opposite,
  type Piece,
  type Side,
  sizeOf,
} from './fluid-layout.js';
import type { Groups, Problem } from './problem.js';
import { RoomQueue } from './room-queue.js';

/** Beyond this many ranges, a part gets a new one only if others have next to no room. Fewer leaves less choice. */
const ENOUGH_RANGES = 4;
/** What such a part's room counts for. */
const CROWDED_WORTH = 0.03;
/** The share of the most room that a part beside the donor needs, to be preferred. Less gives more, smaller ranges. */
const NEIGHBOUR_ROOM = 0.5;
/** What touching the donor counts for, far from the new range. It only breaks ties. */
const FAR_TOUCH = 0.01;

/** An end of a donor's piece, where a cut can shift or a new range can open. */
interface PieceEnd {
  piece: Piece;
  side: Side;
}

function* endsOf(pieces: Piece[]): Task<PieceEnd[]> {
  const ends: PieceEnd[] = [];
  yield* each(pieces, (piece) => ends.push({ piece, side: 'before' }, { piece, side: 'after' }));
  return ends;
}

function* inGroups(pieces: Piece[], groups: Groups | undefined): Task<Iterable<[number | undefined, Piece[]]>> {
  return groups ? yield* byGroup(pieces) : [[undefined, pieces]];
}

/**
 * @param supply how much each part can give, and `demand` how much it can take; both are used up in place
 * @param within if given, no load crosses between these groups
 */
export function* transfer(
  problem: Problem,
  fluid: FluidLayout,
  supply: Float64Array,
  demand: Float64Array,
  within: Groups | undefined,
): Task<void> {
  if (!demand.some((room) => room > 0)) return;
  yield;
  const amongAll = new LoadTransfer(fluid, supply, demand);
  const allSources = (): Task<Piece[]> => fluid.pieces((piece) => amongAll.supplyOf(piece) > 0);

  for (const [group, sources] of yield* inGroups(yield* allSources(), within))
    yield* new LoadTransfer(fluid, supply, demand, group).shiftCuts(sources);

  // Both of these take look-ups, so the groups share them.
  let estimates: KeyEstimates | undefined;
  let slices: Map<Piece, Sliced> | undefined;
  for (const [group, sources] of yield* inGroups(yield* allSources(), within)) {
    yield;
    const hasDemand = (part: number): boolean => demand[part] > 0;
    const receivers = yield* group === undefined
      ? indicesWhere(demand.length, hasDemand)
      : filtered(within?.members[group] ?? [], hasDemand);
    if (sources.length === 0 || receivers.length === 0) continue;
    const inGroup = new LoadTransfer(fluid, supply, demand, group);
    if (receivers.length === 1 || receivers.every((part) => fluid.piecesOf[part].length === 0)) {
      estimates ??= yield* estimateKeys(problem, fluid.original);
      yield* inGroup.openConnectedRanges(sources, receivers, estimates);
    } else {
      slices ??= yield* slicesOf(problem, fluid.original, yield* allSources());
      yield* inGroup.openRangesForNeighbours(sources, receivers, slices);
    }
  }
}

class LoadTransfer {
  /** @param group if given, the only one that gives and takes */
  constructor(
    private readonly fluid: FluidLayout,
    private readonly supply: Float64Array,
    private readonly demand: Float64Array,
    private readonly group?: number,
  ) {}

  /** What a piece can still give. A departed part gives all, and that does not count against the budget. */
  supplyOf(piece: Piece | undefined): number {
    if (!piece || !this.includes(piece.group)) return 0;
    if (piece.owner === DEPARTED) return sizeOf(piece);
    return Math.max(0, Math.min(sizeOf(piece), this.supply[piece.owner], this.fluid.budgetLeft));
  }

  /** Small ranges shrink first and large ones grow first, which keeps most of each part in one. */
  *shiftCuts(sources: Piece[]): Task<void> {
    const ends = yield* mapped(yield* endsOf(sources), ({ piece, side }) => ({
      piece,
      side,
      order: sizeOf(piece) / (sizeOf(piece[side] ?? piece) + 1),
    }));
    for (const [turn, { piece, side }] of (yield* sorted(ends, (a, b) => a.order - b.order)).entries()) {
      if (isPauseDue(turn)) yield;
      this.shiftCut(piece, side);
    }
  }

  /** Fills the receivers one after another, from the heaviest set of possible ranges that touch each other down. */
  *openConnectedRanges(sources: Piece[], receivers: number[], estimates: KeyEstimates | undefined): Task<void> {
    // What the receivers hold, and what a new range at each end would cover. A cut between two donors is listed once.
    const held = (yield* mapped(receivers, (part) => this.fluid.piecesOf[part])).flat();
    const listed = yield* filtered(
      yield* endsOf(sources),
      ({ piece, side }) => side === 'after' || this.supplyOf(piece.before) === 0,
    );
    const possible = yield* mapped(listed, (end) => {
      const { piece, side } = end;
      const [left, right, cut] = side === 'after' ? [piece, piece.after, piece.to] : [piece.before, piece, piece.from];
      return { from: cut - this.supplyOf(left), to: cut + this.supplyOf(right), end };
    });
    const inOrder = yield* sorted<LoadInterval & { end?: PieceEnd }>([...held, ...possible], (a, b) => a.from - b.from);
    const components = yield* mapped(yield* connectedComponents(inOrder, estimates), (members) => ({
      members,
      load: members.reduce((sum, { from, to }) => sum + to - from, 0),
    }));
    const heaviestFirst = yield* sorted(components, (a, b) => b.load - a.load);
    const ends: PieceEnd[] = [];
    yield* each(heaviestFirst, ({ members }) => {
      for (const { end } of members) if (end) ends.push(end);
    });
    let turn = 0;
    yield* this.openRanges(ends, () => {
      while (turn < receivers.length && this.demandOf(receivers[turn]) <= 0) turn++;
      return receivers[turn];
    });
  }

  /** @param slices what lies beside each piece in space, where that is known */
  *openRangesForNeighbours(sources: Piece[], receivers: number[], slices: Map<Piece, Sliced>): Task<void> {
    const isCrowded = (part: number): boolean => this.fluid.piecesOf[part].length >= ENOUGH_RANGES;
    const roomForRange = (part: number): number => this.demandOf(part) * (isCrowded(part) ? CROWDED_WORTH : 1);
    const queue = yield* RoomQueue.of(receivers, roomForRange);

    /** The part with enough room that touches most of a new range here, or else the one with most room. */
    const receiverAt = ({ piece, side }: PieceEnd): { part: number | undefined; touch: number } => {
      let best = { part: queue.roomiest(), touch: 0 };
      if (best.part === undefined) return best;
      // A new range tends to grow in the calls that follow.
      const reach = 2 * this.supplyOf(piece);
      const enough = Math.min(reach, NEIGHBOUR_ROOM * roomForRange(best.part));
      const touches = new Map<number, number>();
      const sliced = slices.get(piece);
      for (let slice = 0; sliced && slice < SLICES; slice++) {
        const from = edgeOf(sliced, slice);
        const to = edgeOf(sliced, slice + 1);
        if (to <= piece.from || from >= piece.to) continue;
        const distance = side === 'before' ? from - piece.from : piece.to - to;
        for (let face = 0; face < FACES; face++) {
          const part = sliced.neighbours[slice * FACES + face];
          const room = this.demandOf(part);
          if (room <= 0 || room < enough || isCrowded(part)) continue;
          const touch = (touches.get(part) ?? 0) + (distance < Math.min(reach, room) ? 1 : FAR_TOUCH);
          touches.set(part, touch);
          if (touch > best.touch) best = { part, touch };
        }
      }
      return best;
    };

    const rated: (PieceEnd & { touch: number; supply: number })[] = [];
    for (const { piece, side } of yield* endsOf(sources)) {
      if (isPauseDue(rated.length)) yield;
      const touch = Math.floor(receiverAt({ piece, side }).touch);
      rated.push({ piece, side, touch, supply: this.supplyOf(piece) + this.supplyOf(piece[side]) });
    }
    const bestFirst = yield* sorted(rated, (a, b) => b.touch - a.touch || b.supply - a.supply);
    yield* this.openRanges(bestFirst, (end) => receiverAt(end).part);
  }

  /**
   * Opens new ranges at each end in turn, until its piece has nothing more to give.
   * @param receiverAt undefined once no part has room
   */
  private *openRanges(ends: PieceEnd[], receiverAt: (end: PieceEnd) => number | undefined): Task<void> {
    // The ends are visited twice: first only where two donors meet, so that one new range draws on both.
    for (let turn = 0; turn < 2 * ends.length; turn++) {
      if (isPauseDue(turn)) yield;
      const end = ends[turn % ends.length];
      const { piece, side } = end;
      if (turn < ends.length && this.supplyOf(piece[side]) === 0) continue;
      for (this.shiftCut(piece, side); this.supplyOf(piece) > 0; ) {
        const receiver = receiverAt(end);
        if (receiver === undefined) return;
        const across = piece[side];
        this.fluid.open(piece, side, receiver);
        this.shiftCut(piece, side);
        this.shiftCut(across, opposite(side));
        // Only the budget can leave both with more to do. What is left of it may be tiny, and yet never be used up: load
        // that has moved once costs nothing to move again.
        if (this.demandOf(receiver) > 0) break;
      }
    }
  }

  /** Moves as much as can go from a piece to its neighbour on one side. */
  private shiftCut(piece: Piece | undefined, side: Side): void {
    const receiver = piece?.[side]?.owner ?? DEPARTED;
    const amount = Math.min(this.supplyOf(piece), this.demandOf(receiver));
    if (!piece || amount <= 0) return;
    this.demand[receiver] -= amount;
    if (piece.owner !== DEPARTED) this.supply[piece.owner] -= amount;
    this.fluid.hand(piece, side, amount);
    this.fluid.tidy(piece);
  }

  private demandOf(part: number): number {
    return part !== DEPARTED && this.includes(this.fluid.groupOf[part]) ? this.demand[part] : 0;
  }

  private includes(group: number | undefined): boolean {
    return this.group === undefined || group === this.group;
  }
}
