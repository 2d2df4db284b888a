import { LEAST_TRADE, TRADE_OFFERS, TRADE_PARTNERS } from '../tuning.js';
import type { Blocks } from './blocks.js';
import { RoomQueue } from './queue.js';

/** One attempt at handing blocks of items around, so that no part is over its cap. */
export class Packing {
  readonly owners: Int32Array;
  readonly rooms: Float64Array;
  private readonly sizes: Float64Array;
  /** The weighty blocks of the opened parts that have given or taken any, in curve order. */
  private readonly changed = new Map<number, number[]>();

  constructor(
    private readonly blocks: Blocks,
    readonly loads: Float64Array,
    private readonly caps: Float64Array,
    private budget: number,
  ) {
    this.owners = blocks.owners.slice();
    this.sizes = blocks.sizes;
    this.rooms = caps.map((cap, part) => cap - loads[part]);
  }

  private move(block: number, to: number): void {
    const [from, size] = [this.owners[block], this.sizes[block]];
    this.owners[block] = to;
    this.budget -= size;
    this.loads[from] -= size;
    this.loads[to] += size;
    this.rooms[from] = this.caps[from] - this.loads[from];
    this.rooms[to] = this.caps[to] - this.loads[to];
    if (size === 0) return;
    const [given, taken] = [this.editable(from), this.editable(to)];
    given?.splice(given.indexOf(block), 1);
    taken?.splice(taken.findLastIndex((other) => other < block) + 1, 0, block);
  }

  private editable(part: number): number[] | undefined {
    const list = this.changed.get(part) ?? this.blocks.weightyOf.get(part)?.slice();
    if (list) this.changed.set(part, list);
    return list;
  }

  private fits(block: number, to: number | undefined): to is number {
    return to !== undefined && this.sizes[block] <= Math.min(this.rooms[to], this.budget);
  }

  /** The list changes as blocks move. */
  private weighty(part: number): readonly number[] {
    return this.changed.get(part) ?? this.blocks.weightyOf.get(part) ?? [];
  }

  /** Hands `to` a run of blocks that starts at `block` and goes one way, for as long as it fits and is `wanted`. */
  private handRun(block: number, step: number, to: number, wanted: (block: number) => boolean): void {
    const from = this.owners[block];
    for (let next = block; this.owners[next] === from && this.fits(next, to) && wanted(next); next += step) {
      if (this.sizes[next] === 0) continue;
      for (; block !== next + step; block += step) this.move(block, to);
    }
  }

  private isEdge(block: number): boolean {
    return this.owners[block - 1] !== this.owners[block] || this.owners[block + 1] !== this.owners[block];
  }

  /** Whether all these parts could be brought under their caps. */
  shedAll(parts: number[], partners: number[]): boolean {
    const { rooms } = this;
    // New ranges go to each part in turn, and to the roomiest again only if they fit nowhere else.
    const served = new Uint8Array(rooms.length);
    const inTurn = new RoomQueue(rooms.keys(), (part) => (served[part] ? 0 : rooms[part]));
    const byRoom = new RoomQueue(rooms.keys(), (part) => rooms[part]);
    const receiverOf = (blocks: readonly number[]): number | undefined => {
      const part = [inTurn.roomiest(), byRoom.roomiest()].find((to) => blocks.some((block) => this.fits(block, to)));
      if (part !== undefined) served[part] = 1;
      return part;
    };
    return parts.every((part) => this.shed(part, receiverOf, partners));
  }

  private shed(
    part: number,
    receiverOf: (blocks: readonly number[]) => number | undefined,
    partners: number[],
  ): boolean {
    const { owners, rooms, sizes } = this;
    const isOver = (): boolean => rooms[part] < 0;
    for (const block of this.weighty(part).slice()) {
      for (const step of [1, -1]) {
        if (owners[block] === part && owners[block - step] !== part) {
          this.handRun(block, step, owners[block - step], isOver);
        }
      }
    }
    while (isOver()) {
      const blocks = this.weighty(part);
      const to = receiverOf(blocks);
      if (to === undefined) {
        if (this.trade(part, partners)) continue;
        return false;
      }
      // The block nearest the excess in size; one at a range's end adds one range, and any other two.
      const misfit = (block: number): number =>
        (sizes[block] > -rooms[part] ? sizes[block] + rooms[part] : 0) * 2 +
        (this.isEdge(block) ? 0 : rooms[to] - sizes[block] - rooms[part]);
      const fitting = blocks.filter((block) => this.fits(block, to));
      const block = fitting.reduce((best, other) => (misfit(other) < misfit(best) ? other : best));
      this.handRun(block, owners[block + 1] === part ? 1 : -1, to, isOver);
    }
    return true;
  }

  /** Gives a partner one block, and takes back a lighter one or a lighter run. */
  private trade(part: number, partners: number[]): boolean {
    const { rooms, sizes } = this;
    const mine = this.weighty(part).toSorted((a, b) => sizes[a] - sizes[b]);
    const offers = mine.filter((_, at) => (mine.length - 1 - at) % Math.ceil(mine.length / TRADE_OFFERS) === 0);
    let tried = 0;
    for (const partner of partners) {
      if (rooms[partner] <= 0) continue;
      if (tried++ === TRADE_PARTNERS) break;
      const theirs = this.weighty(partner);
      let best: { offer: number; back: number[] } | undefined;
      let bestGain = -rooms[part] * LEAST_TRADE;
      for (const offer of offers) {
        const least = sizes[offer] - rooms[partner];
        const consider = (back: number[], load: number): void => {
          const gain = Math.min(sizes[offer] - load, -rooms[part]);
          if (load < least || gain <= bestGain || sizes[offer] + load > this.budget) return;
          [best, bestGain] = [{ offer, back }, gain];
        };
        const run: number[] = [];
        let load = 0;
        for (const block of theirs) {
          if (sizes[block] >= least && sizes[block] < sizes[offer]) consider([block], sizes[block]);
          if (load >= least || load + sizes[block] >= sizes[offer]) continue;
          run.push(block);
          load += sizes[block];
        }
        consider(run, load);
      }
      if (!best) continue;
      for (const block of best.back) this.move(block, part);
      this.move(best.offer, partner);
      return true;
    }
    return false;
  }

  /** Takes runs from the donor for as long as the part is under its floor and `canSpare` agrees. */
  draw(part: number, floor: number, donor: number, canSpare: (size: number) => boolean): void {
    const wanted = (block: number): boolean => this.loads[part] < floor && canSpare(this.sizes[block]);
    for (const block of this.weighty(donor).slice()) {
      if (this.owners[block] === donor) this.handRun(block, 1, part, wanted);
    }
  }
}
