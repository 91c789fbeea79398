import type { Column } from '../../core/contract/read-condition.js';
import { storedForms, type Scope } from '../../core/decision/state/scope.js';
import { unfitValue } from '../../core/values/value.js';

type Parameter = string | number | readonly string[];

/** The values of one statement. Nothing from a caller or a contract is written into its text. */
export class Parameters {
  readonly values: Parameter[] = [];

  add(value: Parameter, type: string): string {
    return `$${String(this.values.push(value))}::${type}`;
  }
}

/** A condition that is true exactly where `inScope` is, and never NULL. `row` has `id` and `data`. */
export function scopeSql(scope: Scope, row: string, parameters: Parameters): string {
  if (typeof scope === 'boolean') return String(scope);
  switch (scope.kind) {
    case 'all':
    case 'any': {
      const parts = scope.parts.map((part) => scopeSql(part, row, parameters));
      return `(${parts.join(scope.kind === 'all' ? ' AND ' : ' OR ')})`;
    }
    case 'present': {
      if (scope.field === 'id') return String(!scope.negated);
      const field = parameters.add(scope.field, 'text');
      if (scope.negated) return `(NOT ${row}.data ? ${field})`;
      return `coalesce(${row}.data -> ${field} <> ${parameters.add(JSON.stringify(unfitValue), 'jsonb')}, false)`;
    }
    case 'among': {
      const values = parameters.add(storable(scope.values), `${sqlType(scope.column)}[]`);
      return compare(scope.column, `${scope.negated ? '<> ALL' : '= ANY'} (${values})`, row, parameters);
    }
    case 'order': {
      const bound = parameters.add(scope.bound, sqlType(scope.column));
      return compare(scope.column, `${scope.operator} ${bound}`, row, parameters);
    }
  }
}

/** No stored text holds NUL or a lone surrogate: PostgreSQL refuses one, and the driver alters the other. */
export function storable(texts: Iterable<string>): string[] {
  return [...texts].filter((text) => text.isWellFormed() && !text.includes('\0'));
}

// CASE is the only construct that promises to test a value's form before it is cast.
function compare(column: Column, test: string, row: string, parameters: Parameters): string {
  if (column.field === 'id') return `(${row}.id ${test})`;
  const field = parameters.add(column.field, 'text');
  const text = `(${row}.data ->> ${field}) COLLATE "C"`;
  const form = storedForms[column.domain];
  const guards = [
    `jsonb_typeof(${row}.data -> ${field}) = '${column.domain === 'boolean' ? 'boolean' : 'string'}'`,
    ...(form ? [`${text} ~ ${parameters.add(form.source, 'text')}`] : []),
  ];
  return `CASE WHEN ${guards.join(' AND ')} THEN (${text})::${sqlType(column)} ${test} ELSE false END`;
}

function sqlType(column: Column): string {
  return column.domain === 'number' ? 'numeric' : 'text';
}
