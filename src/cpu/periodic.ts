import type { Frame } from '../core/types.js';
import { periodicAxes } from '../space/periodic.js';
import type { Workspace } from './workspace.js';

/** Sets up `wrapImages` of wasm/periodic.ts for a frame. */
export function usePeriods({ f64, kernels }: Workspace, frame: Frame): void {
  const axes = periodicAxes(frame).flatMap((period) =>
    period ? [period.min, period.max, period.tick, period.ticks, period.low, period.phase] : [0, 0, 0, 0, 0, 0],
  );
  f64.set([frame.periodic ? 8 * frame.dimensions : 0, ...axes], kernels.PERIODS.value / 8);
}
