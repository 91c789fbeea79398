import { Decimal } from '../../values/decimal.js';
import { maxBuiltCharacters, maxComputedDigits } from '../bounds.js';
import { countCodePoints } from '../conformance.js';
import { elementOf, integerType, isJoined, maxLengthOf, type Type } from '../type.js';
import { literalText, scanSteps, strict, type Builtin, type Parameter } from './builtin.js';
import type { Node } from '../node.js';

/** Places count code points, so these functions take a string apart, at a step for each character. */
function characterCost(args: readonly Node[]): number {
  return args.reduce((sum, { type }) => sum + maxLengthOf(type), 5);
}

function textOf(maxLength: number, joined: boolean): Type {
  return { kind: 'string', maxLength, ...(joined && { joined }) };
}

function partOf(text: Type): Type {
  return textOf(maxLengthOf(text), isJoined(text));
}

/** The overloads with and without a last parameter. */
function withOptional(last: Parameter, builtin: Builtin): Builtin[] {
  return [builtin, { ...builtin, parameters: [...builtin.parameters, last] }];
}

function substring(text: string, from: string, to?: string): string | undefined {
  const characters = Array.from(text);
  const [start, end] = [Number(from), Number(to ?? characters.length)];
  return 0 <= start && start <= end && end <= characters.length
    ? characters.slice(start, end).join('')
    : undefined;
}

function charAt(text: string, at: string): string | undefined {
  return substring(text, at, Number(at) === countCodePoints(text) ? at : String(Number(at) + 1));
}

function search(name: 'indexOf' | 'lastIndexOf'): Builtin[] {
  return withOptional('integer', {
    name,
    parameters: ['string', 'string'],
    result: integerType,
    // At worst, the part is compared at every place.
    cost: (args) =>
      characterCost(args) + (args[0] && args[1] ? maxLengthOf(args[0].type) * scanSteps(args[1].type) : 0),
    implementation: strict((text: string, part: string, from?: string) => {
      const skipped = from === undefined ? undefined : substring(text, '0', from);
      if (from !== undefined && skipped === undefined) return undefined;
      const at = text[name](part, skipped?.length);
      return String(at < 0 ? at : countCodePoints(text.slice(0, at)));
    }),
  });
}

/** A negative count is no limit. */
function countOf(limit: string): number {
  return Number(limit) < 0 ? Infinity : Number(limit);
}

/** At most `count` pieces, of which the last is the rest of the text. */
function limited(pieces: string[], separator: string, count: number): string[] {
  if (pieces.length <= count) return pieces;
  return count === 0 ? [] : [...pieces.slice(0, count - 1), pieces.slice(count - 1).join(separator)];
}

function split(text: string, separator: string, limit = '-1'): string[] {
  return limited(separator === '' ? Array.from(text) : text.split(separator), separator, countOf(limit));
}

/** Measures before it builds, so that a result that is too long takes no memory. */
function joinWithin(maxLength: number, pieces: readonly string[], separator: string): string | undefined {
  let length = countCodePoints(separator) * (pieces.length - 1);
  const fits = pieces.every((piece) => (length += countCodePoints(piece)) <= maxLength);
  return fits ? pieces.join(separator) : undefined;
}

function replacedLength([text, old, replacement]: readonly Node[]): number {
  const [length = 0, added = 0] = [text, replacement].map((arg) => (arg ? maxLengthOf(arg.type) : 0));
  const removed = countCodePoints(literalText(old) ?? '');
  const places = removed === 0 ? length + 1 : Math.floor(length / removed);
  return Math.min(length + places * Math.max(added - removed, 0), Math.max(length, maxBuiltCharacters));
}

function joinedLength([list, separator]: readonly Node[]): number {
  if (!list) return 0;
  const each = maxLengthOf(elementOf(list.type)) + (separator ? maxLengthOf(separator.type) : 0);
  return Math.min(maxLengthOf(list.type) * each, maxBuiltCharacters);
}

const escapes: Readonly<Record<string, string>> = {
  '\x07': '\\a',
  '\b': '\\b',
  '\f': '\\f',
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
  '\v': '\\v',
  '\\': '\\\\',
  '"': '\\"',
};

/** A number as a clause of `format` prints it. The second argument is a literal. */
function clause(
  name: string,
  from: Parameter,
  maxLength: number,
  print: (number: string, by: number) => string,
): Builtin {
  return {
    name,
    parameters: [from, 'integer'],
    result: textOf(maxLength, false),
    cost: () => 60,
    implementation: strict((number: string, by: string) => print(number, Number(by))),
  };
}

export const stringExtensions: readonly Builtin[] = [
  {
    name: 'charAt',
    parameters: ['string', 'integer'],
    result: textOf(1, false),
    cost: characterCost,
    implementation: strict(charAt),
  },
  ...search('indexOf'),
  ...search('lastIndexOf'),
  ...withOptional('integer', {
    name: 'substring',
    parameters: ['string', 'integer'],
    result: partOf,
    cost: characterCost,
    implementation: strict(substring),
  }),
  ...withOptional('integer', {
    name: 'split',
    parameters: ['string', 'string'],
    result: (text) => ({ kind: 'list', element: partOf(text), maxLength: maxLengthOf(text) + 1 }),
    cost: characterCost,
    implementation: strict(split),
  }),
  ...withOptional('integer', {
    name: 'replace',
    parameters: ['string', 'string', 'string'],
    result: partOf,
    // Putting a value into a template joins it to the rest, as `+` does.
    refine: (type, args) => textOf(replacedLength(args), isJoined(type) || args[2]?.kind !== 'literal'),
    cost: (args) => 2 * characterCost(args) + replacedLength(args) / 8,
    implementation: (args, compile) => {
      const maxLength = replacedLength(args);
      return strict((text: string, old: string, replacement: string, limit: string = '-1') => {
        const pieces = old === '' ? ['', ...Array.from(text), ''] : text.split(old);
        return joinWithin(maxLength, limited(pieces, old, countOf(limit) + 1), replacement);
      })(args, compile);
    },
  }),
  ...withOptional('string', {
    name: 'join',
    parameters: ['list'],
    result: (list) => (elementOf(list).kind === 'string' || maxLengthOf(list) === 0 ? list : undefined),
    refine: (_, args) => textOf(joinedLength(args), true),
    usage: "Give it a list of strings, as in `items.map(item, string(item)).join(', ')`.",
    cost: (args) =>
      characterCost(args) + joinedLength(args) / 8 + (args[0] ? scanSteps(elementOf(args[0].type)) : 0),
    implementation: (args, compile) => {
      const maxLength = joinedLength(args);
      return strict((pieces: string[], separator: string = '') => joinWithin(maxLength, pieces, separator))(
        args,
        compile,
      );
    },
  }),
  {
    name: 'reverse',
    parameters: ['string'],
    result: partOf,
    cost: characterCost,
    implementation: strict((text: string) => Array.from(text).reverse().join('')),
  },
  {
    name: 'strings.quote',
    parameters: ['string'],
    result: (text) => textOf(2 * maxLengthOf(text) + 2, isJoined(text)),
    cost: characterCost,
    implementation: strict(
      (text: string) => `"${Array.from(text, (each) => escapes[each] ?? each).join('')}"`,
    ),
  },
  clause('#fixed', 'number', 2 * maxComputedDigits + 3, (number, places) =>
    new Decimal(number).toFixed(places),
  ),
  clause('#radix', 'integer', 4 * maxComputedDigits, (number, base) =>
    BigInt(new Decimal(number).toFixed()).toString(base),
  ),
];
