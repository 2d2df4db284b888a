// Cuts that keep to the stops. Each has its plane, and leaves room for all the boxes on its two sides.

import type { BoxedItems } from '../../core/boxed-items.js';
import { clamp } from '../../core/clamp.js';
import { mapped, type Task, wait } from '../../core/task.js';
import type { Dimensions } from '../../core/types.js';
import { planeBefore } from '../../space/planes.js';
import { type Aim, CutFinder, collected, countIn, type FoundCut, type InnerRegion, type Moving } from './cuts.js';
import { widthOf } from './fit.js';
import type { BranchShares } from './shares.js';
import type { Stops } from './stops.js';

export class StopCutFinder extends CutFinder {
  private readonly layerBits: bigint;

  constructor(
    items: BoxedItems,
    dimensions: Dimensions,
    shares: BranchShares,
    private readonly stops: Stops,
  ) {
    super(items, dimensions, shares, 'together');
    this.layerBits = BigInt(items.layerBits);
  }

  /** Each plane at the stop nearest to it. One that was never placed leaves its upper side as little as it may. */
  override present(regions: InnerRegion[]): Task<FoundCut[]> {
    const stopOf = ({ split: { axis, plane }, box }: InnerRegion): number =>
      plane ? this.stops.nearestStop(axis, plane.cell[axis]) : this.stops.stopOf(axis, box.high[axis]) + 1;
    return this.cutsAt(regions, stopOf);
  }

  override *choose(regions: InnerRegion[], present: FoundCut[], aim: Aim): Task<FoundCut[]> {
    const aims = yield* mapped(regions, (region, at) => aim(region, present[at]));
    const moving = regions.filter((_, at) => aims[at] !== 'stay');
    const movingAims = aims.filter((aimed) => aimed !== 'stay');
    const choices = yield* this.stopsAround(moving, movingAims);
    const before = yield* this.cutsAt(moving, (_, at) => choices[at][0]);
    const after = yield* this.cutsAt(moving, (_, at) => choices[at][1]);
    let next = 0;
    return yield* mapped(regions, (region, at) => {
      const aimed = aims[at];
      if (aimed === 'stay') return present[at];
      const cut = this.better(region, aimed, before[next], after[next++]);
      return region.split.plane && cut.curveIndex === present[at].curveIndex ? present[at] : cut;
    });
  }

  /** For each region, the stop before the item at its aim, and then the one after it. Each is midway across any gap. */
  private *stopsAround(regions: InnerRegion[], aims: Moving[]): Task<number[][]> {
    const { items, stops, shares, layerBits } = this;
    const layerOf = (key: bigint): number => Number(key >> layerBits);
    const occupied = regions.filter((region) => countIn(region) > 0);
    const selected = yield* this.select(
      yield* collected(regions, (region, at) => {
        if (countIn(region) === 0) return undefined;
        if (region.to.prefix > region.from.prefix) return this.selectionFor(region, aims[at]);
        // Items that weigh nothing are divided by count.
        const goal = Math.min(Math.floor(countIn(region) * shares.fractionBelow(region.split)), countIn(region) - 1);
        return this.selectionIn(region, 'count', BigInt(goal));
      }),
    );
    const itemStops = yield* mapped(occupied, ({ split }, at) => stops.stopOf(split.axis, layerOf(selected[at].key)));
    const spans = yield* mapped(occupied, ({ index, split }, at) => {
      const own = layerOf(selected[at].key);
      const first = Math.min(own, stops.layerOf(split.axis, itemStops[at]));
      const end = Math.max(own + 1, stops.layerOf(split.axis, itemStops[at] + 1));
      return { box: index, low: BigInt(first) << layerBits, high: (BigInt(end) << layerBits) - 1n };
    });
    const outlines = spans.length > 0 ? yield* wait(items.outline(spans)) : [];
    let at = 0;
    return yield* mapped(regions, (region) => {
      const { box, split } = region;
      const [low, end] = [
        stops.stopOf(split.axis, box.low[split.axis]),
        stops.stopOf(split.axis, box.high[split.axis]) + 1,
      ];
      if (countIn(region) === 0) {
        const stop = low + Math.round((end - low) * shares.fractionBelow(split));
        return [stop, stop];
      }
      const [previous, next, own] = [outlines[4 * at], outlines[4 * at + 3], itemStops[at++]];
      const below = previous > 0n ? stops.stopOf(split.axis, layerOf(previous - 1n)) : low - 1;
      const above = next > 0n ? stops.stopOf(split.axis, layerOf(BigInt.asUintN(64, ~next))) : end;
      return [Math.ceil((below + own) / 2), Math.ceil((own + above) / 2)];
    });
  }

  /** The cuts at the allowed stops that are nearest to the wanted ones. */
  private *cutsAt(regions: InnerRegion[], wanted: (region: InnerRegion, at: number) => number): Task<FoundCut[]> {
    const { items, stops, layerBits } = this;
    const planes = yield* mapped(regions, (region, at) => {
      const { axis, lower, upper } = region.split;
      const [low, high] = stops.facesOf(region.box, axis);
      const stop = clamp(wanted(region, at), low + widthOf(stops, lower, axis), high - widthOf(stops, upper, axis));
      return planeBefore(axis, stops.layerOf(axis, stop));
    });
    const keys = planes.map(({ axis, cell }) => BigInt(cell[axis]) << layerBits);
    const rulers = yield* collected(regions, (region, at) =>
      countIn(region) > 0 ? { box: region.index, first: keys[at], shift: 0 } : undefined,
    );
    const tallies = rulers.length > 0 ? yield* wait(items.tally(rulers, 2)) : [];
    let next = 0;
    return yield* mapped(regions, (region, at) => {
      const tally = { count: 0, load: 0n };
      if (countIn(region) > 0) [tally.count, tally.load] = [Number(tallies[4 * next]), tallies[4 * next++ + 1]];
      return { ...this.cutAfter(region, tally, { key: keys[at], item: 0 }), plane: planes[at] };
    });
  }
}
