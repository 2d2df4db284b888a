// Imports run one way between folders. The linter refuses cycles between files.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { expect, test } from 'vitest';

const LAYERS = [
  ['core'],
  ['space'],
  ['partition'],
  ['backend'],
  ['cpu', 'gpu', 'cluster', 'io'],
  ['spatial', 'ghosts'],
  ['runtime'],
  ['group'],
  ['node'],
  ['entries'],
  ['cli'],
];
const layerOf = (folder) => LAYERS.findIndex((folders) => folders.includes(folder));

function importsUnder(root) {
  return readdirSync(root, { recursive: true })
    .filter((file) => /\.m?[jt]s$/.test(file) && !/node_modules|^dist/.test(file))
    .flatMap((name) => {
      const file = join(root, name);
      const specifiers = readFileSync(file, 'utf8').matchAll(/(?:\bfrom |^import |\bimport\()'([^']+)'/gm);
      return [...specifiers].map(([, specifier]) => ({
        file,
        specifier,
        path: specifier.startsWith('.') ? relative('.', join(dirname(file), specifier)).split(sep) : undefined,
      }));
    });
}

const folderOf = ({ file }) => file.split(sep)[1];
const source = importsUnder('src');

test('every folder of src has its layer', () => {
  expect([...new Set(source.map(folderOf))].sort()).toEqual(LAYERS.flat().sort());
});

test('a folder imports only from itself and from lower layers', () => {
  const upward = source.filter((entry) => {
    const [top, target] = entry.path ?? [];
    return top === 'src' && target !== folderOf(entry) && layerOf(target) >= layerOf(folderOf(entry));
  });
  expect(upward).toEqual([]);
});

test('only node and cli touch Node, Dawn and koffi', () => {
  const users = source.filter(({ specifier }) => /^(node:|webgpu$|koffi$)/.test(specifier)).map(folderOf);
  expect([...new Set(users)].sort()).toEqual(['cli', 'node']);
});

test("only space and the backends' key kernels know the grid's bits and the curve's states", () => {
  const knowing = source.filter(({ file }) => /AXIS_BITS|curveTable|CurveCursor|originCell/.test(readFileSync(file)));
  expect([...new Set(knowing.map(folderOf))].sort()).toEqual(['cpu', 'gpu', 'space']);
});

test.each(['demo', 'examples'])('%s uses only the public entries', (folder) => {
  expect(importsUnder(folder).filter(({ path }) => path?.[0] === 'src')).toEqual([]);
});
