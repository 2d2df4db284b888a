// Usage: node scripts/with-adapter.js [--driver=NAME | --prefer=NAME] COMMAND [ARGUMENT...]
// Runs the command with the machine's own WebGPU adapter or, where there is none, with the preferred software driver or
// else SwiftShader. If neither can be had, the command still runs and reports the missing adapter itself.
// --driver overrides the machine's adapter, and must be had. NAME is swiftshader or lavapipe.
import { spawnSync } from 'node:child_process';
import { softwareAdapter } from './software-adapter.js';

const PROBE = `const gpu = (await import('webgpu')).create([]);
process.exit((await gpu.requestAdapter()) && gpu ? 0 : 1);`;

/** @type {() => boolean} */
function hasAdapter() {
  const cwd = new URL('..', import.meta.url);
  return spawnSync(process.execPath, ['--input-type=module', '-e', PROBE], { cwd, stdio: 'ignore' }).status === 0;
}

/** @type {(names: string[]) => Record<string, string> | undefined} */
function firstToBeHad(names) {
  for (const name of new Set(names)) {
    try {
      return softwareAdapter(name);
    } catch (error) {
      console.error(`The software GPU ${name} could not be set up: ${error instanceof Error ? error.message : error}`);
    }
  }
}

const words = process.argv.slice(2);
const [flag, name] = /^--(driver|prefer)=/.test(words[0]) ? words.splice(0, 1)[0].split('=') : ['', 'swiftshader'];
const isNamed = flag === '--driver';
const adapter = isNamed ? firstToBeHad([name]) : hasAdapter() ? {} : firstToBeHad([name, 'swiftshader']);
if (isNamed && !adapter) process.exit(1);
const env = { ...process.env, ...adapter };
// On Windows the commands that npm installs are batch files, which only a shell starts.
const shell = process.platform === 'win32' && words[0] !== 'node' && words[0] !== process.execPath;
const { status, error } = spawnSync(words[0], words.slice(1), { env, stdio: 'inherit', shell });
if (error) console.error(error.message);
process.exit(status ?? 1);
