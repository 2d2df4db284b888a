// Slow, obvious BigInt versions of each stage. They share no code with the product.

export const AXIS_BITS = { 2: 31, 3: 21 };

/** value * 2^1074, which is whole for every finite double. */
export function exactly(value) {
  let doublings = 0n;
  let scaled = value;
  for (; !Number.isInteger(scaled); doublings++) scaled *= 2;
  return BigInt(scaled) << (1074n - doublings);
}

function frameOfBox(min, max) {
  const [low, high] = [min.map(exactly), max.map(exactly)];
  let shift = 0n;
  while (low.some((_, axis) => (high[axis] >> shift) - (low[axis] >> shift) >= 2 ** AXIS_BITS[min.length])) shift++;
  return { dimensions: min.length, exponent: Number(shift) - 1074, min: min.map((value) => value + 0) };
}

/** The corners of the box around some points, without the `trim` least and greatest coordinates on each axis. */
function cornersOf(points, trim = 0) {
  const sorted = points[0].map((_, axis) => Float64Array.from(points, (point) => point[axis]).sort());
  return [sorted.map((along) => along[trim]), sorted.map((along) => along.at(-1 - trim))];
}

const pointsOf = ({ positions, dimensions }) =>
  Array.from({ length: positions.length / dimensions }, (_, item) =>
    Array.from({ length: dimensions }, (_, axis) => positions[item * dimensions + axis]),
  );

/** The points that a survey samples. */
export function oracleSample(items) {
  const points = pointsOf(items);
  const size = Math.min(points.length, 256);
  return Array.from({ length: size }, (_, slot) => {
    const [first, end] = [slot, slot + 1].map((at) => Math.floor((at * points.length) / size));
    const once = BigInt.asUintN(32, BigInt(slot) * 0x2c1b3c6dn);
    const twice = BigInt.asUintN(32, (once ^ (once >> 12n)) * 0x297a2d39n);
    return points[first + (Number(twice >> 4n) % (end - first))];
  });
}

/** A test of whether a point is in the bulk, or undefined with no strays. */
function bulkTest(sample, count, whole) {
  const distinct = [...new Map(sample.map((point) => [point.join(), point])).values()];
  const exact = distinct.map((point) => point.map(exactly));
  const mergedAt = (exponent) => {
    const cells = exact.map((point) =>
      point
        .map((value) => value >> BigInt(exponent + 1074))
        .map((cell) => cell.toString(32))
        .join(),
    );
    return cells.filter((cell) => cells.indexOf(cell) !== cells.lastIndexOf(cell)).length;
  };
  let wider = 0;
  while (2 ** ((wider + 1) * whole.dimensions + 13) <= count) wider++;
  const mergedIn = ({ exponent }) => mergedAt(exponent) || (mergedAt(exponent + wider) >= 24 ? 2 : 0);
  const quarter = Math.floor((distinct.length + 1) / 4);
  let best = { cost: mergedIn(whole) };
  for (const trim of best.cost > 0 ? new Set([0, 1, 2, 4, 8, 16, 32, 64].map((most) => Math.min(most, quarter))) : []) {
    const [min, max] = cornersOf(distinct, trim);
    const core = frameOfBox(min, max);
    const ulpBits = (value) => Math.max(0, exactly(Math.abs(value)).toString(2).length - 53);
    const leastSteps = [...min, ...max].map((face) => ulpBits(face) + 23);
    const step = BigInt(Math.max(core.exponent + 1074 + AXIS_BITS[min.length] + 4, ...leastSteps));
    const [low, high] = [min, max].map((corner) => corner.map((face) => exactly(face) >> step));
    const isInBulk = (point) =>
      point.map((value) => exactly(value) >> step).every((at, axis) => at >= low[axis] - 1n && at <= high[axis] + 1n);
    if (step > 990 + 1074 || core.exponent + 8 > whole.exponent) continue;
    const strays = distinct.filter((point) => !isInBulk(point)).length;
    const cost = (strays > 16 ? 3 * strays - 32 : strays) + mergedIn(core);
    if (strays <= quarter && cost < best.cost) best = { cost, isInBulk };
  }
  return best.isInBulk;
}

export function oracleFrame(items) {
  const { positions, dimensions, bounds } = items;
  if (bounds) return frameOfBox(bounds.min, bounds.max);
  if (positions.length === 0) return { dimensions, exponent: 0, min: Array(dimensions).fill(0) };
  const points = pointsOf(items);
  const whole = frameOfBox(...cornersOf(points));
  const isInBulk = bulkTest(oracleSample(items), points.length, whole);
  return isInBulk ? frameOfBox(...cornersOf(points.filter(isInBulk))) : whole;
}

/** Skilling's transposed algorithm, step by step. */
export function oracleKey(cell) {
  const words = [...cell];
  const bits = AXIS_BITS[words.length];
  for (let level = bits - 1; level >= 1; level--) {
    const below = 2 ** level - 1;
    for (let axis = 0; axis < words.length; axis++) {
      const complement = (words[axis] >> level) & 1;
      const change = complement ? below : (words[0] ^ words[axis]) & below;
      words[0] ^= change;
      if (!complement) words[axis] ^= change;
    }
  }
  let digits = '0b';
  let parity = 0;
  for (let level = bits - 1; level >= 0; level--) {
    for (const word of words) {
      parity ^= (word >> level) & 1;
      digits += parity;
    }
  }
  return BigInt(digits);
}

/** A coordinate's image in a periodic interval, times 2^1074. */
export function oracleImage(value, interval) {
  if (!interval || (value >= interval.min && value < interval.max)) return exactly(value);
  const { min, max } = interval;
  const tickBits = BigInt(Math.max(0, exactly(Math.max(-min, max, max - min)).toString(2).length - 53));
  const [low, high, place] = [min, max, value].map((each) => exactly(each) >> tickBits);
  const ticks = high - low || 1n;
  const offset = (((place - low) % ticks) + ticks) % ticks;
  return offset === 0n ? exactly(min) : (low + offset) << tickBits;
}

export const oracleKeys = (items, frame) =>
  items.keys ? Array.from(items.keys) : oracleCells(items, frame).map(oracleKey);

export function oracleCells(items, frame) {
  const { dimensions, exponent, min, periodic } = frame ?? oracleFrame(items);
  const shift = BigInt(exponent + 1074);
  const origin = min.map((value) => exactly(value) >> shift);
  return Array.from({ length: items.positions.length / dimensions }, (_, item) =>
    origin.map((first, axis) => {
      const cell = (oracleImage(items.positions[item * dimensions + axis], periodic?.[axis]) >> shift) - first;
      return Math.max(0, Math.min(Number(cell), 2 ** AXIS_BITS[dimensions] - 1));
    }),
  );
}

export const sum = (values) => values.reduce((a, b) => a + b, 0n);
export const greatest = (values) => values.reduce((a, b) => (b > a ? b : a), 0n);

/** The integer loads, and the power of two that they were scaled by (null if none). */
export function oracleLoads(items) {
  const count = items.keys?.length ?? items.positions.length / items.dimensions;
  const given = items.loads ? Array.from(items.loads) : Array(count).fill(1);
  if (given.every((load) => typeof load === 'bigint' || Number.isInteger(load)) && sum(given.map(BigInt)) < 2n ** 64n) {
    return { loads: given.map(BigInt), scale: null };
  }
  const exact = given.map(exactly);
  let countBits = 0;
  while (2 ** countBits < count) countBits++;
  const scale = 63 - countBits - (greatest(exact).toString(2).length - 1074);
  const unit = (1n << 1074n) << 2048n;
  const loads = exact.map((load) => {
    const scaled = load << BigInt(2048 + scale);
    const [whole, twiceRest] = [scaled / unit, (scaled % unit) * 2n];
    const rounded = whole + (twiceRest > unit || (twiceRest === unit && whole % 2n === 1n) ? 1n : 0n);
    return load > 0n && rounded === 0n ? 1n : rounded;
  });
  return { loads, scale };
}

/** The items in curve order: their indices, keys and loads, and the count + 1 prefixes. */
export function oracleCurve(items, frame) {
  const keys = oracleKeys(items, frame);
  const { loads, scale } = oracleLoads(items);
  const order = keys.map((_, index) => index).sort((a, b) => (keys[a] < keys[b] ? -1 : keys[a] > keys[b] ? 1 : a - b));
  const prefixes = [0n];
  for (const index of order) prefixes.push(prefixes.at(-1) + loads[index]);
  return { order, keys: order.map((index) => keys[index]), loads: order.map((index) => loads[index]), prefixes, scale };
}
