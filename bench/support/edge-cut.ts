// The share of 6-nearest-neighbour edges that join two parts, from the edges of a sample of the points.
import type { Points } from './inputs.js';

const NEIGHBOURS = 6;
const SAMPLE = 100_000;

/** A k-d tree in an array: the middle of each stretch is its median along the axis of that depth. */
export function buildTree({ positions, dimensions }: Points): Uint32Array {
  const tree = new Uint32Array(positions.length / dimensions).map((_, index) => index);
  const arrange = (first: number, last: number, axis: number): void => {
    if (first >= last) return;
    const middle = (first + last) >>> 1;
    const along = (at: number): number => positions[tree[at] * dimensions + axis];
    for (let low = first, high = last; low < high; ) {
      const pivot = along(middle);
      let [left, right] = [low, high];
      while (left <= right) {
        while (along(left) < pivot) left++;
        while (along(right) > pivot) right--;
        if (left > right) break;
        const item = tree[left];
        tree[left++] = tree[right];
        tree[right--] = item;
      }
      if (right < middle) low = left;
      if (left > middle) high = right;
    }
    arrange(first, middle - 1, (axis + 1) % dimensions);
    arrange(middle + 1, last, (axis + 1) % dimensions);
  };
  arrange(0, tree.length - 1, 0);
  return tree;
}

/** Pairs [item, neighbour, item, neighbour, ...]. Find them once for any number of assignments. */
export function neighbourEdges(points: Points, sample = SAMPLE): Uint32Array {
  const { positions, dimensions } = points;
  const tree = buildTree(points);
  const edges: number[] = [];
  const nearest = new Uint32Array(NEIGHBOURS);
  const distances = new Float64Array(NEIGHBOURS);
  const search = (item: number, first: number, last: number, axis: number): void => {
    if (first > last) return;
    const middle = (first + last) >>> 1;
    const other = tree[middle];
    const offset = (along: number): number =>
      positions[item * dimensions + along] - positions[other * dimensions + along];
    const distance = offset(0) ** 2 + offset(1) ** 2 + (dimensions === 3 ? offset(2) ** 2 : 0);
    if (other !== item && distance < distances[NEIGHBOURS - 1]) {
      let slot = NEIGHBOURS - 1;
      for (; slot > 0 && distances[slot - 1] > distance; slot--) {
        distances[slot] = distances[slot - 1];
        nearest[slot] = nearest[slot - 1];
      }
      distances[slot] = distance;
      nearest[slot] = other;
    }
    const gap = offset(axis);
    const next = (axis + 1) % dimensions;
    search(item, gap < 0 ? first : middle + 1, gap < 0 ? middle - 1 : last, next);
    if (gap * gap < distances[NEIGHBOURS - 1])
      search(item, gap < 0 ? middle + 1 : first, gap < 0 ? last : middle - 1, next);
  };
  for (let item = 0; item < tree.length; item += Math.max(1, Math.ceil(tree.length / sample))) {
    distances.fill(Infinity);
    search(item, 0, tree.length - 1, 0);
    for (const neighbour of nearest.subarray(0, tree.length - 1)) edges.push(item, neighbour);
  }
  return Uint32Array.from(edges);
}

export function edgeCut(edges: Uint32Array, owners: Int32Array): number {
  let cut = 0;
  for (let at = 0; at < edges.length; at += 2) if (owners[edges[at]] !== owners[edges[at + 1]]) cut++;
  return cut / (edges.length / 2);
}
