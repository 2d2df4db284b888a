import { describe, expected } from '../../core/errors.js';
import { isRecord } from '../../core/fields.js';
import { checkId } from '../node.js';

/** An object in the JSON of a node or a pod. It knows its place, so that a message can name the node and the field. */
export class Fields {
  private constructor(
    readonly id: string,
    readonly values: Record<string, unknown>,
    private readonly place: string,
  ) {}

  /** The node or pod at `where` in a file, with its id under `idPath`. */
  static ofNode(node: unknown, where: string, ...idPath: string[]): Fields {
    if (!isRecord(node)) throw expected('INVALID_NODES', where, 'an object', node);
    const id = idPath.reduce<unknown>((value, key) => (isRecord(value) ? value[key] : undefined), node);
    const name = checkId([where, ...idPath].join('.'), Number.isSafeInteger(id) ? String(id) : id);
    return new Fields(name, node, `${node.kind === 'Pod' ? 'pod' : 'node'} ${describe(name)}: `);
  }

  nameOf(key: string): string {
    return this.place + key;
  }

  /** Undefined for a field that is absent or null. */
  get(key: string): unknown {
    return Object.hasOwn(this.values, key) ? (this.values[key] ?? undefined) : undefined;
  }

  refuse(key: string, expectation: string, value = this.values[key]): never {
    throw expected('INVALID_NODES', this.nameOf(key), expectation, value);
  }

  text(key: string, fallback?: string): string {
    const value = this.get(key) ?? fallback;
    return typeof value === 'string' ? value : this.refuse(key, 'a string');
  }

  /** One of some words, in any case. An unknown word must not pass for "not running". */
  choice(key: string, words: readonly string[]): string {
    const given = this.text(key).trim().toLowerCase();
    return words.find((word) => word.toLowerCase() === given) ?? this.refuse(key, `one of ${words.join(', ')}`);
  }

  /** An absent object is empty. */
  object(key: string): Fields {
    return this.child(key, this.get(key) ?? {});
  }

  /** An absent list is empty. */
  objects(key: string): Fields[] {
    return listOf(this.get(key)).map((value, index) => this.child(`${key}[${index}]`, value));
  }

  private child(key: string, value: unknown): Fields {
    return isRecord(value) ? new Fields(this.id, value, `${this.place}${key}.`) : this.refuse(key, 'an object', value);
  }
}

/** YARN's JSON, which is made from XML, may leave out an empty list and unwrap a list of one. */
export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}
