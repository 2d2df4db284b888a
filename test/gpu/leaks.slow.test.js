import { Meter } from '../../bench/gpu/meter.ts';
import { device, testGpu } from '../support/gpu.js';
import { expectNoLeak } from './calls.js';

testGpu('a thousand calls of varied sizes hold no more than the largest needs, and destroy frees it all', () =>
  expectNoLeak(new Meter(device), 1000),
);
