import type { ExpressionProblem } from './expression.js';
import type { Node } from './node.js';
import { suggestion } from './suggest.js';
import type { Type } from './type.js';

/** Finds the string literals in `node` that stand where `type` has an enum, and are none of its values. */
export function strayEnumLiterals(type: Type, node: Node): ExpressionProblem[] {
  if (node.kind === 'call' && node.name === '?:') {
    return node.args.slice(1).flatMap((branch) => strayEnumLiterals(type, branch));
  }
  if (node.kind === 'call' && node.name === '+' && type.kind === 'list') {
    return node.args.flatMap((part) => strayEnumLiterals(type, part));
  }
  if (node.kind === 'comprehension' && node.macro === 'map' && type.kind === 'list') {
    return strayEnumLiterals(type.element, node.body);
  }
  if (node.kind === 'list' && type.kind === 'list') {
    return node.items.flatMap((item) => strayEnumLiterals(type.element, item));
  }
  if (node.kind === 'object') {
    return [...node.entries].flatMap(([name, entry]) => {
      const member =
        type.kind === 'object' ? type.members.get(name)?.type : type.kind === 'map' && type.element;
      return member ? strayEnumLiterals(member, entry) : [];
    });
  }
  if (node.kind !== 'literal' || typeof node.value !== 'string') return [];
  if (type.kind !== 'string' || !type.values || type.values.includes(node.value)) return [];
  const message = `${JSON.stringify(node.value)} is not a value of this enum.`;
  return [
    { code: 'unknown_enum_value', message, hint: suggestion(node.value, type.values), span: node.span },
  ];
}
