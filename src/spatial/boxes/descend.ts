// Places a tree's planes among the items, a level at a time. One view sorts every box of a level along its own axis, so
// a level costs one pass over the items and a few batches of look-ups, on any backend or group.
import type { CurveView, LoadedItems } from '../../core/backend.js';
import type { Ranges } from '../../core/ranges.js';
import { type Task, wait } from '../../core/task.js';
import type { Frame, Ties } from '../../core/types.js';
import { BoxKeys } from '../../space/box-keys.js';
import type { CellBox } from '../../space/box-tree.js';
import { type Plane, sidesOfPlane } from '../../space/planes.js';
import type { Arranged } from '../view/arrange.js';
import { countWeightless, shortcutEqualLoads } from '../view/equal-loads.js';
import { tiedView } from '../view/ties.js';
import { chooseSplit } from './choose.js';
import { type Aim, type Cut, type Division, placeCuts } from './place.js';
import { type PartedTie, placePlanes } from './planes.js';
import type { BoxSample } from './sample.js';
import type { Shares } from './shares.js';
import { type Branch, join, type Split } from './tree.js';

/** What every descent of one call shares. */
export interface Ground {
  loaded: LoadedItems;
  frame: Frame;
  loadScale: number | null;
  /** It holds every item's cell. */
  box: CellBox;
  shares: Shares;
  ties: Ties;
  /** Under `ties: 'together'`, the load of the heaviest tie, once the first descent has found it. */
  heaviestTie?: bigint;
}

/** A branch with its items, which are a stretch of the view. */
export interface Region {
  branch: Branch;
  box: CellBox;
  from: Cut;
  to: Cut;
  sample: BoxSample | undefined;
  /** The planes above it whose upper side it is on, and which part the items of one cell. */
  tiedPlanes: Plane[];
  /** Undefined in a leaf. */
  split: Split | undefined;
  /** How the view's keys number its cells. */
  keys: BoxKeys;
  /** Once its plane is placed. */
  divided?: { plane: Plane; lower: Region; upper: Region };
}

/** A tree with every plane placed, and the items sorted leaf by leaf. It lasts until the next descent. */
export interface Descent {
  root: Branch;
  arranged: Arranged;
  /** One range a leaf. */
  leaves: Ranges;
  parted: PartedTie[];
}

/** Numbers the regions' cells anew, each along the axis that it will be cut across. */
function renumber(regions: Region[]): BigUint64Array {
  const formulas = new BigUint64Array(4 * regions.length);
  let first = 0n;
  regions.forEach((region, index) => {
    region.keys = new BoxKeys(region.box, region.split?.axis ?? region.keys.axis, first);
    region.keys.writeFormula(formulas, index);
    first = region.keys.end;
  });
  return formulas;
}

function toBranch({ branch, divided }: Region): Branch {
  if (!divided) return branch;
  return join(divided.plane.axis, divided.plane, toBranch(divided.lower), toBranch(divided.upper));
}

function toRanges(leaves: Region[], view: CurveView): Ranges {
  return {
    bounds: Float64Array.from([...leaves.map(({ from }) => from.curveIndex), view.count]),
    prefixes: BigUint64Array.from([...leaves.map(({ from }) => from.prefix), view.total]),
    owners: Int32Array.from(leaves.map(({ branch }) => branch.parts[0])),
  };
}

/**
 * @param sample needed if a branch is still to be divided; it is used up
 * @param aim says where each plane is to go
 */
export function* descend(ground: Ground, root: Branch, sample: BoxSample | undefined, aim: Aim): Task<Descent> {
  const { loaded, frame, loadScale, shares } = ground;
  const splitOf = (branch: Branch, box: CellBox, inBox: BoxSample | undefined): Split | undefined =>
    branch.split || branch.parts.length === 1
      ? branch.split
      : chooseSplit(branch, box, inBox as BoxSample, shares).split;

  const divide = (region: Division, cut: Cut, plane: Plane): Region[] => {
    const boxes = sidesOfPlane(plane, region.box);
    const samples = region.branch.parts.length > 2 ? region.sample?.part(plane) : undefined;
    const [lower, upper] = [region.split.lower, region.split.upper].map((branch, side) => ({
      branch,
      box: boxes[side],
      from: side ? cut : region.from,
      to: side ? region.to : cut,
      sample: branch.parts.length > 1 ? samples?.[side] : undefined,
      tiedPlanes: side && plane.ordinal > 0 ? [...region.tiedPlanes, plane] : region.tiedPlanes,
      split: splitOf(branch, boxes[side], samples?.[side]),
      keys: region.keys,
    }));
    region.divided = { plane, lower, upper };
    return [lower, upper];
  };

  const start = { curveIndex: 0, prefix: 0n };
  const { box } = ground;
  const split = splitOf(root, box, sample);
  const keys = new BoxKeys(box, 0, 0n);
  const top: Region = { branch: root, box, from: start, to: start, sample, tiedPlanes: [], split, keys };
  let regions = [top];
  let sorted = yield* wait(loaded.arrange(frame, loadScale, renumber(regions)));
  const weigh = (): CurveView => countWeightless(shortcutEqualLoads(sorted));
  top.to = { curveIndex: sorted.count, prefix: weigh().total };
  if (ground.ties === 'together') ground.heaviestTie ??= (yield* tiedView(weigh(), root.parts.length)).heaviest;
  const parted: PartedTie[] = [];

  for (;;) {
    const due = regions.filter((region): region is Division => region.split !== undefined);
    if (due.length === 0) break;
    if (due.some((region) => region.split.axis !== region.keys.axis)) {
      const starts = Float64Array.from(regions.map(({ from }) => from.curveIndex));
      sorted = yield* wait(sorted.rekey(starts, renumber(regions)));
    }
    yield;
    const view = weigh();
    const cuts = yield* placeCuts(view, due, ground, aim);
    yield;
    const planes = yield* placePlanes(view, due, cuts, ground, parted);
    const next: Region[] = [];
    for (let at = 0, index = 0; at < regions.length; at++) {
      yield;
      if (regions[at] === due[index]) next.push(...divide(due[index], cuts[index], planes[index++]));
      else next.push(regions[at]);
    }
    regions = next;
  }
  const weighed = weigh();
  const arranged = { view: shortcutEqualLoads(sorted), weighed, frame, loadScale };
  return { root: toBranch(top), arranged, leaves: toRanges(regions, weighed), parted };
}
