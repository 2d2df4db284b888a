import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { assemblyScript } from './scripts/vite-assemblyscript.js';
import { privateNames } from './scripts/vite-private-names.js';

const fromRoot = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

const entries = readdirSync(fromRoot('src/entries')).map((file) => [
  file.replace(/\.ts$/, ''),
  fromRoot(`src/entries/${file}`),
]);

const chunkOf = (folder: string) => ({
  name: folder,
  test: (id: string) => resolve(id).startsWith(fromRoot(`src/${folder}/`)),
});

export default defineConfig({
  plugins: [assemblyScript(), privateNames()],
  build: {
    target: 'es2023',
    minify: false,
    lib: { entry: { ...Object.fromEntries(entries), cli: fromRoot('src/cli/main.ts') }, formats: ['es'] },
    license: { fileName: 'licenses.md' },
    // Packages and Node built-ins stay imports, so that users' installs and bundlers resolve them. The one package
    // that the core uses is built in, so that a page can load the core as it is.
    rolldownOptions: {
      checks: { pluginTimings: false },
      // A user's bundler takes the shaders if it needs anything in their chunk, so what the CPU shares has its own.
      output: { codeSplitting: { groups: [chunkOf('core'), chunkOf('space')] } },
      external: (id) => id !== 'leven' && /^[@a-z]/.test(id) && !/^[a-z]:[\\/]/.test(id),
    },
  },
  test: {
    include: ['test/**/*.test.{js,ts}'],
    globalSetup: 'test/support/gpu-setup.js',
    // The default leaves a core idle, which on two cores doubles the time.
    maxWorkers: '100%',
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
