// Times the CPU backend's stages from outside, by wrapping the kernels of each WebAssembly instance.

/** Any thread may run the kernels of a stage that `isShared`. */
export const STAGES = [
  { name: 'bounds', kernels: /^boundChunk$/, isShared: false },
  { name: 'loads', kernels: /^(survey|sum|round)Loads$/, isShared: true },
  { name: 'keys and counts', kernels: /^arrange/, isShared: true },
  { name: 'sort near cuts', kernels: /^(list|sort|weigh)Marked$/, isShared: true },
  { name: 'owners', kernels: /^lookUpOwners$/, isShared: true },
  { name: 'buckets', kernels: /Buckets$|^placeListed$|^markIntervals$|^planOwners$/, isShared: false },
];

/** Milliseconds by stage since the last `clear`. */
export const stageTimes = new Map<string, number>();

function timed(name: string, kernel: WebAssembly.ExportValue): unknown {
  const stage = STAGES.find(({ kernels }) => kernels.test(name))?.name;
  if (stage === undefined || typeof kernel !== 'function') return kernel;
  return (...values: unknown[]) => {
    const start = performance.now();
    const result = kernel(...values);
    stageTimes.set(stage, (stageTimes.get(stage) ?? 0) + performance.now() - start);
    return result;
  };
}

/** For a process of its own: it slows every later instance a little. */
export function instrumentKernels(): void {
  WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
    construct(Instance, [module, imports]) {
      const kernels = Object.entries(new Instance(module, imports).exports);
      return { exports: Object.fromEntries(kernels.map(([name, kernel]) => [name, timed(name, kernel)])) };
    },
  });
}
