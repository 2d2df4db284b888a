// Runs once before all tests, so that a missing adapter is never quiet.
import { openDevice } from '../../src/gpu/device.ts';
import { loadDawn } from '../../src/node/dawn.ts';

export async function setup() {
  const { device, adapter, reason } = await openDevice(loadDawn(), { allowSoftware: true });
  device?.destroy();
  if (device) console.error(`GPU tests run on ${adapter.name}`);
  else if (process.env.CI === 'true') throw new Error(`GPU tests cannot be skipped with CI=true: ${reason}`);
  else console.error(`!!! GPU TESTS ARE SKIPPED !!! ${reason}`);
}
