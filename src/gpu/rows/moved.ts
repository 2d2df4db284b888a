// A ghost exchange writes behind the items that it was set up with, where `migrate` may since have put others. An array's
// length would show that, but a buffer has none. So an exchange watches its positions, and `migrate` tells it.
import { WeakBuffers } from '../weak-buffers.js';
import type { RowSpan } from './columns.js';

interface Watch {
  haveMoved: boolean;
  /** What the exchanges keep on the device. */
  routes: WeakBuffers;
}

/** By buffer, and by the column's start in it. */
const watches = new WeakMap<GPUBuffer, Map<number, Watch>>();

/** @param routes destroyed once the rows have moved */
export function watchRows({ buffer, start }: RowSpan, routes: GPUBuffer | undefined): Watch {
  const byStart = watches.get(buffer) ?? new Map<number, Watch>();
  const watch = byStart.get(start) ?? { haveMoved: false, routes: new WeakBuffers() };
  if (routes) watch.routes.add(routes);
  watches.set(buffer, byStart.set(start, watch));
  return watch;
}

export function noteMoved(columns: RowSpan[]): void {
  for (const { buffer, start, rowBytes } of columns) {
    watches.get(buffer)?.forEach((watch, watchedStart, byStart) => {
      if (watchedStart < start || watchedStart >= start + rowBytes) return;
      watch.haveMoved = true;
      watch.routes.destroy();
      byStart.delete(watchedStart);
    });
  }
}
