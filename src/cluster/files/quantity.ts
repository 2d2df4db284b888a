// Kubernetes quantities, such as 32Gi, 7500m and 1e3, read exactly.
import { MILLICORES_PER_CORE } from '../node.js';
import type { Fields } from './fields.js';

export const BYTES_PER_MB = 2n ** 20n;

const QUANTITY = /^\+?(?=\.?\d)(\d{0,40})(?:\.(\d{0,40}))?(?:([KMGTPE])i|[eE]([+-]?\d{1,2})|([pnumkMGTPE]))?$/;
const POWERS_OF_TEN: Record<string, number> = { p: -12, n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** How many whole `unit / divisor`s a quantity holds, and whether nothing is left over. Undefined if the text is no quantity. */
export function parseQuantity(text: string, unit = 1n, divisor = 1n): { whole: number; exact: boolean } | undefined {
  const match = QUANTITY.exec(text);
  if (!match) return undefined;
  const [, digits, decimals = '', binary, exponent = '0', decimal] = match;
  const twos = binary ? 10 * ('KMGTPE'.indexOf(binary) + 1) : 0;
  const tens = (decimal ? POWERS_OF_TEN[decimal] : Number(exponent)) - decimals.length;
  const numerator = divisor * (BigInt(digits + decimals) << BigInt(twos)) * 10n ** BigInt(Math.max(tens, 0));
  const denominator = unit * 10n ** BigInt(Math.max(-tens, 0));
  return { whole: Number(numerator / denominator), exact: numerator % denominator === 0n };
}

/** In millicores for `cpu`, and otherwise in whole units. It stops at the largest amount that a resource holds. */
export function quantityAt(list: Fields, name: string, rounding: 'down' | 'up'): number {
  const value = list.get(name);
  const divisor = BigInt(name === 'cpu' ? MILLICORES_PER_CORE : 1);
  const quantity = ['string', 'number'].includes(typeof value) ? parseQuantity(`${value}`, 1n, divisor) : undefined;
  if (!quantity) return list.refuse(name, 'a quantity, like 32Gi or 7500m');
  return Math.min(quantity.whole + Number(rounding === 'up' && !quantity.exact), Number.MAX_SAFE_INTEGER);
}
