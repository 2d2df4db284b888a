// How far each sampled item is from its neighbours. A plane that passes nearer than that is likely to cut an edge.

/** Neighbours are sought within clusters of at most this many. Larger ones cost more, and change the cuts little. */
const CLUSTER_SIZE = 12;

/** Within one cluster: each item's distance to its second nearest. */
function measureCluster(cells: Int32Array, members: Uint32Array, from: number, to: number, spacings: Float32Array) {
  for (let at = from; at < to; at++) {
    const x = cells[3 * members[at]];
    const y = cells[3 * members[at] + 1];
    const z = cells[3 * members[at] + 2];
    let nearest = Infinity;
    let second = Infinity;
    for (let other = from; other < to; other++) {
      if (other === at) continue;
      const dx = cells[3 * members[other]] - x;
      const dy = cells[3 * members[other] + 1] - y;
      const dz = cells[3 * members[other] + 2] - z;
      const square = dx * dx + dy * dy + dz * dz;
      if (square >= second) continue;
      second = square > nearest ? square : nearest;
      if (square < nearest) nearest = square;
    }
    spacings[members[at]] = second < Infinity ? Math.sqrt(second) : 0;
  }
}

/** Halves the members at the middle of their widest extent, and returns where the upper half starts. */
function halve(cells: Int32Array, members: Uint32Array, from: number, to: number): number {
  let [axis, middle, widest] = [0, 0, 0];
  // A few members show the extent well enough, and those few alone are sure to fall on both sides.
  for (let step = Math.ceil((to - from) / 8); widest === 0; step = 1) {
    for (let along = 0; along < 3; along++) {
      let least = cells[3 * members[from] + along];
      let greatest = least;
      for (let at = from + step; at < to; at += step) {
        least = Math.min(least, cells[3 * members[at] + along]);
        greatest = Math.max(greatest, cells[3 * members[at] + along]);
      }
      if (greatest - least <= widest) continue;
      axis = along;
      widest = greatest - least;
      middle = least + (widest >> 1);
    }
    if (step === 1 && widest === 0) return from;
  }
  let upper = from;
  for (let at = from; at < to; at++) {
    const member = members[at];
    members[at] = members[upper];
    members[upper] = member;
    upper += Number(cells[3 * member + axis] <= middle);
  }
  return upper;
}

/** @param cells three numbers an item */
export function measureSpacings(cells: Int32Array): Float32Array {
  const spacings = new Float32Array(cells.length / 3);
  const members = new Uint32Array(spacings.length);
  for (let member = 0; member < members.length; member++) members[member] = member;
  for (const pending = [0, members.length]; pending.length > 0; ) {
    const to = pending.pop() as number;
    const from = pending.pop() as number;
    if (to - from <= CLUSTER_SIZE) {
      measureCluster(cells, members, from, to, spacings);
      continue;
    }
    // Items that all lie on one spot cannot be halved, and keep a spacing of 0.
    const upper = halve(cells, members, from, to);
    if (upper > from) pending.push(from, upper, upper, to);
  }
  return spacings;
}
