import type { Node } from './node.js';

export function childrenOf(node: Node): readonly Node[] {
  switch (node.kind) {
    case 'literal':
    case 'variable':
      return [];
    case 'select':
      return [node.target];
    case 'index':
      return [node.target, node.key];
    case 'lookup':
      return [node.key];
    case 'has':
      return [node.operand];
    case 'call':
      return node.args;
    case 'list':
      return node.items;
    case 'object':
      return [...node.entries.values()];
    case 'comprehension':
      return [node.target, node.body];
  }
}

/** The variables that it names and that no comprehension within it binds. */
export function freeVariables(node: Node): Set<string> {
  if (node.kind === 'variable') return new Set([node.name]);
  if (node.kind !== 'comprehension') {
    return new Set(childrenOf(node).flatMap((child) => [...freeVariables(child)]));
  }
  const inBody = freeVariables(node.body);
  inBody.delete(node.variable);
  return new Set([...freeVariables(node.target), ...inBody]);
}

/** Each `member` that it reads as `<variable>.<member>`. */
export function membersRead(node: Node, variable: string): Set<string> {
  if (node.kind === 'select' && node.target.kind === 'variable')
    return new Set(node.target.name === variable ? [node.member] : []);
  const children =
    node.kind === 'comprehension' && node.variable === variable ? [node.target] : childrenOf(node);
  return new Set(children.flatMap((child) => [...membersRead(child, variable)]));
}

/** The node and all that is inside it. */
export function nodesIn(node: Node): Node[] {
  return [node, ...childrenOf(node).flatMap(nodesIn)];
}
