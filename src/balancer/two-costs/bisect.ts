// Divides the parts in two and the curve with them, into an arc and the rest that each have their share of both costs,
// and then each side again. Every step makes two cuts at most, which gives under two ranges a part.
import { groupsOf } from '../../core/parts.js';
import type { Task } from '../../core/task.js';
import { Holdings, joined } from './holdings.js';
import type { Profile } from './profile.js';
import { type Judge, Ring, type Stretch, type Wanted } from './ring.js';

// An arc's fault is the level of the first cost on its busier side, plus these.
/** For passing the second cost's caps: more than any gain in the first cost, and then so much for each level. */
const OVER_CAPS = 1e9;
const OVER_CAPS_SLOPE = 8;
/** For each new cut, and for the second cost's level. They choose among arcs that are otherwise alike. */
const CUT_FAULT = 1e-4;
const SECOND_LEVEL_FAULT = 1e-3;

/** How much of its room under the cap a single part may use where the second cost is only estimated. */
const ESTIMATED_FILL = 0.8;
const SEGMENTS_BETWEEN_PAUSES = 50_000;

/** The sums over the parts on one side. */
interface Side {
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

function judgeHalves({ total }: Ring, arc: Side, rest: Side): { wanted: Wanted; judge: Judge } {
  const evenFirst = total.first * (arc.firstTarget / (arc.firstTarget + rest.firstTarget));
  const evenSecond = total.second * (arc.secondTarget / (arc.secondTarget + rest.secondTarget));
  // Whole units can put a side's caps under its even share, and the other side's caps then make up for it.
  const canFit = total.second <= arc.secondCap + rest.secondCap;
  const middle = canFit ? Math.min(Math.max(evenSecond, total.second - rest.secondCap), arc.secondCap) : evenSecond;
  const high = middle + arc.fill * Math.max(arc.secondCap - middle, 0);
  const low = middle - rest.fill * Math.max(rest.secondCap - (total.second - middle), 0);
  return {
    wanted: { low: { first: evenFirst, second: low }, high: { first: evenFirst, second: high } },
    judge(start, end) {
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
        SECOND_LEVEL_FAULT * Math.max(second / arc.secondTarget, others / rest.secondTarget) +
        CUT_FAULT * (Number(start.isInside) + Number(end.isInside))
      );
    },
  };
}

export function* bisect(profile: Profile, secondCaps: Float64Array): Task<Holdings> {
  const { first, second, parts } = profile.costs;
  const holdings = Holdings.empty(profile, parts.length);
  const lastFill = profile.isComplete ? 1 : ESTIMATED_FILL;
  const sideOf = (groups: number[][]): Side => {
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

  const pending: [number[][], Stretch[]][] = [[groupsOf(parts), [{ from: 0, to: first.view.count }]]];
  for (let work = 0, next = pending.pop(); next; next = pending.pop()) {
    const [groups, stretches] = next;
    if (groups.length === 1 && groups[0].length === 1) {
      holdings.set(groups[0][0], stretches);
      continue;
    }
    const [lower, upper] = halve(groups);
    const ring = new Ring(profile, joined(stretches));
    const { wanted, judge } = judgeHalves(ring, sideOf(lower), sideOf(upper));
    const { arc, rest } = ring.divide(wanted, judge);
    pending.push([lower, arc], [upper, rest]);
    work += ring.size;
    if (work < SEGMENTS_BETWEEN_PAUSES) continue;
    work = 0;
    yield;
  }
  return holdings;
}
