// A sheet of cells, hilly in 3D, crossed by a spot where each cell costs many times more.
import type { Dimensions } from 'curvecut';
import shader from '../../shaders/hot-spot.wgsl?raw';
import { BODY, makeHomes, POINT, type Scene } from './scene.js';

const FALLOFF = 16;
const PULL = 0.55;
const EXTRA_LOAD = 15;
const RADIANS_A_STEP = 0.007;

function move(homes: Float32Array, drive: Float32Array, points: Float32Array): void {
  for (let home = 0, at = 0; at < points.length; home += BODY, at += POINT) {
    const heat = Math.exp(-FALLOFF * ((drive[0] - homes[home]) ** 2 + (drive[1] - homes[home + 1]) ** 2));
    for (let axis = 0; axis < 3; axis++) {
      points[at + axis] = homes[home + axis] + (drive[axis] - homes[home + axis]) * PULL * heat;
    }
    points[at + 3] = 1 + Math.floor(EXTRA_LOAD * heat);
  }
}

export async function hotSpot(count: number, dimensions: Dimensions): Promise<Scene> {
  const relief = dimensions === 3 ? 1 : 0;
  const homes = await makeHomes(count, (random) => {
    const [x, y] = [1.99 * (random() - 0.5), 1.99 * (random() - 0.5)];
    return [x, y, relief * (0.1 * Math.sin(4 * x) * Math.cos(3 * y) - 0.2)];
  });
  let step = 0;
  const drive = (): Float32Array<ArrayBuffer> => {
    const angle = 0.5 + RADIANS_A_STEP * step++;
    const values = new Float32Array(2 * BODY + 4);
    values.set([0.6 * Math.cos(angle), 0.55 * Math.sin(2 * angle), 0.9 * relief]);
    values.set([FALLOFF, PULL, EXTRA_LOAD], 2 * BODY);
    return values;
  };
  return {
    count,
    dimensions,
    isWeighted: true,
    focus: { centre: [0, 0, -0.15 * relief], reach: dimensions === 3 ? [1.4, 0.95] : [1.04, 1.04] },
    extent: { min: [-1, -1, -0.3], max: [1, 1, 0.15] },
    halfSide: 1,
    motion: { homes, drive, shader, move: (values, points) => move(homes, values, points) },
  };
}
