export { type Path, readItems } from '../node/read-paths.js';
export * from './io.js';
