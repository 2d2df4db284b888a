import { messageOf } from '../core/errors.js';

const DISABLED_TOGGLES = [
  // Rounding timestamps only protects web pages from timing attacks.
  'timestamp_quantization',
  // Without it Dawn clears workgroup memory itself. SwiftShader takes milliseconds a workgroup to do so.
  'use_vulkan_zero_initialize_workgroup_memory_extension',
];

/** Where Open MPI, MPICH and Slurm give a rank's number among those on its machine. */
const LOCAL_RANK_VARIABLES = ['OMPI_COMM_WORLD_LOCAL_RANK', 'MPI_LOCALRANKID', 'SLURM_LOCALID'];

/**
 * The name, or part of the name, of the adapter that this process should use. CURVECUT_ADAPTERS lists some, and the ranks
 * on one machine take them in turn. A name is all that Dawn can select by.
 */
export function chooseAdapterName(env: NodeJS.ProcessEnv): string | undefined {
  const names = (env.CURVECUT_ADAPTERS ?? '')
    .split(';')
    .map((name) => name.trim())
    .filter(Boolean);
  const localRank = LOCAL_RANK_VARIABLES.map((name) => Number.parseInt(env[name] ?? '', 10)).find((rank) => rank >= 0);
  return names[(localRank ?? 0) % names.length];
}

/** Held for good: Dawn crashes the process if this object is collected while one of its devices lives. */
let dawn: Promise<GPU | undefined> | undefined;

function explainFailure(cause: NodeJS.ErrnoException): undefined {
  if (cause?.code === 'ERR_MODULE_NOT_FOUND' && cause.message.includes("'webgpu'")) return undefined;
  throw new Error(`the package webgpu (Dawn) is installed, but does not load: ${messageOf(cause).split('\n')[0]}`, {
    cause,
  });
}

/** Node's WebGPU; undefined where the optional package `webgpu` is missing. If it fails to load, that is the rejection. */
export function loadDawn(): Promise<GPU | undefined> {
  dawn ??= import('webgpu').then(({ create }) => {
    const adapter = chooseAdapterName(process.env);
    return create([`disable-dawn-features=${DISABLED_TOGGLES}`, ...(adapter ? [`adapter=${adapter}`] : [])]);
  }, explainFailure);
  return dawn;
}
