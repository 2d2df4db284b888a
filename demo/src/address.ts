// The page's address, which follows the controls so that a reload or a copied link gives the same view.

/** Safari throws if the address changes more than 100 times in 30 seconds. */
const LEAST_INTERVAL_MS = 350;

const fields = new URLSearchParams(location.search);
let isResting = false;

export const readAddress = (): URLSearchParams => new URLSearchParams(fields);

function publish(): void {
  const query = String(fields).replaceAll('%2C', ',').replaceAll('%3A', ':');
  if (isResting || query === location.search.slice(1)) return;
  history.replaceState(null, '', `${location.pathname}${query && '?'}${query}${location.hash}`);
  isResting = true;
  setTimeout(() => {
    isResting = false;
    publish();
  }, LEAST_INTERVAL_MS);
}

/** A field whose value is undefined is taken out. */
export function writeAddress(changes: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) fields.delete(name);
    else fields.set(name, String(value));
  }
  publish();
}
