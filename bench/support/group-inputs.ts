import { lognormalLoads, type Points, paretoLoads, plummer, uniform } from './inputs.js';

export const SHAPES = { uniform, plummer };
export const LOADS = {
  none: () => undefined,
  lognormal: lognormalLoads,
  Pareto: (count: number) => paretoLoads(count, 1.1),
};

/** The first item of a rank's equal slice, as the Zoltan driver has it. */
export const firstOfRank = (count: number, rank: number, size: number): number => Math.floor((count * rank) / size);

export function shardOf(
  { positions, dimensions, loads }: Points,
  { rank, size }: { rank: number; size: number },
): Points {
  const [first, end] = [rank, rank + 1].map((at) => firstOfRank(positions.length / dimensions, at, size));
  return {
    positions: positions.subarray(first * dimensions, end * dimensions),
    dimensions,
    loads: loads?.subarray(first, end),
  };
}
