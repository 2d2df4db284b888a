// The values that a dictionary offers, which may be of any type.

/** The same for two values of one type only if they are equal. It tells 0 from -0, and a list of "a,b" from "a", "b". */
export function categoryKey(value: unknown): string {
  if (typeof value === 'string') return value;
  const exact = (one: unknown) => (Object.is(one, -0) ? '-0' : String(one));
  return JSON.stringify(value, (_, one) => (['number', 'bigint'].includes(typeof one) ? exact(one) : (one ?? null)));
}

/**
 * Each value once, as they first appear.
 * @param isOrdered then each list's own order must hold in the result, which is undefined if it cannot
 */
export function mergeCategories(lists: unknown[][], isOrdered = false): unknown[] | undefined {
  const longestFirst = lists.toSorted((a, b) => b.length - a.length);
  for (const attempt of [lists, longestFirst]) {
    const merged = new Map(attempt.flat().map((value) => [categoryKey(value), value]));
    const ranks = new Map(isOrdered ? Array.from(merged.keys(), (key, rank) => [key, rank]) : []);
    const rankOf = (value: unknown) => ranks.get(categoryKey(value)) as number;
    const ascends = (list: unknown[]) => list.every((value, at) => at === 0 || rankOf(list[at - 1]) <= rankOf(value));
    if (!isOrdered || lists.every(ascends)) return [...merged.values()];
  }
  return undefined;
}
