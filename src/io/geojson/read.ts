// GeoJSON as a table: a column for each property that any feature has, then the ids and the geometries.
import { isObject } from '../json.js';
import type { Input } from '../source.js';
import { type Batch, type Column, isMissing, type OnProgress, type Table } from '../table.js';
import { type Feature, type FeatureBatch, readFeatures } from './features.js';

/** A file of up to this many pieces, 32 MB, is kept in memory to spare parsing it again. */
const KEPT_BATCHES = 512;

function valueIn({ name, role, geometry }: Column, feature: Feature): unknown {
  if (role === 'feature') return feature;
  if (role === 'id') return feature.id;
  if (geometry) return feature.geometry;
  const { properties } = feature;
  return isObject(properties) && Object.hasOwn(properties, name) ? properties[name] : null;
}

/** The `crs` member that RFC 7946 dropped is still common, and names its system by a URN. */
function crsOf({ crs }: Record<string, unknown> = {}): null | undefined {
  return isMissing(crs) || /CRS84|EPSG:+4326/.test(JSON.stringify(crs)) ? undefined : null;
}

export async function openGeoJson(
  input: Input,
  given: 'geojson' | 'geojsonl',
  onProgress?: OnProgress,
): Promise<Table> {
  const names = new Set<string>();
  const lines: number[] = [];
  let kept: FeatureBatch[] | undefined = [];
  let members: Record<string, unknown> | undefined;
  let hasIds = false;
  for await (const batch of readFeatures(input, onProgress)) {
    for (const [at, { id, properties }] of batch.features.entries()) {
      lines.push(batch.lines[at]);
      hasIds ||= id !== undefined;
      if (isObject(properties)) for (const name of Object.keys(properties)) names.add(name);
    }
    members ??= batch.members;
    if (kept && kept.push(batch) > KEPT_BATCHES) kept = undefined;
  }

  const type = { kind: 'json' } as const;
  const unused = (name: string): string => (names.has(name) ? unused(`feature_${name}`) : name);
  const columns: Column[] = [
    ...(hasIds ? [{ name: unused('id'), type, role: 'id' as const }] : []),
    ...[...names].map((name) => ({ name, type })),
    { name: unused('geometry'), type, geometry: { encoding: 'geojson', crs: crsOf(members) } },
    { name: '', type, role: 'feature' },
  ];
  return {
    format: members ? 'geojson' : lines.length > 1 ? 'geojsonl' : given,
    columns,
    named: true,
    count: lines.length,
    members,
    notices: [],
    place: (row) => `line ${lines[row]}, feature ${row + 1}`,
    async *batches(wanted, onBatchProgress): AsyncGenerator<Batch> {
      for await (const { features } of kept ?? readFeatures(input, onBatchProgress)) {
        const values = wanted.map((index) => features.map((feature) => valueIn(columns[index], feature)));
        yield { length: features.length, values };
      }
    },
  };
}
