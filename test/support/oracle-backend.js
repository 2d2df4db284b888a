import { hostPasses } from '../../src/backend/host-passes.ts';
import { greatest, oracleCurve, oracleLoads, sum } from './oracle.js';

const intervals = (flat) => Array.from({ length: flat.length / 2 }, (_, pair) => [flat[2 * pair], flat[2 * pair + 1]]);

/** A CurveView that answers with the very least that the contract allows. */
export function oracleView(items, { frame, outlineBudget = Number.POSITIVE_INFINITY } = {}) {
  const { order, keys, loads, prefixes } = oracleCurve(items, frame);
  const count = order.length;
  const before = (key) => keys.filter((other) => other < key).length;
  return {
    count,
    total: sum(loads),
    lightest: loads.reduce((a, b) => (b < a ? b : a), loads[0] ?? 0n),
    heaviest: greatest(loads),
    lastLoad: loads.at(-1) ?? 0n,
    outlineBudget,
    outline(request) {
      const [byLoad, byCurveIndex] = [intervals(request.loads), intervals(request.curveIndices)];
      const meets = (item) =>
        loads[item] > 0n &&
        byLoad.some(([from, to]) => Number(prefixes[item]) <= to && Number(prefixes[item + 1]) >= from);
      const asked = (at) => at === 0 || at === count || byCurveIndex.some(([from, to]) => from <= at && at <= to);
      const known = [...prefixes.keys()].filter((at) => asked(at) || meets(at) || meets(at - 1));
      return { curveIndices: Float64Array.from(known), prefixes: BigUint64Array.from(known, (at) => prefixes[at]) };
    },
    keysAt: (curveIndices) => ({
      keys: BigUint64Array.from(curveIndices, (at) => keys[at]),
      runStarts: curveIndices.map((at) => keys.indexOf(keys[at])),
      runEnds: curveIndices.map((at) => keys.lastIndexOf(keys[at]) + 1),
    }),
    findKeys: (asked) => ({
      runStarts: Float64Array.from(asked, before),
      runEnds: Float64Array.from(asked, (key) => before(key + 1n)),
      prefixes: asked.map((key) => prefixes[before(key)]),
    }),
    assign(starts, rangeOwners) {
      const owners = new Int32Array(count);
      order.forEach((item, at) => {
        owners[item] = rangeOwners[starts.findLastIndex((start) => start <= at)];
      });
      return owners;
    },
    order: () => Uint32Array.from(order),
  };
}

export function oracleSurvey(items) {
  const { loads, scale } = oracleLoads(items);
  const corner = (pick) =>
    Array.from({ length: items.dimensions }, (_, axis) =>
      items.positions.filter((_, index) => index % items.dimensions === axis).reduce((a, b) => pick(a, b)),
    );
  return {
    count: loads.length,
    extent: items.positions?.length ? { min: corner(Math.min), max: corner(Math.max) } : null,
    largestLoad: Array.from(items.loads ?? loads, Number).reduce((a, b) => Math.max(a, b), 0),
    wholeTotal: scale === null ? sum(loads) : null,
  };
}

/** A Backend over `oracleView`, to hold strategies to the contract and nothing more. */
export function oracleBackend(options = {}) {
  return {
    name: 'cpu',
    passes: hostPasses,
    load: (items) => ({
      survey: oracleSurvey(items),
      arrange: (frame) => oracleView(items, { ...options, frame }),
      release() {},
    }),
  };
}
