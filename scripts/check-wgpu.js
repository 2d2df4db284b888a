// npm run test:wgpu [-- MAX_ITEMS]: the CPU = GPU checks, with the browser build, on wgpu, which is Firefox's WebGPU too.
// Deno brings wgpu. It is no dev dependency, because only this needs its 100 MB.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';

const DENO_VERSION = '2.9.6';

/** @type {(path: string) => string} */
const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const prefix = fromRoot(`.cache/deno-${DENO_VERSION}`);
const deno = `${prefix}/node_modules/.bin/deno`;
const outDir = fromRoot('.cache/wgpu-checks');

if (!existsSync(deno)) {
  const flags = ['--no-save', '--no-audit', '--no-fund', '--ignore-scripts'];
  execFileSync('npm', ['install', '--prefix', prefix, ...flags, `deno@${DENO_VERSION}`], { stdio: 'inherit' });
}
await build({
  root: fromRoot(''),
  configFile: false,
  logLevel: 'warn',
  resolve: { alias: { 'curvecut/gpu': fromRoot('dist/gpu.js'), curvecut: fromRoot('dist/index.js') } },
  ssr: { noExternal: true },
  build: { ssr: 'test/gpu/in-deno.js', outDir },
});
const flags = ['--unstable-webgpu', '--allow-env', '--no-config', '--no-lock'];
const { status } = spawnSync(deno, ['run', ...flags, `${outDir}/in-deno.js`, ...process.argv.slice(2)], {
  stdio: 'inherit',
  env: { ...process.env, DENO_NO_UPDATE_CHECK: '1' },
});
process.exit(status ?? 1);
