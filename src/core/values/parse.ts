import { printParseErrorCode, visit } from 'jsonc-parser';
import { CountersignError } from '../error.js';
import { JsonNumber, type Json } from './json.js';

export const maxJsonDepth = 32;
export const maxJsonValues = 50_000;

type Container = Json[] | Record<string, Json>;

// Nothing to inherit, so `__proto__` and `constructor` are keys like any other.
const emptyPrototype = Object.create(null) as object;

/** Strict JSON with exact numbers. Errors give a position and never quote the text. */
export function parseJson(text: string, bounds = { depth: maxJsonDepth, values: maxJsonValues }): Json {
  const root: Json[] = [];
  const parents: Container[] = [];
  let current: Container = root;
  let key = '';
  let values = 0;

  function add(value: Json): void {
    if (++values > bounds.values) {
      throw new CountersignError('too_many_values', `The JSON holds more than ${bounds.values} values.`);
    }
    if (Array.isArray(current)) current.push(value);
    else current[key] = value;
  }

  function open(container: Container): void {
    add(container);
    if (parents.push(current) > bounds.depth) {
      throw new CountersignError('too_deep', `The JSON is nested more than ${bounds.depth} deep.`);
    }
    current = container;
  }

  function close(): void {
    current = parents.pop() ?? root;
  }

  visit(
    text,
    {
      onObjectBegin: () => {
        open(Object.create(emptyPrototype) as Container);
      },
      onArrayBegin: () => {
        open([]);
      },
      onObjectEnd: close,
      onArrayEnd: close,
      onObjectProperty: (name, _offset, _length, line, column) => {
        if (name in current) {
          throw new CountersignError('duplicate_key', `A key is repeated at ${position(line, column)}.`);
        }
        key = name;
      },
      onLiteralValue: (value: string | number | boolean | null, offset, length) => {
        if (typeof value === 'number') add(new JsonNumber(text.slice(offset, offset + length)));
        // The scanner joins a string at each escape, and unless it is read anew, the pieces take 20 times its size.
        else if (typeof value === 'string' && value.length + 2 < length)
          add(JSON.parse(text.slice(offset, offset + length)) as string);
        else add(value);
      },
      onError: (code, _offset, _length, line, column) => {
        const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
        throw new CountersignError(
          'invalid_json',
          `Not valid JSON at ${position(line, column)}: ${cause.toLowerCase()}.`,
        );
      },
    },
    { disallowComments: true },
  );
  return root[0] ?? null;
}

function position(line: number, column: number): string {
  return `line ${line + 1}, column ${column + 1}`;
}
