// Compiles shaders, once for each device.
import { link } from './link.js';

/** `Slot` names the bindings that each dispatch must supply. The others default to the workspace's buffer of that name. */
export interface Shader<Slot extends string = string> {
  source: string;
  slots: readonly Slot[];
}

export const defineShader = <Slot extends string = never>(source: string, ...slots: Slot[]): Shader<Slot> => ({
  source,
  slots,
});

export interface CompiledShader {
  /** Buffers are bound by the names that the WGSL gives them. */
  bindings: { binding: number; name: string }[];
  layout: GPUBindGroupLayout;
  pipeline(entryPoint: string): GPUComputePipeline;
}

const BINDING = /@binding\((\d+)\) var<([\w, ]+)> (\w+)/g;
const BINDING_TYPES: Record<string, GPUBufferBindingType> = {
  uniform: 'uniform',
  'storage, read': 'read-only-storage',
  'storage, read_write': 'storage',
};
/** GPUShaderStage.COMPUTE, which is no global in Node. */
const COMPUTE = 4;

export function bindingsOf(code: string): { binding: number; space: string; name: string }[] {
  return [...code.matchAll(BINDING)].map(([, binding, space, name]) => ({ binding: +binding, space, name }));
}

function compileAnew(device: GPUDevice, { source }: Shader): CompiledShader {
  const code = link(source, device.features.has('subgroups'));
  const declared = bindingsOf(code);
  const module = device.createShaderModule({ code });
  const layout = device.createBindGroupLayout({
    entries: declared.map(({ binding, space }) => ({
      binding,
      visibility: COMPUTE,
      buffer: { type: BINDING_TYPES[space] },
    })),
  });
  const pipelineLayout = device.createPipelineLayout({ bindGroupLayouts: [layout] });
  const pipelines: Record<string, GPUComputePipeline> = {};
  return {
    bindings: declared,
    layout,
    pipeline(entryPoint) {
      pipelines[entryPoint] ??= device.createComputePipeline({
        label: entryPoint,
        layout: pipelineLayout,
        compute: { module, entryPoint },
      });
      return pipelines[entryPoint];
    },
  };
}

const compiled = new WeakMap<GPUDevice, Map<Shader, CompiledShader>>();

export function compile(device: GPUDevice, shader: Shader): CompiledShader {
  const known = compiled.get(device) ?? new Map<Shader, CompiledShader>();
  const result = known.get(shader) ?? compileAnew(device, shader);
  compiled.set(device, known.set(shader, result));
  return result;
}

/** After a failure, which may have left an invalid pipeline among them. */
export function forgetCompiled(device: GPUDevice): void {
  compiled.delete(device);
}

export function entryPointsOf({ source }: Shader): string[] {
  return [...source.matchAll(/@compute .*\s+fn (\w+)/g)].map(([, name]) => name);
}
