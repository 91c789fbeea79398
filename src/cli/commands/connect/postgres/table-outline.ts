/** What a contract can say about a table, from the catalog alone. */
import { z } from 'zod';
import {
  maxEntityFields,
  maxEnumValues,
  maxStringCharacters,
  maxTextCharacters,
} from '../../../../core/contract/bounds.js';
import { maxFractionDigits } from '../../../../core/values/decimal.js';
import {
  isSameTable,
  isView,
  type Column,
  type ColumnType,
  type Relation,
} from '../../../../store/tables/catalog.js';
import { showName, showTable } from '../../../../store/tables/problem.js';
import { canBeKey } from '../../../../store/tables/row-key.js';
import { snakeCase } from '../names.js';

const typeSchema = z.object({
  type: z.string(),
  max_length: z.number().optional(),
  precision: z.number().optional(),
  values: z.array(z.string()).optional(),
});

const definitionSchema = typeSchema.extend({
  items: typeSchema.optional(),
  optional: z.literal(true).optional(),
  sensitive: z.literal(true).optional(),
  description: z.string().optional(),
});

/** This is also the stored form, in `postgres.lock.json`. */
export const tableOutlineSchema = z.object({
  schema: z.string(),
  name: z.string(),
  description: z.string().optional(),
  /** The columns that make a row's id. */
  key: z.array(z.string()),
  /** The contract has to name them, since they are not the primary key. */
  statesKey: z.boolean(),
  columns: z.array(z.object({ name: z.string(), definition: definitionSchema })),
  /** Each has its columns in the order of its target's key. */
  references: z.array(z.object({ columns: z.array(z.string()), table: z.string() })),
});

export type TableOutline = z.infer<typeof tableOutlineSchema>;
type Definition = z.infer<typeof definitionSchema>;

export interface LeftOut {
  readonly table: string;
  /** Absent: the whole table. */
  readonly column?: string;
  readonly why: string;
}

/** The most digits that always fit an `integer`. */
const integerDigits = 18;
const secretName = /(^|_)(password|passwd|secret|token|api_key|private_key)(_(hash|digest))?$/;

/** `relations` holds the targets of its foreign keys. What cannot be outlined is added to `leftOut`. */
export function outlineTable(
  relation: Relation,
  relations: readonly Relation[],
  leftOut: LeftOut[],
): TableOutline | undefined {
  const table = showTable(relation);
  const key = keyOf(relation);
  const why = whyNoEntity(relation, key);
  if (why !== undefined || !key) {
    leftOut.push({ table, why: why ?? whyNoKey(relation) });
    return undefined;
  }

  const columns: TableOutline['columns'] = [];
  for (const column of relation.columns) {
    const found =
      columns.length < maxEntityFields
        ? (whyOnlyInId(relation, key, column) ?? definitionOf(column))
        : `An entity has at most ${maxEntityFields} fields.`;
    if (typeof found === 'string') leftOut.push({ table, column: column.name, why: found });
    else columns.push({ name: column.name, definition: found });
  }

  const references = relation.foreignKeys.flatMap((foreignKey) => {
    const target = relations.find((each) => isSameTable(each, foreignKey.target));
    const targetKey = (target && keyOf(target)) ?? [];
    const inOrder = targetKey.flatMap(
      (name) => foreignKey.columns[foreignKey.targetColumns.indexOf(name)] ?? [],
    );
    if (inOrder.length === targetKey.length && inOrder.length === foreignKey.columns.length)
      return [{ columns: inOrder, table: showTable(foreignKey.target) }];
    leftOut.push({
      table: `${table}, foreign key ${showName(foreignKey.name)}`,
      why: `It does not hold the id of a row of ${showTable(foreignKey.target)}, so its columns are plain fields.`,
    });
    return [];
  });

  const { schema, name, comment } = relation;
  const statesKey = !relation.primaryKey && !(isView(relation) && key.join() === 'id');
  return { schema, name, description: descriptionOf(comment), key, statesKey, columns, references };
}

/** The primary key; else a unique index that is as good as one; else a view's `id`. */
function keyOf(relation: Relation): string[] | undefined {
  if (relation.primaryKey) return [...relation.primaryKey];
  if (isView(relation) && relation.columns.some(({ name }) => name === 'id')) return ['id'];
  for (const { isUnique, isPartial, columns: names } of relation.indexes) {
    const columns = names.flatMap((name) => relation.columns.find((column) => column.name === name) ?? []);
    const isWhole =
      columns.length === names.length &&
      columns.every((column) => canBeKey(column) && (column.notNull || isView(relation)));
    if (isUnique && !isPartial && isWhole) return columns.map(({ name }) => name);
  }
  return undefined;
}

function whyNoEntity(relation: Relation, key: readonly string[] = []): string | undefined {
  if (relation.isPartition) return 'It is a partition. Its rows are those of its parent.';
  if ([relation.schema, relation.name, ...key].some(hasControls))
    return 'Its name or its key has a control character.';
  if (!relation.columns.some(({ may }) => may.select)) return 'The role in DATABASE_URL may not read it.';
  if (relation.kind === 'foreign') return 'It is a foreign table, so no key or lock covers its rows.';
  return undefined;
}

function whyNoKey(relation: Relation): string {
  return isView(relation)
    ? 'It is a view with no column id. Write its entity by hand, and name the columns that tell its rows apart in `key`.'
    : 'It has no primary key, nor a unique index on columns that are NOT NULL, so its rows have no ids.';
}

/** As a field, the serial of a key such as `(id, created_at)` would be a create's to choose, and could take the application's next. */
function whyOnlyInId({ foreignKeys }: Relation, key: readonly string[], column: Column): string | undefined {
  const { name, identity, hasDefault } = column;
  const isMade = identity !== null || (hasDefault && name === 'id');
  if (
    !isMade ||
    key.length < 2 ||
    !key.includes(name) ||
    foreignKeys.some(({ columns }) => columns.includes(name))
  )
    return undefined;
  return "The database makes it, and it is part of the record's id.";
}

/** A definition, or why there is none. */
function definitionOf({ name, type, declared, notNull, comment, may }: Column): Definition | string {
  if (!may.select) return 'The role in DATABASE_URL may not read it.';
  if (hasControls(name)) return 'Its name has a control character.';
  const own = typeOf(type.element ?? type);
  if (!own) {
    return (type.element ?? type).kind === 'json'
      ? `The catalog does not say what is in this ${declared}. Add a field of type object, map or list by hand.`
      : `No type of field suits ${declared}.`;
  }
  const isSecret = type.kind !== 'uuid' && own.type === 'string' && secretName.test(snakeCase(name, ''));
  return {
    ...(type.element ? { type: 'list', items: own } : own),
    ...(!notNull && { optional: true }),
    ...(isSecret && { sensitive: true }),
    description: descriptionOf(comment),
  };
}

function typeOf({
  kind,
  name,
  length,
  precision = 0,
  scale,
  labels = [],
}: ColumnType): z.infer<typeof typeSchema> | undefined {
  switch (kind) {
    case 'integer':
    case 'boolean':
    case 'date':
      return { type: kind };
    case 'timestamp':
    case 'timestamptz':
      return { type: 'datetime' };
    case 'money':
      return { type: 'currency' };
    case 'float':
    case 'numeric':
      if (scale === undefined) return { type: 'decimal' };
      if (scale <= 0 && precision - scale <= integerDigits) return { type: 'integer' };
      return { type: 'decimal', precision: Math.min(Math.max(scale, 0), maxFractionDigits) };
    case 'enum':
      if (labels.length === 0 || labels.length > maxEnumValues || labels.includes(''))
        return { type: 'string' };
      return { type: 'enum', values: [...labels] };
    case 'json':
    case 'array':
      return undefined;
    default:
      if (name === 'bytea' || name === 'tsvector') return undefined;
      return { type: 'string', max_length: length && Math.min(length, maxStringCharacters) };
  }
}

function descriptionOf(comment: string | null): string | undefined {
  const text = (comment ?? '').replace(/[\s\p{Cc}]+/gu, ' ').trim();
  if (text.length <= maxTextCharacters) return text || undefined;
  return `${text.slice(0, maxTextCharacters - 1).replace(/\p{Cs}$/u, '')}…`;
}

function hasControls(name: string): boolean {
  return /\p{Cc}/u.test(name);
}
