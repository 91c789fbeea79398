import type { Node, Span } from './node.js';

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

/** The same node, with `change` applied to each of its children. */
export function mapChildren(node: Node, change: (child: Node) => Node): Node {
  switch (node.kind) {
    case 'literal':
    case 'variable':
      return node;
    case 'select':
      return { ...node, target: change(node.target) };
    case 'index':
      return { ...node, target: change(node.target), key: change(node.key) };
    case 'lookup':
      return { ...node, key: change(node.key) };
    case 'has':
      return { ...node, operand: change(node.operand) };
    case 'call':
      return { ...node, args: node.args.map(change) };
    case 'list':
      return { ...node, items: node.items.map(change) };
    case 'object':
      return { ...node, entries: new Map([...node.entries].map(([name, entry]) => [name, change(entry)])) };
    case 'comprehension':
      return { ...node, target: change(node.target), body: change(node.body) };
  }
}

/** A span is of one source, so what moves into another takes a place there. */
export function placedAt(span: Span, node: Node): Node {
  return { ...mapChildren(node, (child) => placedAt(span, child)), span };
}

interface Extent {
  readonly parts: number;
  readonly levels: number;
}

/** A part can stand in many places, so a tree is measured without walking all of it. */
const extents = new WeakMap<Node, Extent>();

export function extentOf(node: Node): Extent {
  let extent = extents.get(node);
  if (extent) return extent;
  const inner = childrenOf(node).map(extentOf);
  extent = {
    parts: inner.reduce((sum, { parts }) => sum + parts, 1),
    levels: inner.reduce((most, { levels }) => Math.max(most, levels), 0) + 1,
  };
  extents.set(node, extent);
  return extent;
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
