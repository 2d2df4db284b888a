// From a file to items: the first of two passes, which keeps only the numbers.
import { CurvecutError, describe, expected } from '../core/errors.js';
import type { Dimensions } from '../core/types.js';
import { onSphere } from '../space/sphere.js';
import { type Choice, COUNT, chooseColumns, columnChoices } from './choose-columns.js';
import { type Dataset, remember } from './dataset.js';
import { detectFormat, INPUT_FORMATS } from './formats.js';
import { type Gathered, gatherItems } from './gather-items.js';
import { TypeFinder } from './infer-types.js';
import { joinTables, type NamedTable } from './join.js';
import { type DecimalMark, type Doubt, NumberReader } from './numbers.js';
import { checkReading, type Reading, readingOf, withEarlierColumns } from './reading.js';
import { fileError, Input, type Source } from './source.js';
import { familyOf, type InputFormat, type OnProgress, placeIn, type Table, visibleColumns } from './table.js';
import type { LayoutOptions } from './text/layout.js';
import { noSnapshotsError, openText } from './text/read.js';

export interface ReadOptions extends LayoutOptions, Reading {
  /** For messages, and for its extension. By default the source's own. */
  name?: string;
  /** By default it is found from the file's first bytes and its name. */
  format?: InputFormat;
  /** Of a text file, as TextDecoder names it. Default 'utf-8'. */
  encoding?: string;
  /** Settles values such as 1,234. */
  decimal?: DecimalMark;
  /** Leave a row with a bad coordinate or load without an owner, instead of failing. */
  skipInvalid?: boolean;
  /**
   * Text will be written in a typed format, so find its types and keep its fields now, and spare two passes over the
   * file. Coordinates and loads are then written from the items, which must not be changed.
   */
  findTypes?: boolean;
  /** Told what `x`, `y`, `z` and `load` may be, before any is chosen, and so also if the read then fails. */
  onColumns?: (choices: string[]) => void;
  onProgress?: OnProgress;
}

/** Each format's library is loaded only when a file needs it. */
async function openTable(input: Input, format: InputFormat, options: ReadOptions, isAlone: boolean): Promise<Table> {
  if (options.snapshot !== undefined && familyOf(format) !== 'text') throw noSnapshotsError(input.name);
  switch (format) {
    case 'parquet':
      return (await import('./parquet/read.js')).openParquet(input);
    case 'arrow':
    case 'arrows':
      return (await import('./arrow/read.js')).openArrow(input, format);
    case 'geojson':
    case 'geojsonl':
    case 'json':
    case 'jsonl':
      return (await import('./json-rows/read.js')).openJson(input, format, isAlone, options.onProgress);
    case 'npy':
      return (await import('./npy.js')).openNpy(input);
    default:
      return openText(input, format, options);
  }
}

function doubtError(table: Table, name: string, { text, mark, row, column }: Doubt, isClash: boolean): Error {
  const [decimal, thousands] = mark === ',' ? ['comma', 'point'] : ['point', 'comma'];
  const place = `${placeIn(table, name, row)}, column ${describe(table.columns[column].name)}`;
  if (isClash) {
    return fileError(
      place,
      `${describe(text)} sets off thousands with a ${decimal}, which is this column's decimal mark in other rows; ` +
        `mend it, or pass --decimal ${decimal} --skip-invalid to leave such rows with no owner`,
    );
  }
  return fileError(
    place,
    `${describe(text)} is ambiguous, since its ${decimal} may set off decimals or thousands; pass --decimal ${decimal} ` +
      `to read it as ${text.replace(mark, '.')}, or --decimal ${thousands} to read it as ${text.replace(mark, '')}`,
  );
}

async function gatherUnambiguously(
  table: Table,
  name: string,
  choice: Choice,
  options: ReadOptions,
): Promise<Gathered & { decimal: DecimalMark | undefined; types?: TypeFinder }> {
  const numbers = new NumberReader(options.decimal);
  const types = options.findTypes && table.dialect ? new TypeFinder(table, choice, options.decimal) : undefined;
  const gathered = await gatherItems(table, name, choice, numbers, { ...options, types });
  const { reread, doubt, clash } = numbers.verdict(table.dialect?.delimiter !== ';');
  const unsettled = clash ?? doubt;
  if (unsettled) throw doubtError(table, name, unsettled, clash !== undefined);
  if (!reread) return { ...gathered, decimal: options.decimal, types };
  return gatherUnambiguously(table, name, choice, { ...options, decimal: reread });
}

function checkOptions({ format, decimal, reading, snapshot, sphere, z }: ReadOptions): void {
  if (format !== undefined && !INPUT_FORMATS.includes(format))
    throw expected('INVALID_OPTION', 'format', `one of ${INPUT_FORMATS.join(', ')}`, format);
  if (![undefined, '.', ','].includes(decimal)) throw expected('INVALID_OPTION', 'decimal', "'.' or ','", decimal);
  if (snapshot !== undefined && !(Number.isInteger(snapshot) && snapshot >= 1))
    throw expected('INVALID_OPTION', 'snapshot', 'a whole number from 1 up', snapshot);
  checkReading(reading);
  if ((sphere ?? reading?.sphere) && z)
    throw new CurvecutError('INVALID_OPTION', '--sphere places items on the surface, so it cannot take --z');
}

async function openFile(source: Source, name: string, options: ReadOptions, isAlone = false): Promise<NamedTable> {
  const input = await Input.open(source, name, options.encoding);
  const format = options.format ?? (await detectFormat(input));
  return { name, table: await openTable(input, format, options, isAlone) };
}

async function openFiles(sources: readonly Source[], options: ReadOptions): Promise<NamedTable[]> {
  if (sources.length === 0) throw expected('INVALID_OPTION', 'source', 'at least one Blob or File', sources);
  // A split writes no bytes at all for an empty part in a format that has no header.
  const filled = sources.some((source) => source?.size) ? sources.filter((source) => source?.size !== 0) : sources;
  const files = [];
  for (const source of filled)
    files.push(await openFile(source, source?.name ?? `file ${sources.indexOf(source) + 1}`, options));
  return files;
}

function skippedNotice({ firstProblem, skippedRows: { length } }: Gathered): string[] {
  const count = length === 1 ? '1 invalid row has' : `${length.toLocaleString('en-US')} invalid rows have`;
  return firstProblem ? [`${count} no owner; the first is ${firstProblem}`] : [];
}

/**
 * Reads the coordinates and loads of a file, or of several as one table. A source is read again to write its rows, so
 * it must not change.
 */
export async function readItems(source: Source | readonly Source[], given: ReadOptions = {}): Promise<Dataset> {
  checkOptions(given);
  const sphere = given.sphere ?? given.reading?.sphere;
  const options = { ...given, sphere, z: sphere ? false : given.z } as const;
  const sources: readonly Source[] = [source].flat();
  const isSingle = sources.length === 1;
  const name = options.name ?? (isSingle ? (sources[0]?.name ?? 'the file') : `${sources.length} files`);
  const files = isSingle ? [await openFile(sources[0], name, options, true)] : await openFiles(sources, options);
  const table = isSingle ? files[0].table : joinTables(files);
  options.onColumns?.(columnChoices(table));

  const columnOptions = withEarlierColumns(table, name, options, options.reading);
  const choice = chooseColumns(table, name, columnOptions);
  const reading = readingOf(table, choice, columnOptions);
  const gathered = await gatherUnambiguously(table, name, choice, options);
  const { positions, loads, rows, skippedRows, decimal, types } = gathered;
  const [x, y, z] = choice.axes.map(({ column }) => column.name.trim());
  const coordinates = { positions, dimensions: choice.axes.length as Dimensions };
  const counted = columnOptions.secondLoad === COUNT ? COUNT : undefined;
  const secondLoad = choice.secondLoad?.column.name.trim() ?? counted;
  const secondLoads = gathered.secondLoads ?? counted;
  const placed = sphere ? { positions: onSphere(positions), dimensions: 3 as const } : coordinates;
  const ofFiles = isSingle ? [] : files.flatMap((file) => file.table.notices.map((text) => `${file.name}: ${text}`));
  const dataset: Dataset = {
    name,
    format: table.format,
    columns: visibleColumns(table).map((index) => table.columns[index].name),
    used: { x, y, z, load: choice.load?.column.name.trim(), secondLoad },
    reading,
    coordinates,
    items: { ...placed, loads, ...(secondLoads && { secondLoads }) },
    rows,
    skippedRows,
    notices: [...ofFiles, ...table.notices, ...skippedNotice(gathered)],
    placeOf(item) {
      let row = item;
      for (const skipped of skippedRows) if (skipped <= row) row++;
      return table.place(row);
    },
  };
  remember(dataset, { table, choice, decimal, types, isZGuessed: z !== undefined && columnOptions.z === undefined });
  return dataset;
}
