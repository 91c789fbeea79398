import type { ASTNode } from '@marcbachmann/cel-js';
import { own } from '../../values/value.js';
import type { MacroName } from '../macros.js';
import type { Node } from '../node.js';
import { mentions } from '../syntax.js';
import { describeType, elementOf, integerType, mapKeyType, type Type } from '../type.js';
import { asTable, itemAt, loop } from './build.js';
import { checkCall } from './call.js';
import { report, spanOf, type Check, type CheckContext } from './context.js';
import { assuming, checkCondition } from './expected.js';
import { objectOf } from './literal.js';
import { freshName, isCaptured, withLocal, withLoopVariable } from './locals.js';

interface Form {
  readonly macro: MacroName;
  /** How many variables it may name. */
  readonly variables: readonly number[];
  /** A condition may come before its body, and leaves items out. */
  readonly filters?: true;
  readonly example: string;
}

const quantifier = { variables: [1, 2], example: 'item, …' };

const forms: Readonly<Record<string, Form>> = {
  all: { ...quantifier, macro: 'all' },
  exists: { ...quantifier, macro: 'exists' },
  exists_one: { ...quantifier, macro: 'exists_one' },
  existsOne: { ...quantifier, macro: 'exists_one' },
  filter: { macro: 'filter', variables: [1], example: 'item, …' },
  map: { macro: 'map', variables: [1], filters: true, example: 'item, …' },
  sortBy: { macro: 'map', variables: [1], example: 'item, …' },
  transformList: { macro: 'map', variables: [2], filters: true, example: 'index, item, …' },
  transformMap: { macro: 'map', variables: [2], filters: true, example: 'key, value, …' },
};

export const loopNames: readonly string[] = Object.keys(forms);

/** What a loop runs over, and what its body sees. */
interface Range {
  readonly target: Node;
  readonly item: Extract<Node, { kind: 'variable' }>;
  readonly inner: CheckContext;
}

/** `args` start with the list or the map. */
export function checkLoop(
  ast: ASTNode,
  name: string,
  args: readonly ASTNode[],
  context: CheckContext,
  check: Check,
): Node | undefined {
  const form = own(forms, name);
  const parts = form && partsOf(form, args);
  if (!form || !parts) {
    const message = `\`${name}\` takes ${form?.variables[0] === 2 ? 'two different names' : 'a name for the item'}, and one expression.`;
    return report(context, ast, 'invalid_loop', message, `Write \`items.${name}(${form?.example ?? ''})\`.`);
  }
  const { names, filterAst, bodyAst } = parts;
  const checked = check(parts.targetAst, context);
  const collection = checked && collectionFor(name, asTable(checked), context);
  const range = collection && rangeOver(collection, names, [filterAst, bodyAst], context);
  const inner = range?.inner ?? names.reduce((outer, each) => withLocal(outer, each, undefined), context);
  const filter = filterAst && checkCondition(filterAst, inner, check);
  const kept = filterAst ? assuming(inner, filterAst, true) : inner;
  const body = form.macro === 'map' ? check(bodyAst, kept) : checkCondition(bodyAst, kept, check);
  if (!range || !body || (filterAst && !filter)) return undefined;

  const target = filter ? loop('filter', range.target, range.item, filter, ast) : range.target;
  const results = loop(form.macro, target, range.item, body, ast);
  if (name === 'sortBy') return checkCall('#sortBy', [target, results], ast, context);
  if (name !== 'transformMap') return results;
  return checkCall('#mapOf', [loop('map', target, range.item, range.item, ast), results], ast, context);
}

function partsOf(
  { variables, filters }: Form,
  [targetAst, ...rest]: readonly ASTNode[],
): { targetAst: ASTNode; names: string[]; filterAst: ASTNode | undefined; bodyAst: ASTNode } | undefined {
  const count = variables.find((each) => rest.length === each + 1 || (filters && rest.length === each + 2));
  const names = rest.slice(0, count).flatMap((each) => (each.op === 'id' ? [each.args] : []));
  const bodyAst = rest.at(-1);
  if (!targetAst || !bodyAst || new Set(names).size !== count) return undefined;
  return { targetAst, names, filterAst: rest.slice(count, -1)[0], bodyAst };
}

function collectionFor(name: string, node: Node, context: CheckContext): Node | undefined {
  const { type, span } = node;
  if (type.kind !== 'list' && type.kind !== 'map') {
    const message = `This ${describeType(type)} has no items to loop over.`;
    return report(context, span, 'type_mismatch', message, 'Loop over a list, or the keys of a map.');
  }
  const wanted = name === 'sortBy' ? 'list' : name === 'transformMap' ? 'map' : type.kind;
  if (type.kind === wanted) return node;
  return report(
    context,
    span,
    'type_mismatch',
    `\`${name}\` takes a ${wanted}.`,
    'To make a list, use `map` or `transformList`.',
  );
}

/** Every loop has one variable. A second is spelt in terms of it. */
function rangeOver(
  collection: Node,
  [first = '', second]: readonly string[],
  asts: readonly (ASTNode | undefined)[],
  context: CheckContext,
): Range | undefined {
  const { type, span } = collection;
  const over = (target: Node, name: string, element: Type): Range => {
    const item = { kind: 'variable', name, type: element, span } as const;
    return { target, item, inner: withLoopVariable(context, name) };
  };
  const naming = (range: Range, ...locals: [string, Node][]): Range => ({
    ...range,
    inner: locals.reduce((inner, [name, node]) => withLocal(inner, name, node), range.inner),
  });

  if (second === undefined || (type.kind === 'list' && !mentions(asts, first))) {
    const written = second ?? first;
    const name = isCaptured(written, context) ? freshName(written, context) : written;
    const range = over(collection, name, type.kind === 'list' ? type.element : mapKeyType);
    return naming(range, [written, range.item]);
  }
  if (type.kind === 'map') {
    const range = over(collection, freshName(first, context), mapKeyType);
    return naming(range, [first, range.item], [second, itemAt(collection, range.item, span)]);
  }
  const places = checkCall('lists.range', [checkCall('size', [collection], span, context)], span, context);
  const columns =
    places &&
    objectOf(
      new Map([
        ['index', places],
        ['item', collection],
      ]),
      span,
    );
  const pairs = checkCall('zip', [columns], span, context);
  if (!pairs) return undefined;
  const range = over(pairs, freshName(second, context), elementOf(pairs.type));
  const member = (name: string, of: Type): Node => ({
    kind: 'select',
    target: range.item,
    member: name,
    type: of,
    span: spanOf(span),
  });
  return naming(range, [first, member('index', integerType)], [second, member('item', elementOf(type))]);
}
