// Turns the compiler's declarations into the published ones. Bundling drops all that the entries do not reach, and
// the host's types come from host-types.d.ts, so that the package compiles whichever of them a user has.
import { copyFileSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { build } from 'rolldown';
import { dts } from 'rolldown-plugin-dts';

const HOST_TYPES = 'scripts/host-types.d.ts';
const names = Array.from(readFileSync(HOST_TYPES, 'utf8').matchAll(/^export type (\w+)/gm), ([, name]) => name);
const entries = readdirSync('dist/declarations/entries').map((file) => [
  file.replace(/\.ts$/, ''),
  `dist/declarations/entries/${file}`,
]);

await build({
  input: Object.fromEntries(entries),
  plugins: [dts({ dtsInput: true, tsconfig: false })],
  checks: { pluginTimings: false },
  experimental: { attachDebugInfo: 'none' },
  output: { dir: 'dist/types', postBanner: `import type { ${names.join(', ')} } from './host-types.js';` },
});
copyFileSync(HOST_TYPES, 'dist/types/host-types.d.ts');
rmSync('dist/declarations', { recursive: true });
