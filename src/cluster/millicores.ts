// Fractions of a core. The calculators count whole amounts only, so a fraction is counted in thousandths.
import { type ErrorCode, expected } from '../core/errors.js';
import { allocatedOn, type ClusterNode, MILLICORES_PER_CORE } from './node.js';
import type { Resource } from './resource.js';

const millicoresOf = (cores: number): number =>
  Math.min(Math.round(cores * MILLICORES_PER_CORE), Number.MAX_SAFE_INTEGER);

export function checkCores(code: ErrorCode, name: string, cores: unknown): number {
  const isWhole = Number.isSafeInteger(cores);
  if (typeof cores === 'number' && cores >= 0 && (isWhole || millicoresOf(cores) / MILLICORES_PER_CORE === cores))
    return cores;
  throw expected(code, name, 'a number of cores from 0 to 2^53 - 1, in steps of 0.001', cores);
}

export function inMillicores(resource: Resource, spare = 0): Resource {
  return { ...resource, vcores: millicoresOf(resource.vcores + spare / MILLICORES_PER_CORE) };
}

export function inCores(resource: Resource): Resource {
  return { ...resource, vcores: resource.vcores / MILLICORES_PER_CORE };
}

export function nodeInMillicores(node: ClusterNode): ClusterNode {
  return { ...node, total: inMillicores(node.total, node.spareMillicores), allocated: inMillicores(allocatedOn(node)) };
}

/** A node whose file gives fractions of a core, with whole cores that leave as many whole cores free. */
export function inWholeCores(node: ClusterNode): ClusterNode {
  const [total, used] = [node.total.vcores, allocatedOn(node).vcores];
  if (!(total % 1 || used % 1)) return node;
  const free = millicoresOf(total) - millicoresOf(used);
  const freeCores = Math.floor(free / MILLICORES_PER_CORE);
  const spareMillicores = free - freeCores * MILLICORES_PER_CORE;
  return {
    ...node,
    total: { ...node.total, vcores: Math.floor(total) },
    ...(node.allocated && { allocated: { ...node.allocated, vcores: Math.floor(total) - freeCores } }),
    ...(spareMillicores > 0 && { spareMillicores }),
  };
}
