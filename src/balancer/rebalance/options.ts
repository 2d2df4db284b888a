import type { CheckedItems } from '../../core/backend.js';
import { checkOwners } from '../../core/check-owners.js';
import { CurvecutError, expected } from '../../core/errors.js';
import { refuseMisplaced } from '../../core/fields.js';
import { checkParts } from '../../core/parts.js';
import type { RebalanceOptions } from '../../core/rebalance-types.js';
import type { PlanPart } from '../../core/types.js';
import { compilePlan } from '../../space/compile-plan.js';
import { withPeriodic } from '../../space/periodic.js';
import type { CurvePlan } from '../../space/plan.js';
import { Growth } from './goals.js';
import { DEPARTED } from './layout.js';

export interface CheckedOptions {
  plan: CurvePlan;
  previousOwners: ArrayLike<number> | undefined;
  parts: PlanPart[];
  /** For each previous part, its index among the new ones, or DEPARTED. */
  successors: Int32Array;
  /** For each new part. */
  growth: Uint8Array;
  tolerance: number;
  maxMoved: number;
  order: boolean;
}

/** Shares that were all scaled by one factor differ by no more than this once they are rounded. */
const SAME_SHARE = 1 + 2 ** -30;

/** The function that gives a part's fraction of these parts' shares. */
function fractionAmong(parts: PlanPart[]): (part: PlanPart) => number {
  const largest = parts.reduce((most, { share }) => Math.max(most, share), 0);
  const sum = parts.reduce((total, { share }) => total + share / largest, 0);
  return ({ share }) => share / largest / sum;
}

function matchParts(previous: PlanPart[], parts: PlanPart[]): Pick<CheckedOptions, 'successors' | 'growth'> {
  const indexOfId = new Map(parts.map(({ id }, index) => [id, index]));
  const successors = Int32Array.from(previous.map(({ id }) => indexOfId.get(id) ?? DEPARTED));
  const [had, has] = [fractionAmong(previous), fractionAmong(parts)];
  const hadOfStayers = fractionAmong(previous.filter((_, index) => successors[index] !== DEPARTED));
  const growth = new Uint8Array(parts.length).fill(Growth.Claims);
  successors.forEach((successor, index) => {
    if (successor === DEPARTED) return;
    const [was, is] = [previous[index], parts[successor]];
    // A part that grows only because others leave gets their load, and no more.
    const isRaised = is.share > was.share || has(is) > hadOfStayers(was) * SAME_SHARE;
    growth[successor] = has(is) > had(was) * SAME_SHARE ? (isRaised ? Growth.Claims : Growth.Inherits) : Growth.None;
  });
  return { successors, growth };
}

export function checkRebalanceOptions(items: CheckedItems, options: RebalanceOptions): CheckedOptions {
  if (typeof options !== 'object' || options === null) {
    throw expected('INVALID_OPTION', 'options', 'an object such as { previous: result }', options);
  }
  const { previous, tolerance = 1.05, maxMoved = 1, order = false } = options;
  if (previous?.plan === undefined)
    throw expected('INVALID_OPTION', 'previous', 'a result or { plan, owners }', previous);
  const plan = compilePlan(previous.plan, 'previous.plan');
  if (plan.tree) throw expected('INVALID_PLAN', 'previous.plan', 'a plan of the curve', previous.plan);
  const [planned, given] = [plan.frame, items.positions && items].map((source) =>
    source ? `${source.dimensions}D positions` : 'keys',
  );
  if (planned !== given) {
    throw new CurvecutError('INVALID_ITEMS', `previous.plan was made from ${planned}, but the items are ${given}`);
  }
  // The periodic box may change between steps, as under a barostat, while the grid stays.
  if (plan.frame && items.positions && items.periodic) plan.frame = withPeriodic(plan.frame, items.periodic);
  if (previous.owners !== undefined)
    checkOwners('previous.owners', previous.owners, items.count, plan.parts.length, true);
  if (typeof tolerance !== 'number' || !(tolerance >= 1)) {
    throw expected('INVALID_OPTION', 'tolerance', 'a number from 1 up, such as 1.05 for 5%', tolerance);
  }
  if (typeof maxMoved !== 'number' || !(maxMoved >= 0 && maxMoved <= 1)) {
    throw expected('INVALID_OPTION', 'maxMoved', 'a share of the load from 0 to 1', maxMoved);
  }
  if (typeof order !== 'boolean') throw expected('INVALID_OPTION', 'order', 'true or false', order);
  refuseMisplaced(options);
  const parts = options.parts === undefined ? plan.parts : checkParts(options.parts);
  return { plan, previousOwners: previous.owners, parts, ...matchParts(plan.parts, parts), tolerance, maxMoved, order };
}
