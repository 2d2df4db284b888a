// From the names on the command line to the files that make up the table.
import { readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CurvecutError } from '../core/errors.js';
import { formatOfName } from '../entries/io.js';
import { nameOf, STANDARD_STREAM, unreadable } from './streams.js';

export interface Inputs {
  /** What to call them all. */
  name: string;
  /** In the order of their names. */
  files: string[];
  notices: string[];
}

function isFolder(path: string): boolean {
  try {
    return path !== STANDARD_STREAM && statSync(path).isDirectory();
  } catch {
    // Opening it will say what is wrong.
    return false;
  }
}

function filesIn(folder: string, notices: string[]): string[] {
  let names: string[];
  try {
    // Spark, Hadoop and file managers keep their own records in such files.
    names = readdirSync(folder).filter((name) => !/^[._]/.test(name));
  } catch (error) {
    throw unreadable(folder, error);
  }
  const inner = names.find((name) => isFolder(join(folder, name)));
  if (inner !== undefined) {
    const problem = `holds the folder ${inner}, and only a folder's own files are read`;
    throw new CurvecutError('INVALID_FILE', `${folder}: ${problem}; name the files, as in ${join(folder, '*', '*')}`);
  }
  if (names.length === 0) throw new CurvecutError('INVALID_FILE', `${folder}: holds no files`);
  const isData = (name: string): boolean => (formatOfName(name) ?? 'part') !== 'part';
  const data = names.some(isData) ? names.filter(isData) : names;
  const others = names.filter((name) => !data.includes(name));
  if (others.length > 0) {
    const more = others.length > 1 ? ` and ${others.length - 1} more` : '';
    notices.push(`left out ${join(folder, others[0])}${more}, whose extension names no format`);
  }
  return data.map((name) => join(folder, name));
}

/** Spark, DuckDB and pyarrow keep the column that they partition by only in such names as year=2020. */
function partitionNotices(files: string[]): string[] {
  const [first = [], ...others] = files.map((file): string[] => dirname(file).match(/[^/\\]+=[^/\\]*/g) ?? []);
  const varying = first.filter((folder) => others.some((folders) => !folders.includes(folder)));
  return varying.map((folder) => `the values in folder names such as ${folder} are not read, so no output has them`);
}

export function listInputs(paths: string | string[]): Inputs {
  const named = [paths].flat();
  const notices: string[] = [];
  const files = named.flatMap((path) => (isFolder(path) ? filesIn(path, notices) : [path])).sort();
  const seen = new Set<string>();
  for (const file of files) {
    if (seen.has(resolve(file))) throw new CurvecutError('INVALID_OPTION', `${nameOf(file)} is named twice`);
    seen.add(resolve(file));
  }
  // A lone file keeps its own name, whose extension may be all that tells its format.
  const name = files.length === 1 ? nameOf(files[0]) : named.length === 1 ? named[0] : `${files.length} files`;
  return { name, files, notices: [...notices, ...partitionNotices(files)] };
}
