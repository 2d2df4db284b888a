import { seededRandom } from './arbitraries.js';

function shuffle(list, random) {
  for (let at = list.length - 1; at > 0; at--) {
    const other = Math.floor(random() * (at + 1));
    [list[at], list[other]] = [list[other], list[at]];
  }
  return list;
}

/** A shuffled lattice with some more points among its own, the box around it, and a count of the edges that owners cut. */
export function latticeWith(strays, { side = 40, dimensions = 3, spacing = 1, corner = 0 } = {}) {
  const strides = [1, side, side * side].slice(0, dimensions);
  const size = side ** dimensions;
  const nodes = shuffle([...Array(size + strays.length).keys()], seededRandom(7));
  const indexOn = (node, stride) => Math.floor(node / stride) % side;
  const pointOf = (node) => strays[node - size] ?? strides.map((stride) => corner + spacing * indexOn(node, stride));
  const bounds = { min: pointOf(0), max: pointOf(size - 1) };
  const edgeCut = (owners) => {
    const byNode = new Int32Array(nodes.length);
    for (const [item, node] of nodes.entries()) byNode[node] = owners[item];
    let cut = 0;
    for (let node = 0; node < size; node++) {
      for (const stride of strides) if (indexOn(node, stride) > 0 && byNode[node] !== byNode[node - stride]) cut++;
    }
    return cut;
  };
  const items = {
    positions: Float64Array.from(nodes.flatMap((node) => pointOf(node).slice(0, dimensions))),
    dimensions,
  };
  return { items, bounds, edgeCut };
}

/** Clouds of any size and place, often with a dense clump, repeats, or far points at several scales. */
export function randomStrays(seed) {
  const random = seededRandom(seed);
  const pick = (...choices) => choices[Math.floor(random() * choices.length)];
  const [dimensions, count] = [pick(2, 3), pick(4, 7, 12, 40, 255, 300, 700, 2100)];
  const scale = pick(1, 1, 1e-3, 2 ** -20, 1e-310, 1e290);
  const corner = scale * pick(0, 0, -0.5, -1, 5e6, -1e14);
  const [farShare, clumpShare, grain] = [pick(0, 0.01, 0.1, 0.2, 0.4), pick(0, 0, 0.6, 0.9), pick(2 ** 40, 2 ** 40, 4)];
  const distances = [pick(1e3, 1e6, 1e9, 1e13), pick(1e9, 1e13, 9.97e36, 1e308)];
  const positions = [];
  for (let item = 0; item < count; item++) {
    const width = scale * (random() < clumpShare ? 1e-5 : 1);
    const point = Array.from({ length: dimensions }, () => corner + (width * Math.floor(random() * grain)) / grain);
    if (item === 2 || random() < farShare) {
      const far = pick(-1, 1) * Math.min(pick(...distances) * pick(1, scale), 1e308) * pick(1, random());
      point[Math.floor(random() * dimensions)] = far;
      if (random() < 0.3) point.fill(far);
    }
    positions.push(...point);
  }
  const floats = Float32Array.from(positions);
  return {
    positions: random() < 0.3 && floats.every(Number.isFinite) ? floats : Float64Array.from(positions),
    dimensions,
  };
}
