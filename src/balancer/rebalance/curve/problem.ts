import type { CurveView } from '../../../core/backend.js';
import type { Dimensions, PlanPart } from '../../../core/types.js';
import type { Goals } from '../goals.js';

/** What stays the same from one step to the next. */
export interface Problem {
  view: CurveView;
  /** Whether the view is a `TiedView`. */
  keepsTies: boolean;
  parts: readonly PlanPart[];
  goals: Goals;
  /** Undefined for keyed items, whose places in space are not known. */
  dimensions: Dimensions | undefined;
  /** Whether the layout was just traced in a new frame, which has already weighed its ranges against moves. */
  isTraced: boolean;
}
