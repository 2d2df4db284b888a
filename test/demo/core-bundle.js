import { fileURLToPath } from 'node:url';
import { build } from 'vite';

/** The chunks of a browser application of the built package, by default one that uses every name of the core entry. */
export async function bundleCore(entry = 'core-entry.js') {
  const input = fileURLToPath(new URL(entry, import.meta.url));
  const { output } = await build({
    configFile: false,
    logLevel: 'error',
    build: { write: false, rolldownOptions: { input } },
  });
  return output;
}
