import type { Shape } from '../../../core/contract/contract.js';
import { CountersignError } from '../../../core/error.js';
import { isJsonArray, isJsonObject, type Json } from '../../../core/values/json.js';
import { parseJson } from '../../../core/values/parse.js';
import { readDateCell, type DateOptions } from './date-cell.js';
import {
  NumberColumn,
  shortened,
  shortenedAdvice,
  type ParsedCell,
  type DecimalMark,
} from './number-cell.js';
import { matchName } from './source.js';

export interface Notation extends DateOptions {
  readonly decimal?: DecimalMark;
  readonly pointIsUsual: boolean;
}

export type CellReader = (cell: string) => ParsedCell<Json>;

const spreadsheetError = /^#(?:N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!|SPILL!)$/;

/** Turns one column's cells into the JSON that a proposal would carry. */
export function cellReader(shape: Shape, notation: Notation): CellReader {
  const read = typedReader(shape, notation);
  return (cell) => {
    if (spreadsheetError.test(cell)) return { advice: "holds a spreadsheet's error in place of a value" };
    // `="007"` is how exports keep a spreadsheet from dropping leading zeros.
    const text = /^="([^"]*)"$/.exec(cell)?.[1] ?? cell;
    return read(shape.type === 'string' ? text : text.trim());
  };
}

/** JSON is taken as it is, except for texts of a kind that an option speaks of, at any depth. */
export function readNotation(shape: Shape, json: Json, notation: Notation): ParsedCell<Json> {
  const { decimal, dates, utcOffset } = notation;
  if (!(decimal ?? dates ?? utcOffset)) return { value: json };
  if (typeof json === 'string') {
    const isNumber = ['integer', 'decimal', 'currency'].includes(shape.type);
    const option =
      shape.type === 'date' ? dates : shape.type === 'datetime' ? (dates ?? utcOffset) : isNumber && decimal;
    return option ? typedReader(shape, notation)(json.trim()) : { value: json };
  }
  if (!isJsonArray(json) && !isJsonObject(json)) return { value: json };
  const entries: [string, Json][] = [];
  for (const [key, member] of Object.entries(json)) {
    const inner = 'items' in shape ? shape.items : 'fields' in shape && shape.fields.get(key)?.shape;
    const read = inner ? readNotation(inner, member, notation) : { value: member };
    if ('advice' in read) return { advice: `holds a value that ${read.advice}` };
    entries.push([key, read.value]);
  }
  return { value: isJsonArray(json) ? entries.map(([, value]) => value) : Object.fromEntries(entries) };
}

function typedReader(shape: Shape, notation: Notation): CellReader {
  switch (shape.type) {
    case 'string':
    case 'reference':
      return (value) =>
        shortened.test(value) && value.includes('E+') ? { advice: shortenedAdvice } : { value };
    case 'enum':
      return (cell) => ({ value: matchName(cell, shape.values) ?? cell });
    case 'boolean':
      return (cell) => ({
        value: /^(?:true|yes|[ty1])$/i.test(cell) || (/^(?:false|no|[fn0])$/i.test(cell) ? false : cell),
      });
    case 'date':
      return (cell) => readDateCell('date', cell, notation);
    case 'datetime':
      return (cell) => readDateCell('datetime', cell, notation);
    case 'integer':
    case 'decimal':
    case 'currency': {
      const column = new NumberColumn(shape, notation.decimal, notation.pointIsUsual);
      return (cell) => column.read(cell);
    }
    default:
      return (cell) => {
        const nested = readNested(cell);
        return 'value' in nested ? readNotation(shape, nested.value, notation) : nested;
      };
  }
}

function readNested(cell: string): ParsedCell<Json> {
  try {
    const value = parseJson(cell);
    return value === null ? { advice: 'must be JSON other than null, or empty' } : { value };
  } catch (error) {
    if (!(error instanceof CountersignError)) throw error;
    return { advice: `must be JSON. ${error.message.replace('line 1, ', '').replace(/\.$/, '')}` };
  }
}
