// Longitudes and latitudes as positions on a sphere of radius 1.

/** Exact at the right angles, so that 180° meets -180° and each pole is one point. */
function sine(degrees: number): number {
  const turned = degrees - 360 * Math.round(degrees / 360);
  const folded = Math.abs(turned) > 90 ? Math.sign(turned) * 180 - turned : turned;
  return Math.sin((folded * Math.PI) / 180);
}

const cosine = (degrees: number): number => sine(90 - Math.abs(degrees));

/** The greatest size of a longitude and of a latitude. Climate data counts longitude from 0 to 360. */
export const DEGREE_LIMITS = [360, 90];

export function onSphere(degrees: Float64Array): Float64Array {
  const positions = new Float64Array((degrees.length / 2) * 3);
  for (let from = 0, to = 0; from < degrees.length; from += 2, to += 3) {
    const longitude = degrees[from] > 180 ? degrees[from] - 360 : degrees[from];
    const radius = cosine(degrees[from + 1]);
    positions[to] = radius * cosine(longitude);
    positions[to + 1] = radius * sine(longitude);
    positions[to + 2] = sine(degrees[from + 1]);
  }
  return positions;
}
