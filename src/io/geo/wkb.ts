// Well-known binary, in ISO's form and PostGIS's extended one. hyparquet's reader knows only the first, and takes a
// measure for a height.

export interface Geometry {
  type: string;
  coordinates?: unknown;
  geometries?: Geometry[];
  /** The last number of each position is a measure, not a coordinate. */
  hasM?: boolean;
  srid?: number;
}

/** WKB numbers them from 1, in this order. */
export const GEOMETRY_TYPES = [
  'Point',
  'LineString',
  'Polygon',
  'MultiPoint',
  'MultiLineString',
  'MultiPolygon',
  'GeometryCollection',
];
/** PostGIS sets these bits of the type. ISO adds 1000 to it for Z, and 2000 for M. */
const [HAS_Z, HAS_M, HAS_SRID] = [2 ** 31, 2 ** 30, 2 ** 29];

export const isExtended = (bytes: Uint8Array): boolean => bytes[bytes[0] === 1 ? 4 : 1] !== 0;

class WkbReader {
  private offset = 0;
  private isLittle = true;
  private width = 2;

  constructor(private readonly view: DataView) {}

  private word(): number {
    this.offset += 4;
    return this.view.getUint32(this.offset - 4, this.isLittle);
  }

  private position(): number[] {
    const numbers = new Array<number>(this.width);
    for (let at = 0; at < this.width; at++, this.offset += 8)
      numbers[at] = this.view.getFloat64(this.offset, this.isLittle);
    return numbers;
  }

  private list<T>(read: () => T): T[] {
    const items = [];
    for (let count = this.word(); count > 0; count--) items.push(read());
    return items;
  }

  private coordinates(type: string): unknown {
    if (type === 'Point') return this.position();
    if (type === 'LineString') return this.list(() => this.position());
    return this.list(() => (type === 'Polygon' ? this.coordinates('LineString') : this.geometry().coordinates));
  }

  geometry(): Geometry {
    this.isLittle = this.view.getUint8(this.offset++) === 1;
    const flagged = this.word();
    const code = flagged & (HAS_SRID - 1);
    const type = GEOMETRY_TYPES[(code % 1000) - 1];
    const thousands = Math.floor(code / 1000);
    if (!type || thousands > 3) throw new RangeError(`no geometry has the type ${code}`);
    const hasM = Boolean(flagged & HAS_M || thousands & 2);
    this.width = 2 + (flagged & HAS_Z || thousands & 1 ? 1 : 0) + Number(hasM);
    const srid = flagged & HAS_SRID ? this.word() : undefined;
    if (type === 'GeometryCollection') return { type, geometries: this.list(() => this.geometry()), hasM, srid };
    return { type, coordinates: this.coordinates(type), hasM, srid };
  }
}

/** Throws if the bytes are not one of the seven types. */
export function readWkb({ buffer, byteOffset, byteLength }: Uint8Array): Geometry {
  return new WkbReader(new DataView(buffer, byteOffset, byteLength)).geometry();
}

/** How many numbers the widest position has, and at least 2. */
export function widthOf({ coordinates, geometries }: Geometry): number {
  const widest = (value: unknown): number => {
    if (!Array.isArray(value)) return 2;
    return Array.isArray(value[0])
      ? value.reduce((most, one) => Math.max(most, widest(one)), 2)
      : Math.max(2, value.length);
  };
  return geometries?.reduce((most, one) => Math.max(most, widthOf(one)), 2) ?? Math.min(4, widest(coordinates));
}

/** ISO's number for the type, with its Z and M. */
export function typeCodeOf(geometry: Geometry): number {
  const width = widthOf(geometry);
  const thousands = width === 4 ? 3 : width === 2 ? 0 : geometry.hasM ? 2 : 1;
  return GEOMETRY_TYPES.indexOf(geometry.type) + 1 + 1000 * thousands;
}

/** In ISO's form. A position with fewer numbers than the others is filled with NaN. */
export function writeWkb(whole: Geometry): Uint8Array {
  const [width, thousands] = [widthOf(whole), Math.floor(typeCodeOf(whole) / 1000)];
  const bytes: number[] = [];
  const scratch = new DataView(new ArrayBuffer(8));
  const push = (size: number): void => {
    for (let at = 0; at < size; at++) bytes.push(scratch.getUint8(at));
  };
  function word(value: number): void {
    scratch.setUint32(0, value, true);
    push(4);
  }
  function position(numbers: unknown): void {
    for (let at = 0; at < width; at++) {
      scratch.setFloat64(0, Number((numbers as unknown[])[at] ?? Number.NaN), true);
      push(8);
    }
  }
  function list<T>(items: unknown, write: (item: T) => void): void {
    word((items as T[]).length);
    for (const item of items as T[]) write(item);
  }
  function geometry({ type, coordinates, geometries }: Geometry): void {
    if (!GEOMETRY_TYPES.includes(type)) throw new RangeError(`no geometry has the type ${type}`);
    bytes.push(1);
    word(GEOMETRY_TYPES.indexOf(type) + 1 + 1000 * thousands);
    if (type === 'Point') position(coordinates);
    else if (type === 'LineString') list(coordinates, position);
    else if (type === 'Polygon') list(coordinates, (ring) => list(ring, position));
    else if (type === 'GeometryCollection') list(geometries, geometry);
    else list(coordinates, (member) => geometry({ type: type.slice('Multi'.length), coordinates: member }));
  }
  geometry(whole);
  return Uint8Array.from(bytes);
}
