// Files in memory, for the tests of curvecut/io.
import { readFileSync } from 'node:fs';
import { balance } from '../../src/entries/index.js';
import { readItems, writeOwners } from '../../src/entries/io.js';

export const file = (content, name = 'in.csv') => new File([content], name);

export const fixture = (name) => file(readFileSync(new URL(`../fixtures/files/${name}`, import.meta.url)), name);

export const bytesOf = async (stream) => Buffer.from(await new Response(stream).arrayBuffer());

/** The items as plain arrays. */
export async function numbersOf(source, options) {
  const { positions, loads } = (await readItems(source, options)).items;
  return { positions: [...positions], loads: loads && [...loads] };
}

/** Writes the file back with item i in part i mod the number of ids. */
export async function rewrite(source, { ids = ['0', '1'], read, ...options } = {}) {
  const data = await readItems(source, read);
  const owners = Int32Array.from({ length: data.rows - data.skippedRows.length }, (_, item) => item % ids.length);
  return bytesOf(writeOwners(data, { owners, plan: { parts: ids.map((id) => ({ id, share: 1 })) } }, options));
}

export const rewriteText = async (source, options) => String(await rewrite(source, options));

export async function balanced(source, { bounds, ...options }, readOptions) {
  const data = await readItems(source, readOptions);
  return { data, result: balance({ ...data.items, ...(bounds && { bounds }) }, options) };
}
