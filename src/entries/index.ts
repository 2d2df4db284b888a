import { type Balancer, type BalancerOptions, createBalancerOn } from '../balancer/balancer.js';
import { browserPlatform } from '../balancer/browser-platform.js';

export { balance } from '../balancer/balance.js';
export type { Abortable, Balancer, BalancerInfo, BalancerOptions } from '../balancer/balancer.js';
export { evaluate } from '../balancer/evaluate.js';
export { findGhosts } from '../balancer/ghosts/find-ghosts.js';
export { locate } from '../balancer/locate.js';
export { rebalance } from '../balancer/rebalance/rebalance.js';
export { CurvecutError, type ErrorCode } from '../core/errors.js';
export type * from '../core/ghost-types.js';
export type * from '../core/rebalance-types.js';
export type * from '../core/types.js';
export { hilbertKeys } from '../cpu/hilbert.js';
export type { AdapterDescription } from '../gpu/device.js';
export type {
  ResidentItems,
  ResidentMoves,
  ResidentRebalanceOptions,
  ResidentRebalanceResult,
  ResidentResult,
} from '../gpu/resident/types.js';
export { createLocator, type Locator, locateBox } from '../space/locator.js';

/** A balancer that keeps its device, threads and buffers between calls. */
export function createBalancer(options?: BalancerOptions): Promise<Balancer> {
  return createBalancerOn(browserPlatform, options);
}
