import { expect } from 'vitest';

const holds = (flat, value) => flat.some((from, at) => at % 2 === 0 && from <= value && value <= flat[at + 1]);

/**
 * Fetches a request, and tries every curve index and the offsets at both ends of every item. A look-up may stay silent,
 * but not about what was requested, and it may never be wrong.
 */
export async function expectLookUps(view, prefixes, request) {
  await view.fetchPrefixes(request);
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

/** The same for the ties of a view, beside those of an `oracleView`. */
export async function expectTies(view, oracle, request) {
  await view.ties.fetch(request);
  const { prefixes, allTies } = oracle;
  const wrong = [];
  const isWrong = (found, tie, isDue) =>
    found ? Object.keys(tie).some((field) => found[field] !== tie[field]) : isDue;
  for (const [curveIndex, tie] of allTies().entries()) {
    if (isWrong(view.ties.at(curveIndex), tie, holds(request.curveIndices, curveIndex))) wrong.push({ curveIndex });
    const [start, end] = [prefixes[curveIndex], prefixes[curveIndex + 1]];
    for (const offset of end > start ? [start, end - 1n] : []) {
      if (isWrong(view.ties.covering(offset), tie, holds(request.loads, Number(offset)))) wrong.push({ offset });
    }
  }
  expect(wrong.slice(0, 3)).toEqual([]);
}
