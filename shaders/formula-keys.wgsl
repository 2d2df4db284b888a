// Keys that are linear in the cell. An item takes the formula of the range that its old key lies in.

#import cells
#import params
#import search
#import threads
#import u64

struct Formula {
  base: vec2u,
  strides: array<vec2u, 3>,
}

// One more than there are boundaries.
@group(0) @binding(10) var<storage, read> formulas: array<Formula>;
@group(0) @binding(11) var<storage, read_write> keys: array<vec2u>;

@compute @workgroup_size(THREADS)
fn formulaKeys(thread: Thread) {
  let origin = originCell();
  let stripes = guideStripes();
  for (var item = firstIndex(thread); item < params.count; item += indexStep(thread)) {
    let formula = formulas[boundariesUpTo(stripes, keys[item], item)];
    let cell = cellOf(item, origin);
    let inPlane = add64(multiply64(formula.strides[0], cell.x), multiply64(formula.strides[1], cell.y));
    keys[item] = add64(add64(formula.base, inPlane), multiply64(formula.strides[2], cell.z));
  }
}
