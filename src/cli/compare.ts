import { formatNumber } from '../core/format-number.js';
import type { Balancer, Items, Parts, Strategy } from '../entries/index.js';
import { formatTime, type Section } from './report.js';

export const STRATEGIES: (Strategy | 'boxes')[] = ['optimal', 'shamrock', 'sweep', 'round-robin', 'boxes'];

/** The strategies side by side. Shamrock's three take equal shares only. */
export async function compareStrategies(balancer: Balancer, items: Items, parts: Parts): Promise<Section> {
  const isEqual = typeof parts === 'number' || parts.every(({ share = 1 }) => share === (parts[0].share ?? 1));
  const comparison = [];
  const table = [['strategy', 'imbalance', 'min load', 'max load', 'stddev', 'empty parts', 'time']];
  for (const strategy of STRATEGIES) {
    if (strategy !== 'optimal' && strategy !== 'boxes' && !isEqual) {
      table.push([strategy, 'takes equal shares only']);
      continue;
    }
    const started = performance.now();
    const { metrics, strategy: applied } = await balancer.balance(items, { parts, strategy });
    const milliseconds = performance.now() - started;
    comparison.push({ strategy, applied, metrics, milliseconds });
    const figures = [metrics.min, metrics.max, metrics.stddev, metrics.emptyParts].map(formatNumber);
    const name = applied === strategy ? strategy : `${strategy} (${applied})`;
    table.push([name, metrics.imbalance.toFixed(3), ...figures, formatTime(milliseconds)]);
  }
  return { json: { comparison }, lines: [], table };
}
