import type { ASTNode } from '@marcbachmann/cel-js';
import { collectionOf } from '../compatibility.js';
import { countCodePoints } from '../conformance.js';
import { Decimal, maxFractionDigits, maxIntegerDigits } from '../../values/decimal.js';
import { maxTypeParts } from '../bounds.js';
import type { Node, Span } from '../node.js';
import { report, spanOf, type Check, type CheckContext } from './context.js';
import { booleanType, countParts, decimalType, describeType, integerType } from '../type.js';

export function stringLiteral(value: string, ast: ASTNode): Node {
  return {
    kind: 'literal',
    value,
    type: { kind: 'string', maxLength: countCodePoints(value) },
    span: spanOf(ast),
  };
}

export function checkScalar(ast: Extract<ASTNode, { op: 'value' }>, context: CheckContext): Node | undefined {
  const value = ast.args;
  const span = spanOf(ast);
  if (typeof value === 'string') return stringLiteral(value, ast);
  if (typeof value === 'boolean') return { kind: 'literal', value, type: booleanType, span };
  if (value === null) {
    const hint = 'It can only be compared with an optional field, as in `memo != null`.';
    return report(context, ast, 'unsupported', '`null` is not a value.', hint);
  }
  if (typeof value === 'object') {
    const hint = 'Write a plain string or number, without `b` or `u`.';
    return report(context, ast, 'unsupported', 'There are no bytes or unsigned integers.', hint);
  }
  // The parser's own value has been through a double.
  const text = ast.input.slice(ast.start, ast.end);
  const number = new Decimal(text);
  const underflows = number.isZero() && /^[^e]*[1-9]/i.test(text);
  if (underflows || number.e >= maxIntegerDigits || number.decimalPlaces() > maxFractionDigits) {
    const hint = `Use at most ${String(maxIntegerDigits)} digits before the point and ${String(maxFractionDigits)} after it.`;
    return report(context, ast, 'invalid_literal', 'This number has too many digits.', hint);
  }
  return {
    kind: 'literal',
    value: number.toFixed(),
    type: typeof value === 'bigint' ? integerType : decimalType,
    span,
  };
}

export function checkList(
  ast: Extract<ASTNode, { op: 'list' }>,
  context: CheckContext,
  check: Check,
): Node | undefined {
  const items = ast.args.map((item) => check(item, context));
  if (!items.every((item) => item !== undefined)) return undefined;
  const types = items.map((item) => item.type);
  const type = collectionOf('list', types);
  if (type) return withinTypeSize({ kind: 'list', items, type, span: spanOf(ast) }, context);
  const message = `This list mixes ${[...new Set(types.map(describeType))].join(' and ')}.`;
  return report(context, ast, 'type_mismatch', message, 'Give all of its items one type.');
}

export function checkObject(
  ast: Extract<ASTNode, { op: 'map' }>,
  context: CheckContext,
  check: Check,
): Node | undefined {
  const entries = new Map<string, Node>();
  const keys = new Set<string>();
  for (const [key, value] of ast.args) {
    const entry = check(value, context);
    if (key.op !== 'value' || typeof key.args !== 'string') {
      report(
        context,
        key,
        'invalid_key',
        'A key must be a string literal.',
        "Put it in quotes: `{'name': …}`.",
      );
    } else if (keys.has(key.args)) {
      report(context, key, 'invalid_key', 'This key is given twice.', 'Remove one of the two.');
    } else {
      keys.add(key.args);
      if (entry) entries.set(key.args, entry);
    }
  }
  if (entries.size < ast.args.length) return undefined;
  return withinTypeSize(objectOf(entries, ast), context);
}

export function objectOf(entries: ReadonlyMap<string, Node>, at: Span): Node {
  const members = new Map([...entries].map(([name, { type }]) => [name, { type, optional: false }]));
  return { kind: 'object', entries, type: { kind: 'object', members }, span: spanOf(at) };
}

/** An object literal whose values share a type also serves as a lookup table. */
export function asMap(node: Node): Node {
  if (node.kind !== 'object') return node;
  const type = collectionOf(
    'map',
    [...node.entries.values()].map((entry) => entry.type),
  );
  return type ? { ...node, type } : node;
}

/** Each `map(x, {'a': x, 'b': x})` doubles a type, and with it the work of checking what follows. */
function withinTypeSize(node: Node, context: CheckContext): Node | undefined {
  if (countParts(node.type) <= maxTypeParts) return node;
  const message = `This value has more than ${String(maxTypeParts)} nested parts.`;
  return report(
    context,
    node.span,
    'too_large',
    message,
    'Build it from only the members that the rule needs.',
  );
}
