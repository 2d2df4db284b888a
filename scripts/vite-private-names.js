// Shortens the names of private members in the build, and so in the tests too. A user's minifier cannot, since
// `private` goes with the types. The source's `#name` would not do: it fails behind a Proxy, as in reactive stores, and
// a `#field` starts as undefined, which makes V8 box every number that it later holds.
// Every `this` within a class is taken to be its instance.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseSync, Visitor } from 'rolldown/utils';

const SOURCE = fileURLToPath(new URL('../src/', import.meta.url));

/** @typedef {{ name: string, start: number, end: number, isShorthand?: boolean }} Use */

/** @type {(node: any, visitors: import('rolldown/utils').VisitorObject) => void} */
const visit = (node, visitors) => new Visitor(visitors).visit(/** @type {any} */ ({ type: 'Program', body: [node] }));

/** @type {(file: string, code: string) => any[]} */
const classesIn = (file, code) =>
  parseSync(file, code)
    .program.body.map((/** @type {any} */ statement) => statement.declaration ?? statement)
    .filter(({ type }) => type === 'ClassDeclaration');

/**
 * The new names for a class in TypeScript. A subclass keeps its names, since its base has the numbers.
 * @type {(declaration: any) => Map<string, string>}
 */
function newNamesIn({ body, superClass }) {
  const names = new Map();
  if (superClass) return names;
  for (const member of body.body.flatMap((/** @type {any} */ each) => [each, ...(each.value?.params ?? [])])) {
    if (member.accessibility !== 'private' || member.static || member.kind === 'constructor') continue;
    const { name } = member.key ?? member.parameter.left ?? member.parameter;
    names.set(name, `_${names.size.toString(36)}`);
  }
  return names;
}

/**
 * Where a class in JavaScript names members of `this`, and the names that it reads from anything else, which could be
 * another instance.
 * @type {(declaration: any) => { uses: Use[], foreign: Set<string> }}
 */
function findUses(declaration) {
  /** @type {Use[]} */
  const uses = declaration.body.body.map((/** @type {any} */ { key }) => key);
  const [foreign, patternsOfThis] = [new Set(), new Set()];
  visit(declaration, {
    MemberExpression(/** @type {any} */ { object, property, computed }) {
      if (object.type === 'ThisExpression' && !computed) uses.push(property);
      else if (!computed) foreign.add(property.name);
    },
    VariableDeclarator: ({ id, init }) => void (init?.type === 'ThisExpression' && patternsOfThis.add(id)),
    ObjectPattern(/** @type {any} */ pattern) {
      for (const { key, shorthand } of pattern.properties) {
        if (patternsOfThis.has(pattern)) uses.push({ ...key, isShorthand: shorthand });
        else foreign.add(key?.name);
      }
    },
  });
  return { uses, foreign };
}

/** @returns {import('vite').Plugin} */
export function privateNames() {
  return {
    name: 'private-names',
    enforce: 'post',
    transform(code, id) {
      if (!id.endsWith('.ts') || !resolve(id).startsWith(SOURCE)) return null;
      const typed = classesIn(id, readFileSync(id, 'utf8'));
      const edits = classesIn('module.js', code).flatMap((declaration) => {
        const names = newNamesIn(typed.find((each) => each.id.name === declaration.id.name));
        const { uses, foreign } = findUses(declaration);
        return uses.filter(({ name }) => names.has(name) && !foreign.has(name)).map((use) => ({ ...use, names }));
      });
      for (const { name, start, end, isShorthand, names } of edits.sort((a, b) => b.start - a.start)) {
        code = code.slice(0, start) + names.get(name) + (isShorthand ? `: ${name}` : '') + code.slice(end);
      }
      return code;
    },
  };
}
