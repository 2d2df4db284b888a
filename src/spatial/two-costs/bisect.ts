// Recursive bisection for two costs. It halves the parts, and divides their ranges into an arc and the rest, which each
// have their share of both costs. Every step makes two cuts at most, which gives under two ranges a part.
import { groupsOf } from '../../core/parts.js';
import type { Task } from '../../core/task.js';
import { Allocation, type IndexRange, joined } from './allocation.js';
import { findArc, Loop, type WantedArc } from './arc-search.js';
import { ESTIMATED_FILL, type PrefixTable } from './prefix-table.js';

// An arc's penalty is the level of the first cost on its busier side, plus these.
/** For passing the second cost's caps: more than any gain in the first cost, and then so much for each level. */
const OVER_CAPS = 1e9;
const OVER_CAPS_SLOPE = 8;
/** For each new cut. It chooses among arcs that are otherwise alike. */
const CUT_PENALTY = 1e-4;

const SEGMENTS_BETWEEN_PAUSES = 4096;

/** The sums over the parts on one side. */
interface Half {
  firstTarget: number;
  secondTarget: number;
  secondCap: number;
  /** How much of the room under the caps this step may use. The rest is for the steps within the side. */
  fill: number;
}

/** Halves a list of groups, or the parts of one group, so that each group gets an arc. */
function halve(groups: number[][]): [number[][], number[][]] {
  const units = groups.length > 1 ? groups : groups[0].map((part) => [part]);
  const partCount = units.reduce((sum, unit) => sum + unit.length, 0);
  let middle = 1;
  for (let before = units[0].length; 2 * before + units[middle].length < partCount; middle++) {
    before += units[middle].length;
  }
  return [units.slice(0, middle), units.slice(middle)];
}

function wantedArc({ total, count }: Loop, arc: Half, rest: Half, isEstimated: boolean): WantedArc {
  const evenFirst = total.first * (arc.firstTarget / (arc.firstTarget + rest.firstTarget));
  const evenSecond = total.second * (arc.secondTarget / (arc.secondTarget + rest.secondTarget));
  // Whole units can put a side's caps under its even share, and the other side's caps then make up for it.
  const canFit = total.second <= arc.secondCap + rest.secondCap;
  const middle = canFit ? Math.min(Math.max(evenSecond, total.second - rest.secondCap), arc.secondCap) : evenSecond;
  const high = middle + arc.fill * Math.max(arc.secondCap - middle, 0);
  const low = middle - rest.fill * Math.max(rest.secondCap - (total.second - middle), 0);
  // Estimates cannot tell arcs apart that are within half an item of each other.
  const leeway = isEstimated ? total.first / count / 2 / Math.min(arc.firstTarget, rest.firstTarget) : 0;
  return {
    low: { first: evenFirst, second: low },
    high: { first: evenFirst, second: high },
    goodEnough: evenFirst / arc.firstTarget + leeway + 3 * CUT_PENALTY,
    penaltyOf(start, end) {
      const first = end.first - start.first;
      const second = end.second - start.second;
      const others = total.second - second;
      const overCaps = Math.max(
        (second - arc.secondCap) / arc.secondTarget,
        (others - rest.secondCap) / rest.secondTarget,
      );
      return (
        Math.max(first / arc.firstTarget, (total.first - first) / rest.firstTarget) +
        Math.max(0, (second - high) / arc.secondTarget, (low - second) / rest.secondTarget) +
        (overCaps > 0 ? (canFit ? OVER_CAPS : 0) + OVER_CAPS_SLOPE * overCaps : 0) +
        CUT_PENALTY * (Number(start.isInside) + Number(end.isInside))
      );
    },
  };
}

export function* bisect(table: PrefixTable, secondCaps: Float64Array): Task<Allocation> {
  const { first, second, parts } = table.costs;
  const allocation = yield* Allocation.of(table, { bounds: [], owners: [] });
  const isEstimated = !table.isComplete;
  const lastFill = isEstimated ? ESTIMATED_FILL : 1;
  const sideOf = (groups: number[][]): Half => {
    const side = { firstTarget: 0, secondTarget: 0, secondCap: 0, fill: 0 };
    let partCount = 0;
    for (const group of groups) {
      for (const part of group) {
        side.firstTarget += first.targets[part];
        side.secondTarget += second.targets[part];
        side.secondCap += secondCaps[part];
      }
      partCount += group.length;
    }
    const stepsWithin = 32 - Math.clz32(partCount - 1);
    side.fill = lastFill / (stepsWithin + 1);
    return side;
  };

  const loop = new Loop(table);
  const pending: [number[][], IndexRange[]][] = [[yield* groupsOf(parts), [{ from: 0, to: first.view.count }]]];
  for (let work = 0, next = pending.pop(); next; next = pending.pop()) {
    const [groups, ranges] = next;
    if (groups.length === 1 && groups[0].length === 1) {
      allocation.set(groups[0][0], ranges);
      continue;
    }
    const [lower, upper] = halve(groups);
    yield* loop.join(joined(ranges));
    const { arc, rest } = yield* findArc(loop, wantedArc(loop, sideOf(lower), sideOf(upper), isEstimated));
    pending.push([lower, arc], [upper, rest]);
    work += loop.size + 1;
    if (work < SEGMENTS_BETWEEN_PAUSES) continue;
    work = 0;
    yield;
  }
  return allocation;
}
