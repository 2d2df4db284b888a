import type { Task } from '../../core/task.js';
import type { Pair } from './cost.js';
import { type Division, divisionAt } from './division.js';
import type { Profile } from './profile.js';
import type { Stretch } from './ring.js';

/** In curve order, with those that adjoin made one. */
export function joined(stretches: readonly Stretch[]): Stretch[] {
  const result: Stretch[] = [];
  for (const stretch of stretches.toSorted((a, b) => a.from - b.from)) {
    const last = result.at(-1);
    if (last?.to === stretch.from) result[result.length - 1] = { from: last.from, to: stretch.to };
    else result.push(stretch);
  }
  return result;
}

/** Each holder's stretches of the curve and their estimated loads, while these change. */
export class Holdings {
  private constructor(
    readonly profile: Profile,
    readonly stretches: (readonly Stretch[])[],
    readonly loads: Pair<Float64Array>,
    public rangeCount: number,
  ) {}

  static empty(profile: Profile, holderCount: number): Holdings {
    const loads = { first: new Float64Array(holderCount), second: new Float64Array(holderCount) };
    return new Holdings(profile, new Array(holderCount).fill([]), loads, 0);
  }

  static of(profile: Profile, { bounds, owners }: Division, holderCount: number): Holdings {
    const holdings = Holdings.empty(profile, holderCount);
    const lists = holdings.stretches.map((): Stretch[] => []);
    for (const [range, owner] of owners.entries()) lists[owner].push({ from: bounds[range], to: bounds[range + 1] });
    for (const [holder, list] of lists.entries()) holdings.set(holder, list);
    return holdings;
  }

  copy(): Holdings {
    const loads = { first: this.loads.first.slice(), second: this.loads.second.slice() };
    return new Holdings(this.profile, this.stretches.slice(), loads, this.rangeCount);
  }

  set(holder: number, stretches: readonly Stretch[]): void {
    const held = joined(stretches);
    this.rangeCount += held.length - this.stretches[holder].length;
    this.stretches[holder] = held;
    this.loads.first[holder] = this.loads.second[holder] = 0;
    for (const { from, to } of held) {
      const { first, second } = this.profile.loadsBetween(from, to);
      this.loads.first[holder] += first;
      this.loads.second[holder] += second;
    }
  }

  imbalances(): Pair {
    const { first, second } = this.profile.costs;
    return { first: first.imbalanceOf(this.loads.first), second: second.imbalanceOf(this.loads.second) };
  }

  /** The ranges, with each cut moved from where the profile has it to where its loads really are. */
  *place(): Task<Division> {
    const ranges = this.stretches
      .flatMap((held, owner) => held.map(({ from }) => ({ from, owner })))
      .sort((a, b) => a.from - b.from);
    const starts = yield* this.profile.place(Float64Array.from(ranges.map(({ from }) => from)));
    const owners = ranges.map(({ owner }) => owner);
    return divisionAt(starts, owners, this.profile.costs.first.view.count);
  }
}
