// Replaces coordinates outside a periodic box with their images. The twin of src/space/periodic.ts, which explains it.
import { PERIODS } from './layout';

/** f64: the bytes of one point, or 0 when no axis is periodic. */
const POINT_BYTES: usize = PERIODS;
/** For each axis, f64: min, max, tick, ticks, low and phase. An open axis has 0 ticks. */
const AXES: usize = PERIODS + 8;
const AXIS_BYTES: usize = 48;

function imageOf(coordinate: f64, axis: usize): f64 {
  const tick = load<f64>(axis, 16);
  const ticks = load<f64>(axis, 24);
  const rest = coordinate % (ticks * tick);
  // A tiny negative quotient underflows to -0, yet its floor is -1.
  const steps = rest < 0 ? min(floor(rest / tick), -1) + ticks : floor(rest / tick);
  const offset = steps - load<f64>(axis, 40);
  return max(load<f64>(axis), (load<f64>(axis, 32) + (offset < 0 ? offset + ticks : offset)) * tick);
}

/** Works in place on `length` interleaved doubles. One that is not finite stays so. */
export function wrapImages(coordinates: usize, length: u32): void {
  const pointBytes = usize(load<f64>(POINT_BYTES));
  const end = coordinates + (length << 3);
  for (let first = coordinates, axis = AXES; first < coordinates + pointBytes; first += 8, axis += AXIS_BYTES) {
    if (load<f64>(axis, 24) === 0) continue;
    const least = load<f64>(axis);
    const beyond = load<f64>(axis, 8);
    for (let at = first; at < end; at += pointBytes) {
      const coordinate = load<f64>(at);
      if (coordinate < least || coordinate >= beyond) store<f64>(at, imageOf(coordinate, axis));
    }
  }
}
