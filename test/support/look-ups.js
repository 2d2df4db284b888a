import { expect } from 'vitest';

/**
 * Fetches a request, and tries every curve index and the offsets at both ends of every item. A look-up may stay silent,
 * but not about what was requested, and it may never be wrong.
 */
export async function expectLookUps(view, prefixes, request) {
  await view.fetchPrefixes(request);
  const holds = (flat, value) => flat.some((from, at) => at % 2 === 0 && from <= value && value <= flat[at + 1]);
  const wrong = [];
  prefixes.forEach((start, curveIndex) => {
    const prefix = view.prefixAt(curveIndex);
    const isDue = curveIndex === 0 || curveIndex === prefixes.length - 1 || holds(request.curveIndices, curveIndex);
    if (prefix === undefined ? isDue : prefix !== start) wrong.push({ curveIndex });
    const end = prefixes[curveIndex + 1];
    for (const offset of end > start ? [start, end - 1n] : []) {
      const item = view.itemCovering(offset);
      const isRight = item?.curveIndex === curveIndex && item.start === start && item.end === end;
      if (item ? !isRight : holds(request.loads, Number(offset))) wrong.push({ offset });
    }
  });
  expect(wrong.slice(0, 3)).toEqual([]);
}
