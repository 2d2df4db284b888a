import type { BalanceOptions, Balancer, PositionedItems, RebalanceOptions, Result } from 'curvecut';

export type Request = BalanceOptions | RebalanceOptions;
export type Solution = Pick<Result, 'owners' | 'partLoads' | 'metrics' | 'plan' | 'strategy'>;

/** One of the places where items that the page can read are balanced. */
export interface Solver {
  solve(items: PositionedItems, request: Request): Promise<Solution>;
  close(): void;
}

/** Leaves out the lists of moves, which would be copied between threads for nothing. */
export function toSolution({ owners, partLoads, metrics, plan, strategy }: Result): Solution {
  return { owners, partLoads, metrics, plan, strategy };
}

export function balancerSolver(balancer: Balancer): Solver {
  return {
    solve: async (items, request) =>
      toSolution(await ('previous' in request ? balancer.rebalance(items, request) : balancer.balance(items, request))),
    close: () => balancer.destroy(),
  };
}
