// What `npm run test:wgpu` runs in Deno: the CPU = GPU checks on its WebGPU, which is wgpu.
import { runChecks } from './checks.js';

const [maxItems] = Deno.args.map(Number);
Deno.exit((await runChecks(navigator.gpu, maxItems)) ? 0 : 1);
