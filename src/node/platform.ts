import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Platform } from '../runtime/balancer.js';
import { loadDawn } from './dawn.js';

export const nodePlatform: Platform = {
  findGpu: loadDawn,
  usableCores: () => availableParallelism(),
  startThread(source, onFailure) {
    // The host's flags, such as --input-type or a loader, are not meant for this script.
    const worker = new Worker(`require('node:worker_threads').parentPort.on('message', (${source})())`, {
      eval: true,
      execArgv: [],
    });
    worker.on('error', onFailure).on('exit', (code) => onFailure(`it exited with code ${code}`));
    worker.unref();
    return worker;
  },
};
