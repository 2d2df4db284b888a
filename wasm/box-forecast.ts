// How many edges it will take to divide a box among some parts, if its items are evenly spread. The parts are taken to
// lie in slabs, the slabs in rows, and the rows in bricks. A *face* is what one plane across an axis would cut.

/** Both lanes are for one way round: rows across one face, and then across the other. */
function rowsAcross(faces: v128, otherFaces: v128, parts: v128, rows: v128, ones: v128): v128 {
  const inShortRow = f64x2.floor(f64x2.div(parts, rows));
  const longRows = f64x2.sub(parts, f64x2.mul(rows, inShortRow));
  // A row of m parts takes m - 1 planes, each of which spans m / parts of the box.
  const squares = f64x2.add(f64x2.mul(f64x2.add(parts, longRows), inShortRow), longRows);
  return f64x2.add(
    f64x2.mul(faces, f64x2.sub(rows, ones)),
    f64x2.mul(otherFaces, f64x2.sub(f64x2.div(squares, parts), ones)),
  );
}

function inPlane(a: f64, b: f64, count: f64): f64 {
  if (count < 2) return 0;
  const faces = f64x2(a, b);
  const otherFaces = f64x2(b, a);
  const parts = f64x2.splat(count);
  const ones = f64x2.splat(1);
  const even = f64x2.floor(f64x2.sqrt(f64x2.div(f64x2.mul(parts, otherFaces), faces)));
  const fewer = f64x2.pmax(ones, f64x2.pmin(even, f64x2.sub(parts, ones)));
  const best = f64x2.pmin(
    inline.always(rowsAcross(faces, otherFaces, parts, fewer, ones)),
    inline.always(rowsAcross(faces, otherFaces, parts, f64x2.add(fewer, ones), ones)),
  );
  return f64x2.extract_lane(f64x2.pmin(best, v128.shuffle<f64>(best, best, 1, 0)), 0);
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
