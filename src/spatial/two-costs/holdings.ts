// Each holder's stretches of the curve and their estimated loads, while these change. A *holder* is a part, or a range
// of a part that has departed.
import type { Task } from '../../core/task.js';
import type { PerCost } from './cost.js';
import { type Division, divisionAt, joined, type Stretch } from './division.js';
import type { Sketch } from './sketch.js';

export class Holdings {
  private constructor(
    readonly sketch: Sketch,
    readonly stretches: (readonly Stretch[])[],
    readonly loads: PerCost<Float64Array>,
    public rangeCount: number,
  ) {}

  static empty(sketch: Sketch, holderCount: number): Holdings {
    const loads = { first: new Float64Array(holderCount), second: new Float64Array(holderCount) };
    return new Holdings(sketch, new Array(holderCount).fill([]), loads, 0);
  }

  static of(sketch: Sketch, { bounds, owners }: Division, holderCount: number): Holdings {
    const holdings = Holdings.empty(sketch, holderCount);
    const lists = holdings.stretches.map((): Stretch[] => []);
    for (const [range, owner] of owners.entries()) lists[owner].push({ from: bounds[range], to: bounds[range + 1] });
    for (const [holder, list] of lists.entries()) holdings.set(holder, list);
    return holdings;
  }

  copy(): Holdings {
    const loads = { first: this.loads.first.slice(), second: this.loads.second.slice() };
    return new Holdings(this.sketch, this.stretches.slice(), loads, this.rangeCount);
  }

  set(holder: number, stretches: readonly Stretch[]): void {
    const held = joined(stretches);
    this.rangeCount += held.length - this.stretches[holder].length;
    this.stretches[holder] = held;
    this.loads.first[holder] = this.loads.second[holder] = 0;
    for (const { from, to } of held) {
      const { first, second } = this.sketch.loadsBetween(from, to);
      this.loads.first[holder] += first;
      this.loads.second[holder] += second;
    }
  }

  imbalances(): PerCost {
    const { first, second } = this.sketch.costs;
    return { first: first.imbalanceOf(this.loads.first), second: second.imbalanceOf(this.loads.second) };
  }

  /** The ranges, with each cut moved from where the sketch has it to where its loads really are. */
  *toDivision(): Task<Division> {
    const ranges = this.stretches
      .flatMap((held, owner) => held.map(({ from }) => ({ from, owner })))
      .sort((a, b) => a.from - b.from);
    const starts = yield* this.sketch.snap(Float64Array.from(ranges.map(({ from }) => from)));
    const owners = ranges.map(({ owner }) => owner);
    return divisionAt(starts, owners, this.sketch.costs.first.view.count);
  }
}
