import { canonicalDecimal } from '../../values/decimal.js';
import { maxComputedDigits, maxIdCharacters } from '../bounds.js';
import { isJoined, type Type } from '../type.js';
import { prepared, type Builtin } from './builtin.js';

const escapedCharacters = '%3A'.length;
const stepsPerPart = 20;

/** The most characters in a part before it is escaped; `undefined` if the type can be no part. */
function partLength(type: Type): number | undefined {
  if (type.kind === 'string') return type.maxLength;
  if (type.kind === 'record') return maxIdCharacters;
  return type.kind === 'integer' ? '-'.length + maxComputedDigits : undefined;
}

function keyType(...parts: Type[]): Type | undefined {
  const lengths = parts.map(partLength);
  if (!lengths.every((length) => length !== undefined)) return undefined;
  const maxLength = lengths.reduce((sum, length) => sum + ':'.length + length * escapedCharacters);
  return { kind: 'string', maxLength, ...(parts.some(isJoined) && { joined: true }) };
}

function escapePart(part: string): string {
  return part.replaceAll('%', '%25').replaceAll(':', '%3A');
}

export const keys: readonly Builtin[] = [
  {
    name: 'key',
    parameters: ['any'],
    variadic: true,
    result: keyType,
    usage: 'The parts of a key are strings, integers and references.',
    cost: (args) => args.reduce((sum, { type }) => sum + stepsPerPart + (partLength(type) ?? 0) / 2, 0),
    implementation: prepared(
      (...args) =>
        (...parts: string[]) =>
          parts
            .map((part, at) => (args[at]?.type.kind === 'integer' ? canonicalDecimal(part) : part))
            // The first is usually a user name, which may hold colons. Counting from the end still finds it.
            .map((part, at) => (at === 0 ? part : escapePart(part)))
            .join(':'),
    ),
  },
];
