import type { SchemaElement } from 'hyparquet';
import type { Field, ValueType } from '../table/table.js';

function leafElement(type: ValueType): Omit<SchemaElement, 'name'> {
  switch (type.kind) {
    case 'boolean':
      return { type: 'BOOLEAN' };
    case 'date':
      return { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } };
    case 'binary':
      return { type: 'BYTE_ARRAY' };
    case 'float':
      return { type: type.bits === 32 ? 'FLOAT' : 'DOUBLE' };
    case 'integer': {
      const { bits, signed } = type;
      const physical = bits === 64 ? 'INT64' : 'INT32';
      if (signed && bits >= 32) return { type: physical };
      return { type: physical, logical_type: { type: 'INTEGER', bitWidth: bits, isSigned: signed } };
    }
    case 'decimal': {
      const { precision, scale } = type;
      const bytes = Math.ceil((precision * Math.log2(10) + 1) / 8);
      const physical: Partial<SchemaElement> =
        precision <= 18 ? { type: 'INT64' } : { type: 'FIXED_LEN_BYTE_ARRAY', type_length: bytes };
      return {
        ...physical,
        converted_type: 'DECIMAL',
        precision,
        scale,
        logical_type: { type: 'DECIMAL', precision, scale },
      };
    }
    case 'time':
    case 'timestamp': {
      const { kind, unit, zone } = type;
      const meaning = kind === 'time' ? 'TIME' : 'TIMESTAMP';
      return {
        type: kind === 'time' && unit === 'MILLIS' ? 'INT32' : 'INT64',
        // Parquet requires the older annotation too, without which older readers see plain integers.
        converted_type: unit === 'NANOS' ? undefined : `${meaning}_${unit}`,
        logical_type: { type: meaning, unit, isAdjustedToUTC: zone !== null },
      };
    }
    default:
      return { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } };
  }
}

/** A field's subtree, depth first. What came from Parquet keeps its type, annotations and field id. */
export function schemaElements({ name, type, required }: Field): SchemaElement[] {
  const head = { ...type.parquet, name, repetition_type: required ? 'REQUIRED' : 'OPTIONAL' } as const;
  if (type.kind === 'struct')
    return [{ ...head, num_children: type.fields.length }, ...type.fields.flatMap(schemaElements)];
  if (type.kind === 'list') {
    return [
      { ...head, num_children: 1, converted_type: 'LIST', logical_type: { type: 'LIST' } },
      { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
      ...schemaElements({ ...type.item, name: 'element' }),
    ];
  }
  if (type.kind === 'map') {
    const [entry, ...members] = schemaElements(type.item);
    return [
      { ...head, num_children: 1, converted_type: 'MAP', logical_type: { type: 'MAP' } },
      { ...entry, name: 'key_value', repetition_type: 'REPEATED' },
      ...members,
    ];
  }
  // The library knows a decimal only by its older annotation, and gives 0 no bytes at all unless the width is fixed.
  if (type.kind === 'decimal' && (head.converted_type !== 'DECIMAL' || head.type === 'BYTE_ARRAY'))
    return [{ ...head, type_length: undefined, ...leafElement(type) }];
  return [type.parquet ? head : { ...leafElement(type), ...head }];
}
