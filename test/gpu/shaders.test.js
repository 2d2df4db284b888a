import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BUFFER_NAMES } from '../../src/gpu/buffer-names.ts';
import { bindingsOf } from '../../src/gpu/kernels.ts';
import { link } from '../../src/gpu/link.ts';
import { SHADERS } from '../../src/gpu/shaders.ts';
import { device, testGpu } from '../support/gpu.js';

const folder = new URL('../../shaders/shared/', import.meta.url);

testGpu.each(readdirSync(folder))('the shared piece %s compiles with only what it imports', async (file) => {
  const name = file.replace('.wgsl', '');
  const code = link(
    `#import ${['portable', 'subgroups'].includes(name) ? 'cooperative' : name}`,
    name === 'subgroups' && device.features.has('subgroups'),
  );
  expect(readFileSync(new URL(file, folder), 'utf8')).not.toContain('@compute');
  const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
  expect(messages.map(({ message }) => message)).toEqual([]);
});

test.each(Object.entries(SHADERS))('the slots of %s are its bindings that name no workspace buffer', (_, shader) => {
  const names = bindingsOf(link(shader.source, false)).map(({ name }) => name);
  expect(names.filter((name) => !BUFFER_NAMES.includes(name)).sort()).toEqual([...shader.slots].sort());
});
