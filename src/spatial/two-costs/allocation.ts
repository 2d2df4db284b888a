import { assert } from '../../core/errors.js';
import type { Ranges } from '../../core/ranges.js';
import { each, mapped, sorted, type Task } from '../../core/task.js';
import { layoutAt } from '../curve/rebalance/layout.js';
import type { PerCost } from './costs.js';
import type { PrefixTable } from './prefix-table.js';

/** The curve indices [from, to). */
export interface IndexRange {
  from: number;
  to: number;
}

/** In curve order, with those that adjoin made one. */
export function joined(ranges: readonly IndexRange[]): IndexRange[] {
  const result: IndexRange[] = [];
  const isInOrder = ranges.every((range, at) => at === 0 || ranges[at - 1].from < range.from);
  for (const range of isInOrder ? ranges : ranges.toSorted((a, b) => a.from - b.from)) {
    const last = result.at(-1);
    if (last?.to === range.from) result[result.length - 1] = { from: last.from, to: range.to };
    else result.push(range);
  }
  return result;
}

/** Each owner's ranges and their estimated loads, while a search changes them. Owners past the last part have departed. */
export class Allocation {
  private constructor(
    readonly table: PrefixTable,
    readonly ranges: (readonly IndexRange[])[],
    readonly loads: PerCost<Float64Array>,
    public rangeCount: number,
    /** How much of the first cost trades may still move, apart from what departed parts give up. */
    public movable: number,
  ) {}

  static *of(
    table: PrefixTable,
    { bounds, owners }: Record<'bounds' | 'owners', ArrayLike<number>>,
    ownerCount = table.costs.parts.length,
  ): Task<Allocation> {
    const loads = { first: new Float64Array(ownerCount), second: new Float64Array(ownerCount) };
    const allocation = new Allocation(table, new Array(ownerCount).fill([]), loads, 0, Infinity);
    const lists = yield* mapped(allocation.ranges, (): IndexRange[] => []);
    yield* each(owners, (owner, at) => lists[owner].push({ from: bounds[at], to: bounds[at + 1] }));
    yield* each(lists, (list, owner) => allocation.set(owner, list));
    return allocation;
  }

  copy(movable = this.movable): Allocation {
    const loads = { first: this.loads.first.slice(), second: this.loads.second.slice() };
    return new Allocation(this.table, this.ranges.slice(), loads, this.rangeCount, movable);
  }

  set(owner: number, ranges: readonly IndexRange[]): void {
    const owned = joined(ranges);
    this.rangeCount += owned.length - this.ranges[owner].length;
    this.ranges[owner] = owned;
    this.loads.first[owner] = this.loads.second[owner] = 0;
    for (const { from, to } of owned) {
      const { first, second } = this.table.loadsBetween(from, to);
      this.loads.first[owner] += first;
      this.loads.second[owner] += second;
    }
  }

  imbalances(): PerCost {
    const { first, second } = this.table.costs;
    return { first: first.imbalanceOf(this.loads.first), second: second.imbalanceOf(this.loads.second) };
  }

  /** All owners' ranges, with each cut moved from where the table has it to where its loads really are. */
  *toRanges(): Task<Ranges> {
    const { view } = this.table.costs.first;
    const listed: (IndexRange & { owner: number })[] = [];
    yield* each(this.ranges, (owned, owner) => {
      for (const { from, to } of owned) listed.push({ from, to, owner });
    });
    const all = yield* sorted(listed, (a, b) => a.from - b.from);
    const [cuts, owners] = [new Float64Array(all.length), new Int32Array(all.length)];
    yield* each(all, ({ from, to, owner }, at) => {
      assert(to === (all[at + 1]?.from ?? view.count) && all[0].from === 0, 'every item has one owner');
      cuts[at] = from;
      owners[at] = owner;
    });
    const starts = yield* this.table.snap(cuts);
    return yield* layoutAt(view, starts, owners);
  }
}
