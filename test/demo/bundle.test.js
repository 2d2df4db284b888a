import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { bundleCore } from './core-bundle.js';

const codeOf = (chunks) => chunks.map((chunk) => chunk.code ?? chunk.source).join('\n');

test('a bundle that imports only `balance` has its WebAssembly and no shader, and is under 60 kB gzipped', async () => {
  const code = codeOf(await bundleCore('balance-entry.js'));
  expect(code).toContain('WebAssembly');
  expect(code).not.toContain('@compute');
  expect(gzipSync(code).length).toBeLessThan(60_000);
});

test('the whole core entry has its shaders, no Node or Dawn code, and no other package', async () => {
  const chunks = await bundleCore();
  const code = codeOf(chunks);
  expect(code).toContain('@compute');
  expect(code.match(/node:\w+|worker_threads|\bprocess\.\w+|\brequire\(|\bBuffer\.|import\(/g)).toBeNull();
  const modules = chunks.flatMap((chunk) => chunk.moduleIds ?? []);
  expect(modules.some((id) => id.endsWith('dist/index.js'))).toBe(true);
  expect(modules.filter((id) => /node_modules|\.node\b|browser-external/.test(id))).toEqual([]);
  expect(chunks.flatMap((chunk) => [...chunk.imports, ...chunk.dynamicImports])).toEqual([]);
});
