import { afterAll, test } from 'vitest';
import { createBalancer } from '../../src/entries/index.node.ts';
import { describeGpu, device, hasGpu } from '../support/gpu.js';
import { combinationChecks } from './combinations.js';

const cpu = await createBalancer({ backend: 'cpu', threads: 1 });
const balancer = hasGpu ? await createBalancer({ device }) : undefined;
afterAll(() => balancer?.destroy());

describeGpu('strategies and options combine', () => {
  // The larger count is the least that is put into buckets.
  const checks = [...combinationChecks(1500), ...combinationChecks(65_537).filter((_, turn) => turn % 11 === 2)];
  test.each(checks)('%s', (_, check) => check({ cpu, balancer, device }));
});
