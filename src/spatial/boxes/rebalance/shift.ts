// A *shift* moves each plane, from the root down, only as far as it must for its sides to be within a level and floors.
import { clamp } from '../../../core/clamp.js';
import type { Task } from '../../../core/task.js';
import type { LoadLimits } from '../../../partition/levels.js';
import { type Aim, loadBetween } from '../cuts.js';
import type { PlacedTree } from '../place.js';
import { type BoxSplit, type Branch, PARTS_BETWEEN_PAUSES } from '../tree.js';

function sumOver({ parts }: Branch, values: Float64Array): number {
  let sum = 0;
  for (let at = 0; at < parts.length; at++) sum += values[parts[at]];
  return sum;
}

/** Of the load that crosses a face of a branch's box, the share that is its lower side's. */
export type FaceShares = (branch: Branch, face: number) => number;

export class Shift {
  private readonly caps: Float64Array;

  constructor(
    readonly start: PlacedTree,
    private readonly limits: LoadLimits,
    private readonly level: number,
    private readonly floors: Float64Array = new Float64Array(start.loads.length),
  ) {
    this.caps = limits.capsAt(level);
  }

  readonly aim: Aim = ({ branch, split, from, to }, present) => {
    const load = loadBetween(from, to);
    if (load === sumOver(branch, this.start.loads) && this.isWithin(branch)) return 'stay';
    const [least, most] = this.boundsBelow(split, load);
    // Where the bounds cannot all be met, an even division comes nearest.
    if (least > most) return 'by shares';
    const below = loadBetween(from, present);
    const wanted = clamp(below, least, most);
    // A shift that goes all the way also gives an item to each part that has none.
    const leavesEmpty =
      present.curveIndex - from.curveIndex < split.lower.parts.length ||
      to.curveIndex - present.curveIndex < split.upper.parts.length;
    return wanted === below && !(leavesEmpty && this.level <= this.limits.level) ? 'stay' : { least, wanted, most };
  };

  /**
   * About how much load it would move, from the parts' loads alone. What crosses a face of a box goes to the side of its
   * plane that has that face, or else to both: by `shares`, or by their loads.
   * @param inflows by face, as 2 * axis + side; negative for what leaves
   */
  *forecast(shares?: FaceShares, branch = this.start.root, inflows = [0, 0, 0, 0, 0, 0]): Task<number> {
    const { split, parts } = branch;
    const { loads } = this.start;
    if (!split) return inflows.reduce((arrived, inflow) => arrived + Math.max(inflow, 0), 0);
    if (!inflows.some(Boolean) && this.isWithin(branch)) return 0;
    if (parts.length > PARTS_BETWEEN_PAUSES) yield;
    const [held, heldBelow] = [sumOver(branch, loads), sumOver(split.lower, loads)];
    const [lowFace, highFace] = [2 * split.axis, 2 * split.axis + 1];
    const lower = inflows.map((inflow, face) =>
      face === lowFace
        ? inflow
        : face === highFace || inflow === 0
          ? 0
          : inflow * (shares?.(branch, face) ?? (heldBelow / held || 0)),
    );
    const upper = inflows.map((inflow, face) => inflow - lower[face]);
    const [load, below] = [inflows.reduce((a, b) => a + b, held), lower.reduce((a, b) => a + b, heldBelow)];
    const [least, most] = this.boundsBelow(split, load);
    const even = (load * sumOver(split.lower, this.limits.targets)) / sumOver(branch, this.limits.targets) || 0;
    lower[highFace] = (least > most ? even : clamp(below, least, most)) - below;
    upper[lowFace] = -lower[highFace];
    return (yield* this.forecast(shares, split.lower, lower)) + (yield* this.forecast(shares, split.upper, upper));
  }

  private isWithin({ parts }: Branch): boolean {
    const { loads } = this.start;
    return parts.every((part) => this.floors[part] <= loads[part] && loads[part] <= this.caps[part]);
  }

  /** The least and the most of a box's load that its lower side may hold. */
  private boundsBelow({ lower, upper }: BoxSplit, load: number): [number, number] {
    const [[lowerFloor, lowerCap], [upperFloor, upperCap]] = [this.boundsOf(lower), this.boundsOf(upper)];
    return [Math.max(load - upperCap, lowerFloor), Math.min(lowerCap, load - upperFloor)];
  }

  /** The least and the most that a branch may hold. Each plane in it can miss by an item, so it keeps room for that. */
  private boundsOf(branch: Branch): [number, number] {
    const { targets, grain } = this.limits;
    const [floor, target, cap] = [this.floors, targets, this.caps].map((values) => sumOver(branch, values));
    const room = (spare: number): number => Math.max(0, Math.min((branch.parts.length - 1) * grain, spare / 2));
    return [floor > 0 ? Math.ceil(floor + room(target - floor)) : 0, Math.floor(cap - room(cap - target))];
  }
}
