import { RE2JS, RE2JSException } from 're2js';
import { countCodePoints } from '../conformance.js';
import { canonicalDecimal, Decimal } from '../../values/decimal.js';
import type { ExpressionProblem } from '../expression.js';
import { maxComputedDigits, maxJoinedCharacters } from '../bounds.js';
import type { Node } from '../node.js';
import { booleanType, integerType, isJoined, maxLengthOf, type Type } from '../type.js';
import { literalText, prepared, scanCost, strict, type Builtin, type Parameter } from './builtin.js';

function textType(...types: Type[]): Type {
  const maxLength = types.reduce((sum, type) => sum + maxLengthOf(type), 0);
  return { kind: 'string', maxLength, ...((types.length > 1 || types.some(isJoined)) && { joined: true }) };
}

function search(name: string, method: 'startsWith' | 'endsWith' | 'includes'): Builtin {
  const implementation = strict((text: string, part: string) => text[method](part));
  return { name, parameters: ['string', 'string'], result: booleanType, cost: scanCost, implementation };
}

function rewrite(name: string, apply: (text: string) => string): Builtin {
  return { name, parameters: ['string'], result: textType, cost: scanCost, implementation: strict(apply) };
}

const visible = /\P{White_Space}/u;
/** The lookahead is tried once for each run of white space, so the search is linear. */
const lastVisible = /\P{White_Space}(?=\p{White_Space}*$)/u;

/** JavaScript's own also trims U+FEFF, and leaves U+0085. */
function trim(text: string): string {
  const last = lastVisible.exec(text);
  return last ? text.slice(text.search(visible), last.index + last[0].length) : '';
}

const truths = new Map([
  ...['1', 't', 'true', 'TRUE', 'True'].map((text) => [text, true] as const),
  ...['0', 'f', 'false', 'FALSE', 'False'].map((text) => [text, false] as const),
]);

const printedType: Type = { kind: 'string', maxLength: 2 * maxComputedDigits + '-.'.length };

function printer(from: Parameter, print: (value: string) => string): Builtin {
  return {
    name: 'string',
    parameters: [from],
    result: printedType,
    cost: () => 20,
    implementation: strict(print),
  };
}

function patternOf(node: Node | undefined): RE2JS {
  return RE2JS.compile(literalText(node) ?? '');
}

function patternProblems(_: Node, pattern: Node): ExpressionProblem[] {
  const { span } = pattern;
  if (pattern.kind !== 'literal') {
    const hint = "Write it in place, as in `matches(r'^[A-Z]{2}$')`, or use `contains` or `startsWith`.";
    return [{ code: 'pattern_not_literal', message: 'A pattern must be a string literal.', hint, span }];
  }
  try {
    patternOf(pattern);
    return [];
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    const hint = 'Patterns use RE2 syntax, which has no look-around or back-references.';
    return [{ code: 'invalid_pattern', message: `This pattern is not valid: ${error.message}.`, hint, span }];
  }
}

function joinProblems(a: Node, b: Node): ExpressionProblem[] {
  if (maxLengthOf(a.type) + maxLengthOf(b.type) <= maxJoinedCharacters) return [];
  const message = `This string could grow beyond ${String(maxJoinedCharacters)} characters.`;
  const span = { start: a.span.start, end: b.span.end };
  return [{ code: 'too_large', message, hint: 'Give its parts a smaller `max_length`.', span }];
}

export const strings: readonly Builtin[] = [
  {
    name: '+',
    parameters: ['string', 'string'],
    result: textType,
    problems: joinProblems,
    cost: scanCost,
    implementation: strict((a: string, b: string) => a + b),
  },
  {
    name: 'size',
    parameters: ['string'],
    result: integerType,
    cost: scanCost,
    implementation: strict((text: string) => String(countCodePoints(text))),
  },
  search('startsWith', 'startsWith'),
  search('endsWith', 'endsWith'),
  search('contains', 'includes'),
  rewrite('lowerAscii', (text) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase())),
  rewrite('upperAscii', (text) => text.replace(/[a-z]+/g, (letters) => letters.toUpperCase())),
  rewrite('trim', trim),
  {
    name: 'matches',
    parameters: ['string', 'string'],
    result: booleanType,
    problems: patternProblems,
    cost: (args) => scanCost(args) * 4 * patternOf(args[1]).programSize(),
    implementation: prepared((_, literal) => {
      const pattern = patternOf(literal);
      return (text: string) => pattern.test(text);
    }),
  },
  {
    name: 'bool',
    parameters: ['string'],
    result: booleanType,
    literalHint: 'Write `true` or `false`.',
    implementation: strict((text: string) => truths.get(text)),
  },
  {
    name: 'bool',
    parameters: ['boolean'],
    result: booleanType,
    implementation: strict((truth: boolean) => truth),
  },
  rewrite('string', String),
  printer('boolean', String),
  printer('date', String),
  printer('datetime', (time) => time.replace(/\.?0*Z$/, 'Z')),
  printer('duration', (ns) => `${new Decimal(ns).times('1e-9').toFixed()}s`),
  printer('number', canonicalDecimal),
];
