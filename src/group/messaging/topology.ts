/** One member's place in a tree. */
export interface Neighbours {
  /** Undefined at the root. */
  parent: number | undefined;
  children: number[];
}

/** Node i has the children fanOut * i + 1 to fanOut * i + fanOut, as in REEF. */
function childrenOf(node: number, size: number, fanOut: number): number[] {
  const first = fanOut * node + 1;
  return Array.from({ length: Math.max(0, Math.min(fanOut, size - first)) }, (_, index) => first + index);
}

function place(rank: number, ranksByNode: number[], fanOut: number): Neighbours {
  const node = ranksByNode.indexOf(rank);
  return {
    parent: node === 0 ? undefined : ranksByNode[Math.floor((node - 1) / fanOut)],
    children: childrenOf(node, ranksByNode.length, fanOut).map((child) => ranksByNode[child]),
  };
}

/** The root is node 0, and the other ranks follow in order. A fan-out of `size` gives the flat topology. */
export function rootedTree(rank: number, size: number, fanOut: number, root: number): Neighbours {
  const others = Array.from({ length: size }, (_, other) => other).filter((other) => other !== root);
  return place(rank, [root, ...others], fanOut);
}

/** The same shape with the ranks laid out depth first, so that values combine in rank order. */
export function rankOrderTree(rank: number, size: number, fanOut: number): Neighbours {
  const ranksByNode: number[] = new Array(size);
  const stack = [0];
  for (let next = 0; next < size; next++) {
    const node = stack.pop() as number;
    ranksByNode[node] = next;
    for (const child of childrenOf(node, size, fanOut).reverse()) stack.push(child);
  }
  return place(rank, ranksByNode, fanOut);
}
