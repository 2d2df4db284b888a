// @ts-nocheck: a branch that is not taken may name a type that the program lacks.
// The types of the host that the public API names. Each is the program's own if it has one, from the DOM library,
// @types/node or @webgpu/types. Otherwise it is a few members that every real one has.

type IfGlobal<Name extends string, Present, Absent> =
  typeof globalThis extends Record<Name, unknown> ? Present : Absent;

export type GPUDevice = IfGlobal<
  'GPUDevice',
  globalThis.GPUDevice,
  { createComputePipeline(descriptor: never): unknown }
>;
export type GPUBuffer = IfGlobal<'GPUBuffer', globalThis.GPUBuffer, { readonly size: number; unmap(): unknown }>;
export type GPUCommandEncoder = IfGlobal<
  'GPUCommandEncoder',
  globalThis.GPUCommandEncoder,
  { beginComputePass(): unknown }
>;
export type AbortSignal = IfGlobal<'AbortSignal', globalThis.AbortSignal, { readonly aborted: boolean }>;
export type Event = IfGlobal<'Event', globalThis.Event, { readonly type: string }>;
export type ReadableStream<Chunk> = IfGlobal<'ReadableStream', globalThis.ReadableStream<Chunk>, AsyncIterable<Chunk>>;

interface BarePort {
  postMessage(message: unknown): void;
  addEventListener(type: string, listener: (event: Event) => void): void;
  start(): void;
  close(): void;
}

/** A program with the types of both Node and the DOM may transfer a port to either's kind of worker. */
export type MessagePort = IfGlobal<
  '__dirname',
  import('node:worker_threads').MessagePort & IfGlobal<'onmessage', globalThis.MessagePort, unknown>,
  IfGlobal<'MessagePort', globalThis.MessagePort, BarePort>
>;
