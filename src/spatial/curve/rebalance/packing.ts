import type { Blocks } from './blocks.js';

/** One attempt at handing blocks around: who has which, and how much room that leaves each part under its cap. */
export class Packing {
  readonly owners: Int32Array;
  readonly sizes: Float64Array;
  readonly loads: Float64Array;
  /** Negative for a part that is over its cap. */
  readonly rooms: Float64Array;
  /** Replaces the blocks' own list for each opened part that has given or taken any. */
  private readonly changedLists = new Map<number, number[]>();

  /** @param budget the load that may still move */
  constructor(
    private readonly blocks: Blocks,
    loads: Float64Array,
    private readonly caps: Float64Array,
    public budget: number,
  ) {
    this.owners = blocks.owners.slice();
    this.sizes = blocks.sizes;
    this.loads = loads.slice();
    this.rooms = caps.map((cap, part) => cap - loads[part]);
  }

  /** An opened part's blocks that have any load, in curve order. The list changes as blocks move. */
  blocksOf(part: number): readonly number[] {
    return this.changedLists.get(part) ?? this.blocks.weightyOf.get(part) ?? [];
  }

  fits(block: number, to: number | undefined): to is number {
    return to !== undefined && this.sizes[block] <= Math.min(this.rooms[to], this.budget);
  }

  move(block: number, to: number): void {
    const [from, size] = [this.owners[block], this.sizes[block]];
    this.owners[block] = to;
    this.budget -= size;
    this.loads[from] -= size;
    this.loads[to] += size;
    this.rooms[from] = this.caps[from] - this.loads[from];
    this.rooms[to] = this.caps[to] - this.loads[to];
    if (size === 0) return;
    const [given, taken] = [this.listToChange(from), this.listToChange(to)];
    given?.splice(given.indexOf(block), 1);
    taken?.splice(taken.findLastIndex((other) => other < block) + 1, 0, block);
  }

  /**
   * Hands `to` consecutive blocks of one owner, for as long as they fit and are `wanted`. Blocks that weigh nothing
   * go along only on the way to one that has load.
   * @param step 1 to go along the curve from `first`, and -1 to go against it
   */
  handRun(first: number, step: number, to: number, wanted: (block: number) => boolean): void {
    const from = this.owners[first];
    let unmoved = first;
    for (let block = first; this.owners[block] === from && this.fits(block, to) && wanted(block); block += step) {
      if (this.sizes[block] === 0) continue;
      for (; unmoved !== block + step; unmoved += step) this.move(unmoved, to);
    }
  }

  private listToChange(part: number): number[] | undefined {
    const list = this.changedLists.get(part) ?? this.blocks.weightyOf.get(part)?.slice();
    if (list) this.changedLists.set(part, list);
    return list;
  }
}
