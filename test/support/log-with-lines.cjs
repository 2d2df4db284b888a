// Loaded before each example of the manual, and by its workers. It makes console.log print one line of JSON that also
// says which line of the example called it.
const { format } = require('node:util');

console.log = (...values) => {
  const line = Number(new Error().stack.match(/example\.mjs:(\d+)/)?.[1]);
  process.stdout.write(`${JSON.stringify({ line, text: format(...values) })}\n`);
};
