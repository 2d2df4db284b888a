import { readdirSync, readFileSync } from 'node:fs';

export const pages = [
  'README.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

export const textOf = (page) => readFileSync(page, 'utf8');

/** The js blocks of the manual, each of which is a whole program. */
export const examples = pages.flatMap((page) =>
  [...textOf(page).matchAll(/^```js\n(.*?)^```/gms)].map(([, code], index) => ({ page, number: index + 1, code })),
);
