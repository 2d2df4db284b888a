// Who owns each place of a 2D view, found by locating a grid of a few pixels a cell in the plan.
// A place outside the frame belongs with the nearest one inside, so the regions fill the view.
import { locate, type Plan } from 'curvecut';
import { type Projection, toPixel } from '../camera.js';
import { type Halo, remoteness } from '../halo.js';
import type { Part } from '../job.js';
import { PALETTE } from '../palette.js';

/** Cells are from this many CSS pixels wide to twice as many, and line up with the curve's own. */
const LEAST_CELL_PIXELS = 2;
const TINT = 20;
/** While a part is picked: for it, for its neighbours and for the rest. */
const HALO_TINTS = [64, 22, 0];

/** The cells in view. `left` and `top` count cells from the origin. */
interface Grid {
  side: number;
  left: number;
  top: number;
  columns: number;
  rows: number;
}

function gridInView({ toX, toY, width, height }: Projection): Grid {
  const scale = toX[0];
  const side = 2 ** Math.ceil(Math.log2(LEAST_CELL_PIXELS / scale));
  const inCells = (pixels: number): number => pixels / scale / side;
  const [left, top] = [Math.floor(inCells(-toX[3])), Math.ceil(inCells(toY[3]))];
  const [right, bottom] = [Math.ceil(inCells(width - toX[3])), Math.floor(inCells(toY[3] - height))];
  return { side, left, top, columns: right - left, rows: top - bottom };
}

function centresOf({ side, left, top, columns, rows }: Grid): Float64Array {
  const centres = new Float64Array(2 * columns * rows);
  for (let cell = 0; cell < columns * rows; cell++) {
    centres[2 * cell] = (left + (cell % columns) + 0.5) * side;
    centres[2 * cell + 1] = (top - Math.floor(cell / columns) - 0.5) * side;
  }
  return centres;
}

/** In cells from the grid's top left. */
function bordersOf(owners: Int32Array, columns: number): Path2D {
  const path = new Path2D();
  for (let cell = 0; cell < owners.length; cell++) {
    const x = cell % columns;
    const y = (cell - x) / columns;
    if (x > 0 && owners[cell] !== owners[cell - 1]) {
      path.moveTo(x, y);
      path.lineTo(x, y + 1);
    }
    if (y > 0 && owners[cell] !== owners[cell - columns]) {
      path.moveTo(x, y);
      path.lineTo(x + 1, y);
    }
  }
  return path;
}

export class Regions {
  private readonly tints = document.createElement('canvas');
  private cached: { name: string; centres: Float64Array; image: ImageData } | undefined;

  /** @param plan in frame space */
  draw(context: CanvasRenderingContext2D, projection: Projection, plan: Plan, parts: Part[], halo?: Halo): void {
    const grid = gridInView(projection);
    const { side, left, top, columns, rows } = grid;
    const name = JSON.stringify(grid);
    if (this.cached?.name !== name) {
      this.cached = { name, centres: centresOf(grid), image: new ImageData(columns, rows) };
      Object.assign(this.tints, { width: columns, height: rows });
    }
    const { centres, image } = this.cached;
    const owners = locate(plan, centres);
    const bytes = parts.flatMap(({ colour }, part) => [
      ...PALETTE[colour],
      halo ? HALO_TINTS[remoteness(halo, part)] : TINT,
    ]);
    const tints = new Uint32Array(Uint8Array.from(bytes).buffer);
    const pixels = new Uint32Array(image.data.buffer);
    for (let cell = 0; cell < owners.length; cell++) pixels[cell] = tints[owners[cell]];
    this.tints.getContext('2d')?.putImageData(image, 0, 0);

    const cellPixels = side * projection.toX[0];
    context.save();
    context.transform(cellPixels, 0, 0, cellPixels, ...toPixel(projection, left * side, top * side));
    context.imageSmoothingEnabled = false;
    context.drawImage(this.tints, 0, 0);
    context.strokeStyle = 'rgb(230 238 255 / 0.5)';
    context.lineWidth = 1 / cellPixels;
    context.stroke(bordersOf(owners, columns));
    context.restore();
  }
}
