// A plan's tree of boxes, read straight from the format's definition, and inputs for the strategy that makes one.
import fc from 'fast-check';
import { itemRecipes, placeShapes } from './arbitraries.js';
import { oracleCells, oracleCurve } from './oracle.js';

/** The plan's list of nodes as nested objects, each with the parts under it. */
export function nestTree({ tree }) {
  const nodes = tree.values();
  const read = () => {
    const node = nodes.next().value;
    if (node.axis === undefined) return { ...node, parts: [node.owner] };
    const [lower, upper] = [read(), read()];
    return { ...node, lower, upper, parts: [...lower.parts, ...upper.parts] };
  };
  return read();
}

export function ownerInTree(node, cell, ordinal) {
  if (!node.lower) return node.owner;
  const inOrder = (at, count) => [at[node.axis], ...at.filter((_, axis) => axis !== node.axis), count];
  const [item, plane] = [inOrder(cell, ordinal), inOrder(node.cell, node.ordinal)];
  const differs = item.findIndex((value, turn) => value !== plane[turn]);
  return ownerInTree(differs < 0 || item[differs] > plane[differs] ? node.upper : node.lower, cell, ordinal);
}

export function ownersByTree(plan, items) {
  const root = nestTree(plan);
  const seen = new Map();
  return Int32Array.from(oracleCells(items, plan.frame), (cell) => {
    const ordinal = seen.get(cell.join()) ?? 0;
    seen.set(cell.join(), ordinal + 1);
    return ownerInTree(root, cell, ordinal);
  });
}

/** The items box by box, and along the curve within each. */
export function orderByTree(plan, items) {
  const [owners, { order }] = [ownersByTree(plan, items), oracleCurve(items, plan.frame)];
  return Uint32Array.from(nestTree(plan).parts.flatMap((part) => [...order].filter((item) => owners[item] === part)));
}

export const subtreesOf = (node) => [node, ...(node.lower ? [node.lower, node.upper].flatMap(subtreesOf) : [])];

/** The groups whose parts are not just the leaves of one subtree. */
export function brokenGroups(plan) {
  const subtrees = new Set(subtreesOf(nestTree(plan)).map(({ parts }) => parts.toSorted().join()));
  const membersOf = (group) => plan.parts.flatMap((part, index) => (part.group === group ? [index] : []));
  const groups = new Set(plan.parts.flatMap(({ group }) => group ?? []));
  return [...groups].filter((group) => !subtrees.has(membersOf(group).toSorted().join()));
}

export const positionShapes = Object.keys(placeShapes).filter((name) => !name.includes('key'));

export const positionRecipes = (minCount, maxCount) =>
  fc
    .tuple(itemRecipes(minCount, maxCount), fc.constantFrom(...positionShapes))
    .map(([recipe, places]) => ({ ...recipe, places }));

const share = fc.oneof(
  { weight: 8, arbitrary: fc.integer({ min: 1, max: 4 }) },
  { weight: 1, arbitrary: fc.constantFrom(5e-324, 0.001, 1e308) },
);
const part = fc.record({ share, group: fc.constantFrom('a', 'b', 'c', undefined) });

/** A number of parts, or parts with shares and groups. */
export const boxParts = (most) =>
  fc.oneof(
    fc.integer({ min: 1, max: most }),
    fc
      .array(part, { minLength: 1, maxLength: most, size: 'max' })
      .map((parts) => parts.map((each, index) => ({ id: `${index}`, ...each }))),
  );
