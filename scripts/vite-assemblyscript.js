// Compiles `import kernels from './file.ts?wasm'` with AssemblyScript, so that no binary is kept in the repository.
// The import is the module as text, which `compileKernels` reads.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

const CACHE = fileURLToPath(new URL('../.cache/wasm', import.meta.url));
const FLAGS = ['-O3', '--noAssert', '--runtime', 'stub', '--importMemory', '--enable', 'simd', '--use', 'abort='];
// A module must declare whether its memory is shared, so threads need a second build of the same source.
const SHARED_FLAGS = ['--enable', 'threads', '--sharedMemory', '--maximumMemory', '65536'];

// A kernel gets a loop for each case by inlining one function with different constants. The optimiser would see equal
// code in each branch and merge the loops again, so the constants are put in first.
const specialise = /** @type {any} */ ({
  /** @param {{ runPasses(names: string[]): void }} module */
  afterCompile: (module) => module.runPasses(['precompute-propagate']),
});

// At -O3 even functions that have loops are inlined, and no flag says otherwise. In the spatial kernels that saves next
// to no time, and it adds half a kilobyte to a bundle.
const keepLoopsApart = /** @type {any} */ ({
  /** @param {{ module: { setAllowInliningFunctionsWithLoops(allows: boolean): void } }} program */
  afterInitialize({ module }) {
    module.setAllowInliningFunctionsWithLoops = module.setAllowInliningFunctionsWithLoops.bind(module, false);
  },
});

/** @type {(entry: string, flags: string[]) => Promise<Uint8Array>} */
async function compile(entry, flags) {
  const { default: asc } = await import('assemblyscript/asc');
  let bytes = new Uint8Array();
  const { error, stderr } = await asc.main([relative('.', entry), '--outFile', 'out.wasm', ...flags], {
    transforms: basename(dirname(entry)) === 'graph' ? [specialise] : [specialise, keepLoopsApart],
    writeFile(name, contents) {
      if (name.endsWith('.wasm')) bytes = Buffer.from(contents);
    },
  });
  if (error) throw new Error(`${error.message}\n${stderr}`);
  return bytes;
}

/**
 * Printable ASCII, with one character for each of the 93 bytes from -8 up, which are most of a module, and two for any
 * other. It gzips to about the size of the bytes themselves; hexadecimal takes a tenth more, and base64 a third.
 * Names stay as they are, between tabs, so that gzip finds them in the code that calls them.
 * @type {(bytes: number[]) => string}
 */
function toDigits(bytes) {
  const digitsOf = (/** @type {number} */ value) => (value < 93 ? [value] : [92 + Math.floor(value / 93), value % 93]);
  const encode = (/** @type {string} */ byte) =>
    String.fromCharCode(...digitsOf((byte.charCodeAt(0) + 8) % 256).map((digit) => 32 + digit));
  return Buffer.from(bytes)
    .toString('latin1')
    .replace(/([A-Za-z_]{7,})|./gs, (byte, name) => (name ? `\t${name}\t` : encode(byte)));
}

/**
 * Three lines, arranged for gzip. The first has each byte that follows one from 32 to 34: those are the instructions on
 * locals, and without their indices the rest repeats itself far more. The start of that rest, up to its last name, is
 * moved to the third line, to be near the code that follows.
 * @type {(bytes: Uint8Array) => string}
 */
function toText(bytes) {
  const [locals, others] = /** @type {number[][]} */ ([[], []]);
  for (let at = 0; at < bytes.length; at++) {
    others.push(bytes[at]);
    if (bytes[at] >= 32 && bytes[at] <= 34 && ++at < bytes.length) locals.push(bytes[at]);
  }
  const text = toDigits(others);
  const afterNames = text.lastIndexOf('\t') + 1;
  return [toDigits(locals), text.slice(afterNames), text.slice(0, afterNames)].join('\n');
}

/** @returns {import('vite').Plugin} */
export function assemblyScript() {
  return {
    name: 'assemblyscript',
    enforce: 'pre',
    async load(id) {
      const [entry, query] = id.split('?');
      if (query !== 'wasm' && query !== 'wasm-shared') return null;
      const flags = query === 'wasm' ? FLAGS : [...FLAGS, ...SHARED_FLAGS];
      const hash = createHash('sha256').update([basename(entry), ...flags].join(' '));
      for (const name of readdirSync(dirname(entry)).filter((file) => file.endsWith('.ts'))) {
        const source = join(dirname(entry), name);
        this.addWatchFile(source);
        hash.update(readFileSync(source));
      }
      const cached = join(CACHE, `${hash.digest('hex')}.wasm`);
      if (!existsSync(cached)) {
        mkdirSync(CACHE, { recursive: true });
        const draft = `${cached}.${process.pid}`;
        writeFileSync(draft, await compile(entry, flags));
        renameSync(draft, cached);
      }
      return `export default ${JSON.stringify(toText(readFileSync(cached)))};`;
    },
  };
}
