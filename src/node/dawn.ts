import { messageOf } from '../core/errors.js';

type Create = (flags: string[]) => GPU;

const DISABLED_TOGGLES = [
  // Rounding timestamps only protects web pages from timing attacks.
  'timestamp_quantization',
  // Without it Dawn clears workgroup memory itself. SwiftShader takes milliseconds a workgroup to do so.
  'use_vulkan_zero_initialize_workgroup_memory_extension',
];

/** Where Open MPI, MPICH and Slurm give a rank's number among those on its machine. */
const LOCAL_RANK_VARIABLES = ['OMPI_COMM_WORLD_LOCAL_RANK', 'MPI_LOCALRANKID', 'SLURM_LOCALID'];

/** CURVECUT_ADAPTERS lists adapters by name, which is all that Dawn can select by. A machine's ranks take them in turn. */
export function wantedAdapter(env: NodeJS.ProcessEnv): string | undefined {
  const names = (env.CURVECUT_ADAPTERS ?? '')
    .split(';')
    .map((name) => name.trim())
    .filter(Boolean);
  const localRank = LOCAL_RANK_VARIABLES.map((name) => Number.parseInt(env[name] ?? '', 10)).find((rank) => rank >= 0);
  return names[(localRank ?? 0) % names.length];
}

/** Dawn lists its adapters only in the error for a name that none of them has. */
async function namesIn(create: Create): Promise<string[]> {
  try {
    await create(['adapter=no such adapter']).requestAdapter();
    return [];
  } catch (error) {
    return Array.from(messageOf(error).matchAll(/name: '(.*?)'(?=\\n|$)/gm), ([, name]) => name);
  }
}

/** Case and punctuation do not count, since WebGPU reports "NVIDIA H100" as "nvidia-h100". */
export function matchAdapter(wanted: string, names: string[]): string {
  const plain = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]/g, '');
  const found =
    names.find((name) => plain(name) === plain(wanted)) ?? names.find((name) => plain(name).includes(plain(wanted)));
  if (found !== undefined) return found;
  throw new Error(`CURVECUT_ADAPTERS asks for "${wanted}", but the adapters are: ${names.join('; ') || 'none'}`);
}

/** Undefined where the optional package is missing. */
async function importDawn(): Promise<Create | undefined> {
  try {
    return (await import('webgpu')).create;
  } catch (cause) {
    const message = messageOf(cause);
    if ((cause as NodeJS.ErrnoException)?.code === 'ERR_MODULE_NOT_FOUND' && message.includes("'webgpu'"))
      return undefined;
    const inOneLine = message.split('\nRequire stack:')[0].replace(/\s+/g, ' ').trim();
    throw new Error(`the package webgpu (Dawn) is installed, but does not load: ${inOneLine}`, { cause });
  }
}

async function startDawn(): Promise<GPU | undefined> {
  const create = await importDawn();
  if (!create) return undefined;
  const flags = [`disable-dawn-features=${DISABLED_TOGGLES}`];
  const wanted = wantedAdapter(process.env);
  if (wanted) flags.push(`adapter=${matchAdapter(wanted, await namesIn(create))}`);
  return create(flags);
}

/** Held for good: Dawn crashes the process if this object is collected while one of its devices lives. */
let dawn: Promise<GPU | undefined> | undefined;

/** Node's WebGPU; undefined where the optional package `webgpu` is missing. Any other fault is the rejection. */
export function loadDawn(): Promise<GPU | undefined> {
  dawn ??= startDawn();
  return dawn;
}

/** Every adapter that Dawn sees, as its driver names it. */
export async function listAdapters(): Promise<string[]> {
  const create = await importDawn().catch(() => undefined);
  return create ? namesIn(create) : [];
}
