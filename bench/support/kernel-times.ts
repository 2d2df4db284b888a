// Times the CPU backend's stages from outside, by wrapping the kernels of each WebAssembly instance.

import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { Worker } from 'node:worker_threads';

/** Any thread may run the kernels of a stage that `isShared`, and may copy arrays that are in shared memory. */
export const STAGES = [
  { name: 'copies', kernels: /^copy$/, isShared: false },
  { name: 'bounds and cells', kernels: /^bound(Chunk|AndQuantise)$/, isShared: true },
  { name: 'loads', kernels: /^(survey|sum|round)Loads$/, isShared: true },
  { name: 'keys and counts', kernels: /^arrange/, isShared: true },
  { name: 'sort near cuts', kernels: /^(list|sort|weigh)Marked$/, isShared: true },
  { name: 'owners', kernels: /^lookUpOwners$/, isShared: true },
  { name: 'buckets', kernels: /Buckets$|^placeListed$|^markIntervals$|^planOwners$/, isShared: false },
];

/** The values in the copy of a whole chunk, at least. The other copies of a call on few parts are shorter. */
const CHUNK_VALUES = 4096;

/** Milliseconds by stage since the last `clear`. */
export const stageTimes = new Map<string, number>();

function timed(name: string, kernel: WebAssembly.ExportValue): unknown {
  const stage = STAGES.find(({ kernels }) => kernels.test(name))?.name;
  if (stage === undefined || typeof kernel !== 'function') return kernel;
  return function (this: unknown, ...values: unknown[]) {
    const start = performance.now();
    const result = kernel.apply(this, values);
    stageTimes.set(stage, (stageTimes.get(stage) ?? 0) + performance.now() - start);
    return result;
  };
}

/**
 * For a process of its own. A balancer then plans for its default of four threads on any machine. Its helpers get no
 * messages, so the calling thread runs every task that it offers them.
 */
export function instrumentKernels(): void {
  os.availableParallelism = () => 4;
  syncBuiltinESMExports();
  Worker.prototype.postMessage = () => {};
  const typedArray = Object.getPrototypeOf(Int32Array.prototype);
  const [set, timedSet] = [typedArray.set, timed('copy', typedArray.set)];
  typedArray.set = function (values: ArrayLike<number>, offset?: number) {
    (values.length < CHUNK_VALUES ? set : timedSet).call(this, values, offset);
  };
  WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
    construct(Instance, [module, imports]) {
      const kernels = Object.entries(new Instance(module, imports).exports);
      return { exports: Object.fromEntries(kernels.map(([name, kernel]) => [name, timed(name, kernel)])) };
    },
  });
}
