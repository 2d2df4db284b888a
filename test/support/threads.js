import { nodePlatform } from '../../src/node/platform.ts';
import { createBalancerOn } from '../../src/runtime/balancer.ts';

/** A balancer with that many threads whatever the machine has. */
export const balancerWith = (threads, startThread = nodePlatform.startThread) =>
  createBalancerOn({ ...nodePlatform, usableCores: () => threads, startThread }, { backend: 'cpu', threads });

/** Three threads. `sourceOf` may put other code in a helper's hands. */
export const threaded = (sourceOf = (source) => source) =>
  balancerWith(3, (source, onFailure) => nodePlatform.startThread(sourceOf(source), onFailure));

/** For `threaded`: a helper never finishes a task of which `condition` holds. */
export const stallingIf = (condition) => (source) =>
  source.replace('exports.finishTask(slot);', `if (!(${condition})) $&`);

/** A copy in a SharedArrayBuffer, one value from its start. */
export function sharedCopy(values) {
  const size = values.BYTES_PER_ELEMENT;
  const buffer = new SharedArrayBuffer(values.byteLength + 2 * size);
  new Uint8Array(buffer).fill(255);
  const copy = new values.constructor(buffer, size, values.length);
  copy.set(values);
  return copy;
}

export const inSharedMemory = (items) =>
  Object.fromEntries(
    Object.entries(items).map(([name, value]) => [name, ArrayBuffer.isView(value) ? sharedCopy(value) : value]),
  );
