/** Values between a column and a record. Each travels as text, so that no number passes through a double. */
import pg from 'pg';
import { maxWrittenCharacters } from '../../core/contract/bounds.js';
import type { Shape } from '../../core/contract/contract.js';
import { readValue } from '../../core/contract/field-value.js';
import { CountersignError } from '../../core/error.js';
import { maxIdCharacters } from '../../core/expression/bounds.js';
import { showInstant } from '../../core/values/instant.js';
import { isJsonArray, JsonNumber, type Json } from '../../core/values/json.js';
import { parseJson } from '../../core/values/parse.js';
import { stringifyJson } from '../../core/values/stringify.js';
import { isList, isValues, own, unfitValue, type Value } from '../../core/values/value.js';
import type { Column, ColumnType, TypeKind } from './catalog.js';

const textKinds: readonly TypeKind[] = ['text', 'char', 'citext'];

/** The kinds of column that each type of field can be kept in. JSON can keep any. */
const kindsOf: Record<Shape['type'], readonly TypeKind[]> = {
  string: [...textKinds, 'uuid', 'enum', 'integer', 'other'],
  enum: [...textKinds, 'enum', 'integer'],
  reference: [
    ...textKinds,
    'uuid',
    'enum',
    'integer',
    'numeric',
    'date',
    'timestamp',
    'timestamptz',
    'boolean',
  ],
  integer: ['integer', 'numeric'],
  decimal: ['integer', 'numeric', 'money', 'float'],
  currency: ['integer', 'numeric', 'money'],
  boolean: ['boolean'],
  date: ['date'],
  datetime: ['timestamp', 'timestamptz'],
  list: [],
  map: [],
  object: [],
};

export function canHold(type: ColumnType, shape: Shape): boolean {
  if (type.kind === 'json') return shape.type !== 'reference';
  if (type.element)
    return shape.type === 'list' && !type.element.element && canHold(type.element, shape.items);
  return kindsOf[shape.type].includes(type.kind);
}

export function columnSql({ name }: Column, row: string): string {
  return `${row}.${pg.escapeIdentifier(name)}`;
}

/** Turns SQL for a text into SQL for a value of this type. An assignment then applies the column's length and domain. */
export function castSql(type: ColumnType, text: string): string {
  // The text of `money` depends on the server's locale.
  const via = type.kind === 'money' ? '::numeric' : type.element?.kind === 'money' ? '::numeric[]' : '';
  return `(${text})${via}::${type.sql}`;
}

/** A comparison by the type's own operator, which for `citext` is not on the search path. An index can serve it. */
export function compareSql(column: Column, row: string, operator: string, other: string): string {
  const { kind, schema, sql } = column.type;
  const name = kind === 'citext' ? `OPERATOR(${pg.escapeIdentifier(schema)}.${operator})` : operator;
  // A domain over an enum has no operators.
  return `${columnSql(column, row)}${kind === 'enum' ? `::${sql}` : ''} ${name} ${other}`;
}

/** SQL for the text of a value. Equal numbers have one text, and a time is in UTC. */
export function textSql(type: ColumnType, value: string): string {
  switch (type.kind) {
    case 'numeric':
    case 'money':
      return `trim_scale(${value}::numeric)::text`;
    case 'timestamptz':
      return `((to_json(${value} AT TIME ZONE 'UTC') #>> '{}') || 'Z')`;
    case 'timestamp':
      return `((to_json(${value}) #>> '{}') || 'Z')`;
    case 'date':
      return `(to_json(${value}) #>> '{}')`;
    case 'other':
      return `CASE WHEN num_nonnulls(${value}) = 1 THEN concat(${value}) END`;
    case 'array':
      // An array of several dimensions reads as something that fits no list.
      return `CASE WHEN array_ndims(${value}) > 1 THEN 'false' WHEN ${value} IS NOT NULL THEN to_json(ARRAY(
        SELECT ${textSql(type.element ?? type, 'item')} FROM unnest(${value}) WITH ORDINALITY AS items (item, place) ORDER BY place))::text END`;
    default:
      return `${value}::text`;
  }
}

/** The same, cut off just past what could fit, so that one huge value is never loaded. */
export function boundedTextSql(type: ColumnType, shape: Shape, value: string): string {
  const text = textSql(type, value);
  if (type.kind === 'json' || type.kind === 'array') return `left(${text}, ${maxWrittenCharacters})`;
  if (!textKinds.includes(type.kind) && type.kind !== 'other') return text;
  const longest =
    shape.type === 'string'
      ? shape.maxLength
      : Math.max(maxIdCharacters, ...(shape.type === 'enum' ? shape.values.map(({ length }) => length) : []));
  return `left(${text}, ${longest + 1})`;
}

/** The stored form of what `textSql` gave: `undefined` for JSON's null, and `unfitValue` if it breaks its shape. */
export function decodeValue(type: ColumnType, shape: Shape, text: string): Value | undefined {
  const json = jsonOf(type, shape, text);
  if (json === null) return undefined;
  return (json === undefined ? undefined : readValue(shape, json)) ?? unfitValue;
}

function jsonOf(type: ColumnType, shape: Shape, text: string): Json | undefined {
  if (type.kind === 'boolean' && shape.type === 'boolean') return text === 'true';
  // A float may have an exponent, which only a JSON number may.
  if (type.kind === 'float') return /\d/.test(text) ? new JsonNumber(text) : undefined;
  if (type.kind !== 'json' && type.kind !== 'array') return text;
  const json = parsed(text);
  const { element } = type;
  if (!element || shape.type !== 'list' || !isJsonArray(json)) return json;
  return json.map((item) => (typeof item === 'string' ? (jsonOf(element, shape.items, item) ?? null) : null));
}

function parsed(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof CountersignError) return undefined;
    throw error;
  }
}

/** The text that `castSql` turns into this value. */
export function encodeValue(type: ColumnType, shape: Shape, value: Value): string {
  if (type.kind === 'json') return stringifyJson(asJson(shape, value));
  const { element } = type;
  if (element && shape.type === 'list' && isList(value)) {
    const items = value.map((item) => encodeValue(element, shape.items, item).replace(/["\\]/g, '\\$&'));
    return `{${items.map((item) => `"${item}"`).join()}}`;
  }
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** As an application would write it: a number is a JSON number, digit for digit. */
function asJson(shape: Shape, value: Value): Json {
  if (isList(value)) return 'items' in shape ? value.map((item) => asJson(shape.items, item)) : value;
  if (isValues(value)) {
    const members = Object.keys(value).map((name): [string, Json] => {
      const inner = 'fields' in shape ? shape.fields.get(name)?.shape : 'items' in shape && shape.items;
      const member = own(value, name) ?? '';
      return [name, inner ? asJson(inner, member) : member];
    });
    return Object.fromEntries(members);
  }
  if (typeof value !== 'string') return value;
  if (shape.type === 'datetime') return showInstant(value);
  return ['integer', 'decimal', 'currency'].includes(shape.type) ? new JsonNumber(value) : value;
}
