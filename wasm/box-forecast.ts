// How many edges it will take to divide a box among some parts, if its items are evenly spread. The parts are taken to
// lie in slabs, the slabs in rows, and the rows in bricks. A *face* is what one plane across an axis would cut.

function rowsAcross(face: f64, otherFace: f64, parts: f64, rows: f64): f64 {
  const inShortRow = Math.floor(parts / rows);
  const longRows = parts - rows * inShortRow;
  // A row of m parts takes m - 1 planes, each of which spans m / parts of the box.
  const squares = rows * inShortRow * inShortRow + longRows * (2 * inShortRow + 1);
  return face * (rows - 1) + otherFace * (squares / parts - 1);
}

function bestRowsAcross(face: f64, otherFace: f64, parts: f64): f64 {
  const fewer = Math.max(1, Math.min(Math.floor(Math.sqrt((parts * otherFace) / face)), parts - 1));
  return Math.min(rowsAcross(face, otherFace, parts, fewer), rowsAcross(face, otherFace, parts, fewer + 1));
}

function inPlane(a: f64, b: f64, parts: f64): f64 {
  if (parts <= 2) return parts < 2 ? 0 : Math.min(a, b);
  return Math.min(bestRowsAcross(a, b, parts), bestRowsAcross(b, a, parts));
}

function slabsAcross(face: f64, a: f64, b: f64, parts: f64, slabs: f64): f64 {
  const inThinSlab = Math.floor(parts / slabs);
  const thickSlabs = parts - slabs * inThinSlab;
  const thin = (slabs - thickSlabs) * inThinSlab * inPlane(a, b, inThinSlab);
  const thick = thickSlabs > 0 ? thickSlabs * (inThinSlab + 1) * inPlane(a, b, inThinSlab + 1) : 0;
  return face * (slabs - 1) + (thin + thick) / parts;
}

function bestSlabsAcross(face: f64, a: f64, b: f64, parts: f64): f64 {
  // Cubic parts need the cube root of this many slabs. It is found bit by bit, as no instruction gives it.
  const cube = (parts * a * b) / (face * face);
  let fewer: f64 = 1;
  for (let step = 1 << (31 - clz(<i32>parts)); step > 0; step >>= 1) {
    const more = fewer + step;
    if (more < parts && more * more * more <= cube) fewer = more;
  }
  return Math.min(slabsAcross(face, a, b, parts, fewer), slabsAcross(face, a, b, parts, fewer + 1));
}

/** The faces are positive, except that `z` is 0 in 2D. */
export function forecastEdges(x: f64, y: f64, z: f64, parts: f64): f64 {
  if (parts < 2) return 0;
  if (z === 0) return inPlane(x, y, parts);
  if (parts === 2) return Math.min(Math.min(x, y), z);
  const acrossXOrY = Math.min(bestSlabsAcross(x, y, z, parts), bestSlabsAcross(y, x, z, parts));
  return Math.min(acrossXOrY, bestSlabsAcross(z, x, y, parts));
}
