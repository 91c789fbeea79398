/**
 * Builds the nodes that a shorthand stands for. Optional values, loops of two variables and shared functions
 * all come to plain nodes, so whatever analyses a tree sees through them without knowing of them.
 */
import { tableName, tableType } from '../builtins/tables.js';
import type { Node, Span } from '../node.js';
import { booleanType, elementOf, integerType, maxLengthOf, type Type } from '../type.js';
import type { MacroName } from '../macros.js';
import { spanOf } from './context.js';
import { asMap } from './literal.js';

export function integer(value: number, at: Span): Node {
  return { kind: 'literal', value: String(value), type: integerType, span: spanOf(at) };
}

export function truth(value: boolean, at: Span): Node {
  return { kind: 'literal', value, type: booleanType, span: spanOf(at) };
}

/** Of one item, or of none. */
export function listOf(item: Node | undefined, at: Span): Node {
  const items = item ? [item] : [];
  return {
    kind: 'list',
    items,
    type: { kind: 'list', element: item?.type ?? booleanType, maxLength: items.length },
    span: spanOf(at),
  };
}

export function itemAt(target: Node, key: Node, at: Span): Node {
  return { kind: 'index', target, key, type: elementOf(target.type), span: spanOf(at) };
}

export function loop(
  macro: MacroName,
  target: Node,
  item: Extract<Node, { kind: 'variable' }>,
  body: Node,
  at: Span,
): Node {
  const list: Type = {
    kind: 'list',
    element: macro === 'map' ? body.type : item.type,
    maxLength: maxLengthOf(target.type),
  };
  const type = macro === 'map' || macro === 'filter' ? list : booleanType;
  return { kind: 'comprehension', macro, target, variable: item.name, body, type, span: spanOf(at) };
}

/** An object as a map, if its values allow that: one that is written out, a row of a table, or a named one. */
export function asTable(node: Node): Node {
  const literal = asMap(node);
  const type = tableType(literal.type);
  return type ? { kind: 'call', name: tableName, args: [node], type, span: node.span } : literal;
}
