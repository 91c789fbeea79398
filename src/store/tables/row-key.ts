/**
 * A row has one id: the text of its key, with the parts of a composite one joined as `key()` joins them.
 * Other spellings that PostgreSQL would take for that key, such as `01` or a UUID in capitals, are not ids. They
 * still find the row, so that a rule which asks whether it is absent is not told that it is.
 */
import { isRecordId } from '../../core/decision/state/term.js';
import { canonicalDecimal } from '../../core/values/decimal.js';
import { isDate, parseInstant } from '../../core/values/instant.js';
import type { Column, ColumnType } from './catalog.js';
import { canHold, castSql, columnSql, compareSql, textSql } from './column-values.js';

const integerBits: Readonly<Record<string, bigint>> = { int2: 15n, int4: 31n, int8: 63n };

export function canBeKey({ type }: Column): boolean {
  return canHold(type, { type: 'reference', entity: '' });
}

/** False if texts that differ can be equal in this column. */
export function isExact({ type, isDeterministic }: Column): boolean {
  return isDeterministic && type.kind !== 'citext';
}

/** SQL for the id that these columns of `row` make. It is NULL if one of them is. */
export function idSql(columns: readonly Column[], row: string): string {
  const parts = columns.map((column, place) => {
    const text = `${textSql(column.type, columnSql(column, row))} COLLATE "C"`;
    return place === 0 ? text : `replace(replace(${text}, '%', '%25'), ':', '%3A')`;
  });
  return `(${parts.join(` || ':' || `)})`;
}

/** True where the columns of `row` equal these parts, each of which is SQL for a text that `keyOf` gave. */
export function matchSql(columns: readonly Column[], row: string, parts: readonly string[]): string {
  const tests = columns.map((column, place) =>
    compareSql(column, row, '=', castSql(column.type, parts[place] ?? 'NULL')),
  );
  return `(${tests.join(' AND ')})`;
}

/** A text for each column, which casts without an error; `undefined` if no row can have this id. */
export function keyOf(columns: readonly Column[], id: string): string[] | undefined {
  if (!isRecordId(id)) return undefined;
  const pieces = id.split(':');
  const later = columns.length > 1 ? pieces.splice(1 - columns.length) : [];
  if (pieces.length === 0) return undefined;
  const texts = [pieces.join(':'), ...later.map((part) => part.replace(/%25|%3A/gi, decodeURIComponent))];
  const parts = columns.map(({ type }, place) => castableText(type, texts[place] ?? ''));
  return parts.every((part) => part !== undefined) ? parts : undefined;
}

/** The value that a text stands for in a column of this type, as a text that casts; `undefined` if there is none. */
export function castableText(type: ColumnType, text: string): string | undefined {
  const trimmed = text.trim();
  switch (type.kind) {
    case 'integer': {
      const number = numberOf(trimmed);
      if (number === undefined || number.includes('.')) return undefined;
      const bound = 1n << (integerBits[type.name] ?? 0n);
      return BigInt(number) >= -bound && BigInt(number) < bound ? number : undefined;
    }
    case 'numeric':
      return numberOf(trimmed);
    case 'uuid': {
      const digits = trimmed.replace(/^\{(.*)\}$/, '$1').replaceAll('-', '');
      return /^[\da-f]{32}$/i.test(digits) ? digits : undefined;
    }
    case 'date':
      return isDate(trimmed) && !trimmed.startsWith('0000') ? trimmed : undefined;
    case 'timestamp':
    case 'timestamptz': {
      const instant = parseInstant(trimmed);
      return instant?.startsWith('0000') ? undefined : instant;
    }
    case 'boolean':
      return text === 'true' || text === 'false' ? text : undefined;
    case 'enum':
      return type.labels?.includes(text) ? text : undefined;
    default:
      return text.isWellFormed() && !text.includes('\0') ? text : undefined;
  }
}

/** PostgreSQL 16 also reads `1_000` and `0x10`. */
function numberOf(text: string): string | undefined {
  const digits = text.replaceAll('_', '');
  const isNumber = /^[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i.test(
    digits,
  );
  return isNumber && digits.length <= 1000 ? canonicalDecimal(digits.replace(/^\+/, '')) : undefined;
}
