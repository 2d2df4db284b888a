// Which columns hold the coordinates and the load.
import { describe } from '../core/errors.js';
import { fileError } from './source.js';
import { type Column, type Table, visibleColumns } from './table.js';

/** Each is a column's name, in any letter case, or its number counted from 1. */
export interface ColumnOptions {
  x?: string;
  y?: string;
  /** False keeps the items flat. The name of a geometry column takes its third coordinate. */
  z?: string | false;
  /** False gives every item a load of 1. */
  load?: string | false;
}

/** Indices of columns. A geometry column stands in for each axis that it supplies. */
export interface Choice {
  axes: number[];
  load: number | undefined;
}

/** In order of preference: `long` may well be something else. */
const X_NAMES = ['x', 'lon', 'lng', 'longitude', 'long'];
const Y_NAMES = ['y', 'lat', 'latitude'];
const LOAD_NAMES = ['load', 'weight'];
const LISTED_COLUMNS = 40;

export const foldName = (name: string): string => name.normalize().trim().toLowerCase();

/** Also drops the mark of a commented header and a unit: '# x', 'Latitude (deg)'. */
function bareName(name: string): string {
  return foldName(name).replace(/^#\s*|\s?(\([^()]*\)|\[[^[\]]*\])$/g, '');
}

export function isGeometryName(name: string): boolean {
  return ['wkt', 'geometry', 'geom', 'the_geom'].includes(bareName(name));
}

/** Whether a row of text names both coordinates, and so is the header. */
export function namesCoordinates(fields: string[], { x, y }: ColumnOptions): boolean {
  const names = (given: string | undefined, usual: string[]): boolean =>
    given === undefined
      ? fields.some((field) => usual.includes(bareName(field)))
      : !/^\d+$/.test(given) && fields.some((field) => [foldName(field), bareName(field)].includes(foldName(given)));
  return names(x, X_NAMES) && names(y, Y_NAMES);
}

function listColumns(table: Table): string {
  const names = visibleColumns(table).map((index) => describe(table.columns[index].name));
  const more = names.length > LISTED_COLUMNS ? ` and ${names.length - LISTED_COLUMNS} more` : '';
  return `the columns are ${names.slice(0, LISTED_COLUMNS).join(', ') || 'none'}${more}`;
}

function findOne(table: Table, file: string, flag: string, test: (column: Column) => boolean): number | undefined {
  const found = visibleColumns(table).filter((index) => test(table.columns[index]));
  if (found.length < 2) return found[0];
  const both = found.map((index) => `${index + 1} (${describe(table.columns[index].name)})`).join(' and ');
  throw fileError(file, `columns ${both} have the same name; choose one by its number, as in ${flag} ${found[0] + 1}`);
}

function findGiven(table: Table, file: string, flag: string, given: string): number {
  const wanted = String(given);
  const index =
    findOne(table, file, flag, ({ name }) => name === wanted) ??
    findOne(table, file, flag, ({ name }) => foldName(name) === foldName(wanted)) ??
    findOne(table, file, flag, ({ name }) => bareName(name) === foldName(wanted)) ??
    (/^\d+$/.test(wanted) ? visibleColumns(table)[Number(wanted) - 1] : undefined);
  if (index === undefined) throw fileError(file, `${flag} ${describe(wanted)} is not a column; ${listColumns(table)}`);
  return index;
}

function findUsual(table: Table, file: string, flag: string, names: string[]): number | undefined {
  for (const usual of names) {
    const index = findOne(table, file, flag, ({ name }) => bareName(name) === usual);
    if (index !== undefined) return index;
  }
  return undefined;
}

function axesByPosition(table: Table, file: string, taken: (number | undefined)[], flat: boolean): number[] {
  const numeric = (table.numericColumns ?? []).filter((index) => !taken.includes(index));
  if (numeric.length < 2 || (numeric.length > 3 && !table.startsWithAxes)) {
    const found = `has no column names, and numbers in ${numeric.length} of its ${table.columns.length} columns`;
    throw fileError(file, `${found}; say which is which by number, as in --x 1 --y 2 --z 3 --load 4`);
  }
  const axes = numeric.slice(0, flat ? 2 : 3);
  if (axes.length === 3 && !table.startsWithAxes) {
    const [x, y, z] = axes.map((index) => index + 1);
    table.notices.push(
      `there are no column names, so columns ${x}, ${y} and ${z} were read as x, y and z; if the last is the load, pass --load ${z}`,
    );
  }
  return axes;
}

function axesByName(table: Table, file: string, options: ColumnOptions): number[] {
  const isGiven = options.x !== undefined || options.y !== undefined;
  const geometry = table.columns.findIndex((column) => column.geometry);
  const primary = table.primaryGeometry ?? geometry;
  // A format's own geometry outranks its attributes, but numbers are quicker to read than WKT.
  if (!isGiven && geometry >= 0 && table.columns[primary].geometry?.encoding !== 'wkt') return [primary, primary];

  const find = (flag: string, given: string | undefined, names: string[]): number | undefined =>
    given === undefined ? findUsual(table, file, flag, names) : findGiven(table, file, flag, given);
  const families = [
    [X_NAMES.slice(0, 1), Y_NAMES.slice(0, 1)],
    [X_NAMES.slice(1), Y_NAMES.slice(1)],
  ];
  for (const [xNames, yNames] of families) {
    const [x, y] = [find('--x', options.x, xNames), find('--y', options.y, yNames)];
    if (x !== undefined && y !== undefined) return [x, y];
  }
  if (!isGiven && geometry >= 0) return [primary, primary];
  // Parquet and Arrow often hold WKT as plain text, as does Parquet that was made from a CSV.
  const text = table.columns.findIndex(({ name, type }) => type.kind === 'text' && isGeometryName(name));
  if (!isGiven && !table.dialect && text >= 0) {
    table.columns[text].geometry = { encoding: 'wkt', crs: null };
    return [text, text];
  }
  const usual = 'x and y, or lon, lng or longitude and lat or latitude';
  throw fileError(file, `found no coordinates (${usual}); ${listColumns(table)}; choose them with --x and --y`);
}

export function chooseColumns(table: Table, file: string, options: ColumnOptions): Choice {
  const optional = (flag: string, given: string | false | undefined): number | undefined =>
    given === undefined || given === false ? undefined : findGiven(table, file, flag, given);
  const z = optional('--z', options.z);
  const load =
    options.load === undefined ? findUsual(table, file, '--load', LOAD_NAMES) : optional('--load', options.load);
  const axes =
    table.named || options.x !== undefined || options.y !== undefined
      ? axesByName(table, file, options)
      : axesByPosition(table, file, [z, load], options.z !== undefined);

  if (z !== undefined) axes.push(z);
  const usualZ = options.z === undefined ? findUsual(table, file, '--z', ['z']) : undefined;
  if (usualZ !== undefined && !axes.includes(usualZ) && usualZ !== load) {
    // A height in metres beside degrees would be the only axis that the curve sees.
    const isCartesian = bareName(table.columns[axes[0]].name) === 'x';
    if (isCartesian && (options.x === undefined || options.y === undefined)) axes.push(usualZ);
    else table.notices.push(`column ${describe(table.columns[usualZ].name)} was not used; --z makes it a coordinate`);
  }
  return { axes, load };
}
