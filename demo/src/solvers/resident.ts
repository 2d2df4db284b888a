// Balances particles where they lie on the GPU. Their positions, loads and owners stay there.
import { createBalancer, type Plan, type ResidentItems, type ResidentResult } from 'curvecut';
import { type PreparedLocate, prepareLocate } from 'curvecut/gpu';
import shadeShader from '../../shaders/shade.wgsl?raw';
import { type GpuEngine, POINT_BYTES } from '../engines/gpu-engine.js';
import { Buffers, createKernel, readBuffer, submit } from '../engines/gpu-tools.js';
import { frameBounds } from '../frame-space.js';
import type { Scene } from '../scenes/scene.js';
import { MAX_PARTS } from '../settings.js';
import { type Backend, type Moved, type Particles, successorsOf, type Turn } from './backend.js';
import { shadeOnHost } from './host.js';

type Columns = Omit<ResidentItems & { positions: object }, 'owners' | 'keys'>;

/** A moving scene's columns are in the engine's own buffer. A file's doubles are uploaded, once. */
function columnsOf({ count, dimensions, isWeighted, still }: Scene, points: GPUBuffer, buffers: Buffers): Columns {
  if (!still) {
    return {
      count,
      dimensions,
      bounds: frameBounds(dimensions),
      positions: { buffer: points, stride: POINT_BYTES },
      loads: isWeighted ? { buffer: points, offset: 12, stride: POINT_BYTES, format: 'f32' } : undefined,
    };
  }
  const { positions, loads, bounds, periodic } = still.items;
  const upload = (values: Float64Array) =>
    ({ buffer: buffers.make(values as Float64Array<ArrayBuffer>), format: 'f64' }) as const;
  return { count, dimensions, bounds, periodic, positions: upload(positions), loads: loads && upload(loads) };
}

export async function residentBackend(particles: Particles): Promise<Backend> {
  const { scene } = particles;
  const { count, dimensions } = scene;
  const engine = particles.engine as GpuEngine;
  const { device, points } = engine;
  const balancer = await createBalancer({ backend: 'gpu', device });
  const shade = await createKernel(device, shadeShader);
  const buffers = new Buffers(device);
  const columns = columnsOf(scene, points, buffers);
  const [previous, drifted, partTable, movedLoads] = [4 * count, 4 * count, 8 * MAX_PARTS, 8].map((bytes) =>
    buffers.make(bytes),
  );
  let locating: PreparedLocate | undefined;

  const copy = (from: GPUBuffer, to: GPUBuffer): void =>
    submit(device, (encoder) => encoder.copyBufferToBuffer(from, 0, to, 0, from.size));

  async function solve({ method, parts, before, strategy, tolerance }: Turn): Promise<ResidentResult> {
    const items = { ...columns, owners: { buffer: engine.owners[method] } };
    if (before?.isOnDevice) copy(items.owners.buffer, previous);
    else if (before) device.queue.writeBuffer(previous, 0, (await before.readOwners()) as Int32Array<ArrayBuffer>);
    if (tolerance === undefined) return balancer.balance(items, { parts, strategy });
    const { plan } = before.result;
    return balancer.rebalance(items, { parts, tolerance, previous: { plan, owners: { buffer: previous } } });
  }

  /** Applies the previous plan to the particles where they are now, which tells drift from the balancer's moves. */
  async function findDrift(plan: Plan): Promise<void> {
    locating ??= await prepareLocate(device, { maxCount: count, plan });
    locating.setPlan(plan);
    const { positions } = columns;
    submit(device, (encoder) =>
      locating?.record(encoder, { count, dimensions, positions, owners: { buffer: drifted } }),
    );
  }

  async function shadeOnDevice(turn: Turn, result: ResidentResult): Promise<Moved | undefined> {
    const { method, parts, before, hasStepped } = turn;
    const owners = engine.owners[method];
    const { plan } = before?.result ?? result;
    if (!before) copy(owners, previous);
    if (hasStepped) await findDrift(plan);
    const successors = successorsOf(plan, parts);
    const table = Array.from({ length: MAX_PARTS }, (_, part) => [parts[part]?.colour ?? 0, successors[part] ?? -1]);
    device.queue.writeBuffer(partTable, 0, Int32Array.from(table.flat()));
    submit(device, (encoder) => {
      encoder.clearBuffer(movedLoads);
      const allOwners = [owners, previous, hasStepped ? drifted : previous];
      shade(encoder, count, [points, partTable, ...allOwners, engine.shades[method], movedLoads]);
    });
    const [byBalancer, byDrift] = new Uint32Array(await readBuffer(device, movedLoads));
    const total = result.partLoads.reduce((sum, load) => sum + load);
    return before && { byBalancer: byBalancer / total, byDrift: byDrift / total };
  }

  return {
    async take(turn) {
      const { method, parts, before } = turn;
      const read = async (buffer: GPUBuffer) => new Int32Array(await readBuffer(device, buffer));
      const readOwners = () => read(engine.owners[method]);
      const result = await solve(turn);
      // A file's loads are doubles, which a shader cannot add.
      const moved = scene.still
        ? shadeOnHost(particles, scene.still.items, turn, [before && (await read(previous)), await readOwners()])
        : await shadeOnDevice(turn, result);
      return { method, parts, result, moved, isOnDevice: true, readOwners };
    },
    close() {
      balancer.destroy();
      locating?.destroy();
      buffers.free();
    },
  };
}
