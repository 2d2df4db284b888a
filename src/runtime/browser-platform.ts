import type { Platform } from './balancer.js';

export const browserPlatform: Platform = {
  findGpu: async () => globalThis.navigator?.gpu,
  // Memory can be shared with a worker only on a cross-origin isolated page.
  usableCores: () => (globalThis.crossOriginIsolated ? navigator.hardwareConcurrency : 1),
  startThread(source, onFailure) {
    const script = new Blob([`const serve = (${source})(); onmessage = ({ data }) => serve(data)`], {
      type: 'text/javascript',
    });
    const url = URL.createObjectURL(script);
    const worker = new Worker(url);
    URL.revokeObjectURL(url);
    worker.onerror = (event) => onFailure(event.message ?? 'the page does not allow its script');
    return worker;
  },
};
